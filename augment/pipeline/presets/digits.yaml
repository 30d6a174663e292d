# For 28×28 digits: shifts of up to 2 pixels. No flips, which would change the digit.
version: 1
seed: 0
channels: 1
steps:
  - {op: resize, height: 28, width: 28, method: area}
  - {op: crop_or_pad, height: 32, width: 32}
  - {op: random_crop, height: 28, width: 28}
eval_steps:
  - {op: resize, height: 28, width: 28, method: area}
