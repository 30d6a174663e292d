# From "Simple Copy-Paste" (Ghiasi et al., 2021): fit to 1024, scale by 0.1 to 2, crop or pad, and flip.
# For the whole of that paper's recipe, add copy_paste at the end.
version: 1
seed: 0
channels: 3
eval_keeps_method: true
mask_fill: 255
steps:
  - {op: scale_jitter, height: 1024, width: 1024, scale_range: [0.1, 2]}
  - {op: random_crop_or_pad, height: 1024, width: 1024, fill: [0.4824, 0.4588, 0.4078]}
  - {op: refit_boxes}
  - {op: drop_small_boxes, min_side: 1}
  - {op: flip_left_right, p: 0.5}
eval_steps:
  - {op: resize_with_pad, height: 1024, width: 1024, antialias: true, fill: [0.4824, 0.4588, 0.4078]}
