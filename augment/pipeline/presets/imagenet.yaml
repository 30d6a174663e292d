# Torchvision's newer ImageNet recipe, which took ResNet-50 to 80.9%. Its label smoothing of 0.1 belongs in the loss.
# Erasing with the mean colour is erasing with 0 after normalize, so a trainer that normalises can do without that step.
version: 1
seed: 0
channels: 3
eval_keeps_method: true
steps:
  - {op: random_resized_crop, height: 176, width: 176}
  - {op: flip_left_right, p: 0.5}
  - {op: trivial_augment_wide, method: bilinear}
  - {op: random_erasing, fill: [0.485, 0.456, 0.406], p: 0.1}
  - op: one_of
    id: mix
    branches:
      - [{op: mixup, alpha: 0.2}]
      - [{op: cutmix, alpha: 1}]
  - &normalize {op: normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
eval_steps:
  - {op: resize_shorter, size: 232, antialias: true}
  - {op: crop_or_pad, height: 224, width: 224}
  - *normalize
