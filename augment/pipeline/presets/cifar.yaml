# For 32×32 pictures: pad by 4, crop back at random, and flip.
version: 1
seed: 0
channels: 3
steps:
  - {op: resize, height: 32, width: 32, method: area}
  - {op: crop_or_pad, height: 40, width: 40}
  - {op: random_crop, height: 32, width: 32}
  - {op: flip_left_right, p: 0.5}
eval_steps:
  - {op: resize, height: 32, width: 32, method: area}
