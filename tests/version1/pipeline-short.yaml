version: 1
seed: -7
channels: 3
min_visible: 0.1
mask_fill: 255
flip_pairs:
  - [1, 2]
steps:
  - {op: brightness, delta: [-0.2, 0.2]}
  - {op: contrast, factor: [0.5, 1.5]}
  - {op: saturation, factor: [0.5, 1.5]}
  - {op: hue, delta: [-0.2, 0.2]}
  - {op: gamma, gamma: [0.6, 1.6]}
  - {op: grayscale}
  - {op: invert}
  - {op: solarize}
  - {op: posterize, bits: 3}
  - {op: equalize}
  - {op: autocontrast}
  - {op: sharpness, factor: [2, 6]}
  - {op: channel_shuffle}
  - {op: draw_boxes}
  - {op: distorted_crop}
  - {op: random_crop, height: 9, width: 11}
  - {op: central_crop, fraction: 0.6}
  - {op: crop_or_pad, height: 9, width: 11}
  - {op: crop, height: 9, width: 11}
  - {op: pad, height: 19, width: 21}
  - {op: jpeg_quality, quality: [5, 40]}
  - {op: gaussian_blur, sigma: [1, 4]}
  - {op: gaussian_noise, stddev: [0.05, 0.15]}
  - {op: cutout, size: 0.4}
  - {op: flip_left_right}
  - {op: flip_up_down}
  - {op: transpose}
  - {op: quarter_turn}
  - {op: rotate, degrees: [-25, 25]}
  - {op: translate}
  - {op: scale, factor: [0.6, 1.4]}
  - {op: shear}
  - {op: perspective}
  - {op: rand_augment}
  - {op: trivial_augment}
  - {op: resize, height: 9, width: 11}
  - {op: resize_with_pad, height: 9, width: 11}
  - {op: resize_shorter, size: 10}
  - {op: clip}
  - {op: standardize}
  - {op: normalize}
  - op: one_of
    p: 0.9
    branches:
      - - {op: hue, delta: 0.1}
      - - {op: rotate, degrees: {choice: [-20, 10]}}
  - {op: resize, height: [8, 14], width: 9, method: [area, bicubic]}
  - {op: invert, enabled: false}
  - {op: translate, x: [-0.3, 0.3]}
  - {op: shear, y: [-0.3, 0.3]}
  - {op: rotate, id: my tilt, degrees: [-30, 30], border: reflect}
eval_steps:
  - {op: resize, id: small, height: 12, width: 16, method: nearest}
