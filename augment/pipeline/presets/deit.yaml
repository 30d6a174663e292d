# DeiT's recipe for vision transformers, by way of timm. Its label smoothing of 0.1 belongs in the loss.
# The erasing's noise becomes standard normal once normalised, so a trainer that normalises can do without that step.
version: 1
seed: 0
channels: 3
eval_keeps_method: true
steps:
  - {op: random_resized_crop, height: 224, width: 224, method: bicubic}
  - {op: flip_left_right, p: 0.5}
  - {op: rand_augment_timm}
  - {op: random_erasing, area_range: [0.02, 0.3333], aspect_ratio_range: [0.3, 3.3333], fill: [0.485, 0.456, 0.406], noise: 0.226, p: 0.25}
  - op: one_of
    id: mix
    branches:
      - [{op: mixup, alpha: 0.8}]
      - [{op: cutmix, alpha: 1}]
  - &normalize {op: normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
eval_steps:
  - {op: resize_shorter, size: 256, method: bicubic, antialias: true}
  - {op: crop_or_pad, height: 224, width: 224}
  - {op: clip}
  - *normalize
