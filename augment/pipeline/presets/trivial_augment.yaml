# A distorted crop and a flip, then the policy.
version: 1
seed: 0
channels: 3
steps:
  - {op: distorted_crop, area_range: [0.08, 1]}
  - {op: resize, height: 224, width: 224, antialias: true}
  - {op: flip_left_right, p: 0.5}
  - {op: trivial_augment}
eval_steps:
  - {op: resize_shorter, size: 256, antialias: true}
  - {op: crop_or_pad, height: 224, width: 224}
