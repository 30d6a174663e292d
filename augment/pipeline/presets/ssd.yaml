# SSD's recipe as torchvision's references have it: colour, zoom out, the IoU crop, a flip, and the model's 300×300.
version: 1
seed: 0
channels: 3
eval_keeps_method: true
steps:
  - {op: multiply_brightness, factor: [0.875, 1.125], p: 0.5}
  - op: random_order
    id: order
    branches:
      - [{op: color_jitter, id: contrast, contrast: [0.5, 1.5], p: 0.5}]
      - - {op: color_jitter, id: saturation, saturation: [0.5, 1.5], p: 0.5}
        - {op: color_jitter, id: hue, hue: [-0.05, 0.05], p: 0.5}
  - {op: channel_shuffle, p: 0.5}
  - {op: zoom_out, fill: [0.4824, 0.4588, 0.4078], p: 0.5}
  - {op: iou_crop}
  - {op: flip_left_right, p: 0.5}
  - {op: drop_small_boxes, min_side: 1}
  - {op: resize, height: 300, width: 300}
eval_steps:
  - {op: resize, height: 300, width: 300}
