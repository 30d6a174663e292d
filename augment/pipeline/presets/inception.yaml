# The classic ImageNet recipe: a distorted crop, any of four resizes, a flip, and colour in one of three orders.
# The ids "window" and "order" are part of its draws.
version: 1
seed: 0
channels: 3
steps:
  - {op: distorted_crop, id: window, min_object_covered: 0.1}
  - {op: resize, height: 299, width: 299, method: [bilinear, nearest, bicubic, area]}
  - {op: flip_left_right, p: 0.5}
  - op: one_of
    id: order
    branches:
      - - &brightness {op: brightness, delta: [-0.1254902, 0.1254902]}  # 32/255
        - &saturation {op: saturation, factor: [0.5, 1.5]}
        - &hue {op: hue, delta: [-0.2, 0.2]}
        - &contrast {op: contrast, factor: [0.5, 1.5]}
      - [*saturation, *brightness, *contrast, *hue]
      - [*hue, *contrast, *brightness, *saturation]
  - {op: clip}
eval_steps:
  - {op: resize, height: 299, width: 299}
