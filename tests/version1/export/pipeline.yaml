version: 1
seed: 5
channels: 3
steps:
  - {op: distorted_crop, id: window, min_object_covered: 0.1, aspect_ratio_range: [0.75, 1.33], area_range: [0.05, 1.0], max_attempts: 100}
  - {op: resize, id: resize, height: 16, width: 16, method: [bilinear, nearest, bicubic, area], antialias: false, legacy: false}
  - {op: flip_left_right, id: flip_left_right, p: 0.5}
  - op: one_of
    id: order
    branches:
      - - {op: brightness, id: brightness, delta: [-0.1254902, 0.1254902]}
        - {op: saturation, id: saturation, factor: [0.5, 1.5]}
        - {op: hue, id: hue, delta: [-0.2, 0.2]}
        - {op: contrast, id: contrast, factor: [0.5, 1.5]}
      - - {op: saturation, id: saturation_2, factor: [0.5, 1.5]}
        - {op: brightness, id: brightness_2, delta: [-0.1254902, 0.1254902]}
        - {op: contrast, id: contrast_2, factor: [0.5, 1.5]}
        - {op: hue, id: hue_2, delta: [-0.2, 0.2]}
      - - {op: hue, id: hue_3, delta: [-0.2, 0.2]}
        - {op: contrast, id: contrast_3, factor: [0.5, 1.5]}
        - {op: brightness, id: brightness_3, delta: [-0.1254902, 0.1254902]}
        - {op: saturation, id: saturation_3, factor: [0.5, 1.5]}
  - {op: clip, id: clip, low: 0.0, high: 1.0}
eval_steps:
  - {op: resize, id: resize, height: 16, width: 16, method: bilinear, antialias: false, legacy: false}
