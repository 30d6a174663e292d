# For boxes: large crops that hold most of an object, and no slivers of boxes left at the edge.
version: 1
seed: 0
channels: 3
min_visible: 0.25
steps:
  - {op: distorted_crop, min_object_covered: 0.75, aspect_ratio_range: [0.5, 2], area_range: [0.3, 1], p: 0.85}
  - {op: resize, height: 512, width: 512}
  - {op: flip_left_right, p: 0.5}
  - {op: brightness, delta: [-0.125, 0.125]}
  - {op: contrast, factor: [0.8, 1.25]}
  - {op: saturation, factor: [0.8, 1.25]}
  - {op: hue, delta: [-0.02, 0.02]}
  - {op: clip}
