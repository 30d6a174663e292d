# For masks: a random scale, then a crop of fixed size. Padding gets the id 255, for the loss to ignore.
version: 1
seed: 0
channels: 3
mask_fill: 255
steps:
  - {op: resize_shorter, size: [513, 1026]}
  - {op: random_crop, height: 513, width: 513}
  - {op: scale, factor: [0.5, 1], p: 0.5}
  - {op: flip_left_right, p: 0.5}
  - {op: brightness, delta: [-0.125, 0.125]}
  - {op: contrast, factor: [0.8, 1.25]}
  - {op: clip}
eval_steps:
  - {op: resize_with_pad, height: 513, width: 513}
