# Ultralytics' defaults for detection: a mosaic, one warp back to 640, HSV and a flip. The fill is grey 114.
version: 1
seed: 0
channels: 3
eval_keeps_method: true
min_visible: 0.1
mask_fill: 255
steps:
  - {op: resize_longer, size: 640}
  - {op: mosaic, fill: &grey 0.447059}
  - {op: affine, scale: [0.5, 1.5], shift_x: [-0.1, 0.1], shift_y: [-0.1, 0.1], height: 640, width: 640, fill: *grey}
  - {op: refit_boxes}
  - {op: drop_small_boxes, min_side: 2}
  - {op: hsv_gains, hue: [-0.015, 0.015], saturation: [0.3, 1.7], value: [0.6, 1.4]}
  - {op: flip_left_right, p: 0.5}
eval_steps:
  - {op: resize_with_pad, height: 640, width: 640, fill: *grey}
