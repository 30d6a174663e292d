version: 1
seed: -7
channels: 3
min_visible: 0.1
mask_fill: 255
flip_pairs:
  - [1, 2]
steps:
  - {op: brightness, id: brightness, delta: [-0.2, 0.2]}
  - {op: contrast, id: contrast, factor: [0.5, 1.5]}
  - {op: saturation, id: saturation, factor: [0.5, 1.5]}
  - {op: hue, id: hue, delta: [-0.2, 0.2]}
  - {op: gamma, id: gamma, gamma: [0.6, 1.6]}
  - {op: grayscale, id: grayscale}
  - {op: invert, id: invert}
  - {op: solarize, id: solarize, threshold: 0.5}
  - {op: posterize, id: posterize, bits: 3}
  - {op: equalize, id: equalize}
  - {op: autocontrast, id: autocontrast}
  - {op: sharpness, id: sharpness, factor: [2.0, 6.0]}
  - {op: channel_shuffle, id: channel_shuffle}
  - {op: draw_boxes, id: draw_boxes}
  - {op: distorted_crop, id: distorted_crop, min_object_covered: 0.1, aspect_ratio_range: [0.75, 1.33], area_range: [0.05, 1.0], max_attempts: 100}
  - {op: random_crop, id: random_crop, height: 9, width: 11}
  - {op: central_crop, id: central_crop, fraction: 0.6}
  - {op: crop_or_pad, id: crop_or_pad, height: 9, width: 11}
  - {op: crop, id: crop, top: 0, left: 0, height: 9, width: 11}
  - {op: pad, id: pad, top: 0, left: 0, height: 19, width: 21}
  - {op: jpeg_quality, id: jpeg_quality, quality: [5, 40]}
  - {op: gaussian_blur, id: gaussian_blur, sigma: [1.0, 4.0]}
  - {op: gaussian_noise, id: gaussian_noise, stddev: [0.05, 0.15]}
  - {op: cutout, id: cutout, size: 0.4, fill: 0.0}
  - {op: flip_left_right, id: flip_left_right}
  - {op: flip_up_down, id: flip_up_down}
  - {op: transpose, id: transpose}
  - {op: quarter_turn, id: quarter_turn, turns: 1}
  - {op: rotate, id: rotate, degrees: [-25.0, 25.0], fill: 0.0, border: constant}
  - {op: translate, id: translate, x: 0.0, y: 0.0, fill: 0.0, border: constant}
  - {op: scale, id: scale, factor: [0.6, 1.4], fill: 0.0, border: constant}
  - {op: shear, id: shear, x: 0.0, y: 0.0, fill: 0.0, border: constant}
  - {op: perspective, id: perspective, x: 0.0, y: 0.0, fill: 0.0, border: constant}
  - {op: rand_augment, id: rand_augment, layers: 2, magnitude: 9.0}
  - {op: trivial_augment, id: trivial_augment, magnitude: 30.0}
  - {op: resize, id: resize, height: 9, width: 11, method: bilinear, antialias: false, legacy: false}
  - {op: resize_with_pad, id: resize_with_pad, height: 9, width: 11, method: bilinear, antialias: false}
  - {op: resize_shorter, id: resize_shorter, size: 10, method: bilinear, antialias: false}
  - {op: clip, id: clip, low: 0.0, high: 1.0}
  - {op: standardize, id: standardize}
  - {op: normalize, id: normalize, mean: [0.0], std: [1.0]}
  - op: one_of
    id: one_of
    p: 0.9
    branches:
      - - {op: hue, id: hue_2, delta: 0.1}
      - - {op: rotate, id: rotate_2, degrees: {choice: [-20.0, 10.0]}, fill: 0.0, border: constant}
  - {op: resize, id: resize_2, height: [8, 14], width: 9, method: [area, bicubic], antialias: false, legacy: false}
  - {op: invert, id: invert_2, enabled: false}
  - {op: translate, id: translate_2, x: [-0.3, 0.3], y: 0.0, fill: 0.0, border: constant}
  - {op: shear, id: shear_2, x: 0.0, y: [-0.3, 0.3], fill: 0.0, border: constant}
  - {op: rotate, id: my tilt, degrees: [-30.0, 30.0], fill: 0.0, border: reflect}
eval_steps:
  - {op: resize, id: small, height: 12, width: 16, method: nearest, antialias: false, legacy: false}
