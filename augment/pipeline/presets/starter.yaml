# A gentle first pipeline for photos: a large crop, a small turn, a flip, and a little lighter or darker.
# The ids "window" and "tilt" are part of its draws.
version: 1
seed: 0
channels: 3
steps:
  - {op: distorted_crop, id: window, min_object_covered: 0.6, area_range: [0.6, 1]}
  - {op: resize, height: 384, width: 384}
  - {op: rotate, id: tilt, degrees: [-25, 25]}
  - {op: flip_left_right, p: 0.5}
  - {op: gamma, gamma: [0.8, 1.25]}
