"""Albumentations' transforms, with the arguments of version 2. `albumentations_reading.py` finds them in a pipeline."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from augment.interop.importing import values
from augment.interop.importing.translation import Table, Translation
from augment.interop.importing.values import between, fixed_or_range, reach, sized, two
from augment.interop.report import Dropped
from augment.ops.declaration import Entry
from augment.ops.entries import CLIP

TRANSFORMS = Table()
NEWEST = (2, 0)
_WHOLE_PIXELS = "Their shifts are cut to whole pixels."
_METHODS = {0: "nearest", 1: "bilinear", 2: "bicubic", 3: "area", 4: "lanczos3", 5: "bilinear", 6: "nearest"}
_BORDERS = {0: "constant", 1: "nearest", 2: "reflect", 3: "reflect", 4: "reflect"}
WITHOUT_VALUES = {
    "HorizontalFlip": "flip_left_right",
    "VerticalFlip": "flip_up_down",
    "Transpose": "transpose",
    "InvertImg": "invert",
    "ChannelShuffle": "channel_shuffle",
}


def _resized(t: Translation, step: Entry, interpolation: Any, area_for_downscale: Any = None) -> list[Entry]:
    t.differs("OpenCV's filter of that name makes its pixels a little differently.", interpolation not in (1, 5))
    t.differs("It shrinks with antialiasing here, and not by area.", area_for_downscale)
    return values.clipped(t, step | {"method": _METHODS[interpolation], "antialias": bool(area_for_downscale)})


def _outside(t: Translation, border_mode: Any, fill: Any) -> Entry:
    t.differs(values.MIRROR_REPEATS, border_mode == 4)
    t.differs("The border is mirrored here, and not wrapped round.", border_mode == 3)
    t.differs("Masks get their fill in the border here, since no box marks what is repeated there.", border_mode)
    return {"fill": t.level(fill), "border": _BORDERS[border_mode]}


def _warp(t: Translation, step: Entry, interpolation: Any, border_mode: Any, fill: Any, boxes: Any = "") -> list[Entry]:
    method = values.warp_method(t, "bilinear" if interpolation == 3 else _METHODS[interpolation])
    refit = [{"op": "refit_boxes", "shape": "ellipse"}] * (boxes == "ellipse")
    return [{"op": "affine", **step, "method": method, **_outside(t, border_mode, fill)}, *refit]


def _by_axis(value: Any, neutral: float) -> tuple[Any, Any]:
    ends = (value.get("x", neutral), value.get("y", neutral)) if isinstance(value, Mapping) else (value, value)
    return fixed_or_range(neutral if ends[0] is None else ends[0]), fixed_or_range(
        neutral if ends[1] is None else ends[1]
    )


def _from(least: float, limit: Any) -> Any:
    """One number is the upper end."""
    return limit if isinstance(limit, list | tuple) else (min(least, limit), limit)


# Types and ranges


@TRANSFORMS("NoOp", "ToTensorV2")
def _nothing(t: Translation, transpose_mask: Any = False) -> list[Entry]:
    t.differs("A mask keeps its channels last here.", transpose_mask)
    return []


@TRANSFORMS("ToFloat")
def _to_floats(t: Translation, max_value: Any = None) -> list[Entry]:
    t.differs("White is 1 here, whatever the picture's type.", max_value not in (None, 255, 65535))
    t.white = 1
    return []


@TRANSFORMS("ToTensor")
def _older_to_tensor(t: Translation, num_classes: Any = 1, sigmoid: Any = True, normalize: Any = None) -> list[Entry]:
    t.white = 1
    return [values.normalize(normalize["mean"], normalize["std"])] if normalize else []


@TRANSFORMS("ToRGB")
def _to_rgb(t: Translation, num_output_channels: Any = 3) -> list[Entry]:
    t.settings["channels"] = 3
    return []


@TRANSFORMS("Normalize")
def _normalize(
    t: Translation,
    mean: Any = values.IMAGENET_MEAN,
    std: Any = values.IMAGENET_STD,
    max_pixel_value: Any = 255.0,
    normalization: Any = "standard",
) -> list[Entry]:
    white, t.white = t.white, 1
    if normalization == "standard":
        t.remark(f"It divides by {max_pixel_value:g} where white is {white:g}.", max_pixel_value != white)
        return [values.normalize(mean, std, white / max_pixel_value)]
    t.differs("Each channel is stretched by itself here.", normalization == "min_max")
    t.differs("All channels share one mean and deviation here.", normalization == "image_per_channel")
    t.differs("They add 0.0001 to the deviation.", normalization == "image")
    return [{"op": "autocontrast" if normalization.startswith("min_max") else "standardize"}]


# Sizes


@TRANSFORMS("Resize")
def _resize(
    t: Translation, height: Any, width: Any, interpolation: Any = 1, *, area_for_downscale: Any = None
) -> list[Entry]:
    return _resized(t, {"op": "resize", "height": height, "width": width}, interpolation, area_for_downscale)


def _max_size(
    op: str,
    t: Translation,
    max_size: Any = None,
    *,
    interpolation: Any = 1,
    max_size_hw: Any = None,
    area_for_downscale: Any = None,
) -> list[Entry]:
    t.differs("One size holds for both sides here.", max_size_hw)
    t.differs("The longer side may be a pixel shorter.", op == "resize_shorter")
    size = max(filter(None, max_size_hw)) if max_size_hw else max_size or 1024
    step = {"op": op, "size": {"choice": list(size)} if isinstance(size, list | tuple) else size}
    return _resized(t, step, interpolation, area_for_downscale)


TRANSFORMS.update(
    LongestMaxSize=partial(_max_size, "resize_longer"), SmallestMaxSize=partial(_max_size, "resize_shorter")
)


@TRANSFORMS("RandomScale")
def _scale(
    t: Translation, scale_limit: Any = 0.1, interpolation: Any = 1, *, area_for_downscale: Any = None
) -> list[Entry]:
    return _resized(t, {"op": "resize_by", "factor": reach(scale_limit, plus=1)}, interpolation, area_for_downscale)


@TRANSFORMS("RandomResizedCrop")
def _resized_crop(
    t: Translation,
    size: Any,
    scale: Any = (0.08, 1.0),
    ratio: Any = (3 / 4, 4 / 3),
    interpolation: Any = 1,
    *,
    area_for_downscale: Any = None,
) -> list[Entry]:
    return _resized(t, values.resized_crop(t, size, scale, ratio), interpolation, area_for_downscale)


@TRANSFORMS("RandomSizedCrop")
def _sized_crop(
    t: Translation,
    min_max_height: Any,
    size: Any,
    w2h_ratio: Any = 1.0,
    interpolation: Any = 1,
    *,
    area_for_downscale: Any = None,
) -> list[Entry]:
    t.differs("The crop's width is drawn apart from its height here.")
    widths = [int(height * w2h_ratio) for height in min_max_height]
    crop = {"op": "random_crop", "height": fixed_or_range(min_max_height), "width": fixed_or_range(widths)}
    return [crop, *_resize(t, two(size)[0], two(size)[1], interpolation, area_for_downscale=area_for_downscale)]


def _crop(
    op: str,
    t: Translation,
    height: Any,
    width: Any,
    pad_if_needed: Any = False,
    pad_position: Any = "center",
    border_mode: Any = 0,
    fill: Any = 0,
) -> list[Entry]:
    padded = _pad_if_needed(t, height, width, None, None, pad_position, border_mode, fill) if pad_if_needed else []
    return [*padded, {"op": op, "height": height, "width": width}]


TRANSFORMS.update(RandomCrop=partial(_crop, "random_crop"), CenterCrop=partial(_crop, "crop_or_pad"))


@TRANSFORMS("CropNonEmptyMaskIfExists", "AtLeastOneBBoxRandomCrop")
def _aimed_crop(t: Translation, height: Any, width: Any) -> list[Entry]:
    t.differs("The crop lies anywhere here, so it may miss every object.")
    return [{"op": "random_crop", "height": height, "width": width}]


@TRANSFORMS("Crop")
def _fixed_crop(
    t: Translation,
    x_min: Any = 0,
    y_min: Any = 0,
    x_max: Any = 1024,
    y_max: Any = 1024,
    pad_if_needed: Any = False,
    **_: Any,
) -> list[Entry]:
    t.differs("A picture that is too small is an error here.", pad_if_needed)
    return [{"op": "crop", "top": y_min, "left": x_min, "height": y_max - y_min, "width": x_max - x_min}]


@TRANSFORMS("BBoxSafeRandomCrop")
def _safe_crop(t: Translation, erosion_rate: Any = 0.0) -> list[Entry]:
    t.differs("A picture with no box stays whole here.")
    t.differs("No box is cut at all here.", erosion_rate)
    return [{"op": "box_safe_crop"}]


@TRANSFORMS("RandomSizedBBoxSafeCrop")
def _sized_safe_crop(
    t: Translation, height: Any, width: Any, erosion_rate: Any = 0.0, interpolation: Any = 1
) -> list[Entry]:
    return _safe_crop(t, erosion_rate) + _resize(t, height, width, interpolation)


@TRANSFORMS("PadIfNeeded")
def _pad_if_needed(
    t: Translation,
    min_height: Any = None,
    min_width: Any = None,
    pad_height_divisor: Any = None,
    pad_width_divisor: Any = None,
    position: Any = "center",
    border_mode: Any = 0,
    fill: Any = 0,
) -> list[Entry]:
    position, multiples = getattr(position, "value", position), (pad_height_divisor or 1, pad_width_divisor or 1)
    t.differs("The picture is centred here.", position not in ("center", "top_left"))
    t.differs("Both sides become multiples of one number here.", multiples[0] != multiples[1])
    least = [
        side or (1 if multiple > 1 else 1024) for side, multiple in zip((min_height, min_width), multiples, strict=True)
    ]
    step = {"op": "pad_if_smaller", **sized(least), "multiple": math.lcm(*multiples), "centred": position != "top_left"}
    return [step | _outside(t, border_mode, fill)]


@TRANSFORMS("Pad")
def _pad(t: Translation, padding: Any = 0, fill: Any = 0, *, border_mode: Any = 0) -> list[Entry]:
    return [values.margins(padding) | _outside(t, border_mode, fill)]


# Flips and warps


def _without_values(op: str, t: Translation, *chance: Any) -> list[Entry]:
    return [{"op": op}]


TRANSFORMS.update({name: partial(_without_values, op) for name, op in WITHOUT_VALUES.items()})


@TRANSFORMS("Flip")
def _flip(t: Translation) -> list[Entry]:
    return values.one_of([[{"op": "flip_left_right"}], [{"op": "flip_up_down"}], [{"op": "quarter_turn", "turns": 2}]])


@TRANSFORMS("RandomRotate90")
def _quarter_turn(t: Translation) -> list[Entry]:
    return [{"op": "quarter_turn", "turns": [0, 3]}]


@TRANSFORMS("D4", "SquareSymmetry")
def _symmetry(t: Translation) -> list[Entry]:
    return [*_quarter_turn(t), {"op": "flip_left_right", "p": 0.5}]


@TRANSFORMS("Rotate")
def _rotate(
    t: Translation,
    limit: Any = 90,
    interpolation: Any = 1,
    border_mode: Any = 0,
    rotate_method: Any = "largest_box",
    crop_border: Any = False,
    *,
    fill: Any = 0,
) -> list[Entry]:
    t.differs("The empty corners are not cropped away here.", crop_border)
    return _warp(t, {"degrees": reach(limit)}, interpolation, border_mode, fill, rotate_method)


@TRANSFORMS("SafeRotate")
def _safe_rotate(
    t: Translation,
    limit: Any = 90,
    interpolation: Any = 1,
    border_mode: Any = 0,
    rotate_method: Any = "largest_box",
    *,
    fill: Any = 0,
) -> list[Entry]:
    t.differs("It shrinks by one amount here, which fits a square picture at the widest angle.")
    angle = math.radians(min(max(map(abs, two(limit))), 45))
    step = {"degrees": reach(limit), "scale": round(1 / (math.cos(angle) + math.sin(angle)), 3)}
    return _warp(t, step, interpolation, border_mode, fill, rotate_method)


@TRANSFORMS("ShiftScaleRotate")
def _shift_scale_rotate(
    t: Translation,
    shift_limit: Any = 0.0625,
    scale_limit: Any = 0.1,
    rotate_limit: Any = 45,
    interpolation: Any = 1,
    border_mode: Any = 0,
    shift_limit_x: Any = None,
    shift_limit_y: Any = None,
    rotate_method: Any = "largest_box",
    *,
    fill: Any = 0,
) -> list[Entry]:
    x, y = (reach(shift_limit if limit is None else limit) for limit in (shift_limit_x, shift_limit_y))
    t.differs(_WHOLE_PIXELS, (x or y) and t.version >= NEWEST)
    step = {"degrees": reach(rotate_limit), "scale": reach(scale_limit, plus=1), "shift_x": x, "shift_y": y}
    return _warp(t, step, interpolation, border_mode, fill, rotate_method)


@TRANSFORMS("Affine", "IAAAffine")
def _affine(
    t: Translation,
    scale: Any = 1,
    translate_percent: Any = None,
    translate_px: Any = None,
    rotate: Any = 0,
    shear: Any = 0,
    interpolation: Any = 1,
    *,
    fit_output: Any = False,
    keep_ratio: Any = False,
    rotate_method: Any = "largest_box",
    balanced_scale: Any = False,
    border_mode: Any = 0,
    fill: Any = 0,
) -> list[Entry]:
    (wider, taller), shifts = _by_axis(scale, 1), _by_axis(translate_px or translate_percent, 0)
    degrees, shears = fixed_or_range(rotate or 0), [fixed_or_range(each, -1) for each in _by_axis(shear, 0)]
    t.differs(_WHOLE_PIXELS, any(shifts))
    t.differs("Their shear is composed a little differently.", any(shears))
    t.differs("The picture keeps its size here.", fit_output)
    t.differs("Zooming in and out are not made equally likely here.", balanced_scale)
    step = {"scale": wider} if keep_ratio else {"stretch_x": wider, "stretch_y": taller}
    step |= {
        "degrees": degrees,
        "shift_x": shifts[0],
        "shift_y": shifts[1],
        "shift_in_pixels": bool(translate_px and any(shifts)),
    }
    return _warp(
        t, step | {"shear_x": shears[0], "shear_y": shears[1]}, interpolation, border_mode, fill, rotate_method
    )


@TRANSFORMS("Perspective")
def _perspective(
    t: Translation,
    scale: Any = (0.05, 0.1),
    keep_size: Any = True,
    fit_output: Any = False,
    interpolation: Any = 1,
    *,
    border_mode: Any = 0,
    fill: Any = 0,
) -> list[Entry]:
    t.differs("They stretch four random corners over the picture. This tilts it and zooms in by about as much.")
    t.differs("The picture keeps its size here.", fit_output or not keep_size)
    usual = min(sum(_from(0, scale)) / 2, 0.2)
    step = {"scale": between(1 + usual, 1 + 2.8 * usual), "tilt_x": reach(2 * usual), "tilt_y": reach(2 * usual)}
    return _warp(t, step | {"shift_x": reach(usual / 2), "shift_y": reach(usual / 2)}, interpolation, border_mode, fill)


@TRANSFORMS("ElasticTransform")
def _elastic(
    t: Translation, alpha: Any = 1, sigma: Any = 50, *, alpha_affine: Any = 0, fill: Any = 0, **_: Any
) -> list[Entry]:
    # Version 2 scales its noise so that the greatest shift is alpha, before it blurs it by a kernel of 17 or more.
    bend = values.elastic(t, alpha, sigma, 0.25 if t.version >= NEWEST else 3**-0.5) | {"fill": t.level(fill)}
    t.remark("With these values it moves pixels by almost nothing.", bend["strength"] < 0.01 and not alpha_affine)
    if not alpha_affine:
        return [bend]
    t.differs("It also moves three points by up to alpha_affine, for which an affine step stands.")
    share = min(alpha_affine / t.usual_side, 0.4)
    shaken = {"stretch_x": reach(share, plus=1), "stretch_y": reach(share, plus=1), "border": "reflect"}
    shaken |= dict.fromkeys(("shear_x", "shear_y"), reach(50 * share)) | dict.fromkeys(
        ("shift_x", "shift_y"), reach(share / 2)
    )
    return [{"op": "affine", **shaken}, bend]


@TRANSFORMS("GridDistortion")
def _grid(t: Translation, num_steps: Any = 5, distort_limit: Any = 0.3, *, fill: Any = 0, **_: Any) -> list[Entry]:
    t.differs("They stretch whole rows and columns. A smooth grid bends the picture here, by about as much.")
    strength = values.bend_strength(max(map(abs, two(distort_limit))) / 2)
    return [{"op": "elastic", "cells": min(num_steps, 64), "strength": strength, "fill": t.level(fill)}]


@TRANSFORMS("OpticalDistortion")
def _optical(t: Translation, distort_limit: Any = 0.05, *, fill: Any = 0, **_: Any) -> list[Entry]:
    t.differs("They bend the picture as a lens does. A smooth grid bends it here, by about as much.")
    strength = values.bend_strength(max(map(abs, two(distort_limit))) / 7)
    return [{"op": "elastic", "cells": 2, "strength": strength, "fill": t.level(fill)}]


# Colour


@TRANSFORMS("RandomBrightnessContrast")
def _brightness_contrast(
    t: Translation,
    brightness_limit: Any = 0.2,
    contrast_limit: Any = 0.2,
    brightness_by_max: Any = None,
    ensure_safe_range: Any = False,
) -> list[Entry]:
    by_mean = t.version < (0, 4) if brightness_by_max is None else not brightness_by_max
    t.differs(
        "Brightness is a share of mid grey here, and not of the picture's mean.", by_mean and reach(brightness_limit)
    )
    t.differs("Values are cut to 0..1 here, and not kept inside.", ensure_safe_range)
    offset = reach(brightness_limit, 0.5 if by_mean else 1)
    return [{"op": "gain_and_offset", "gain": reach(contrast_limit, plus=1), "offset": offset}]


def _half_turns(turns: Any) -> list[float]:
    return [min(max(end, -0.5), 0.5) for end in two(turns)]


@TRANSFORMS("HueSaturationValue")
def _hsv(
    t: Translation, hue_shift_limit: Any = 20, sat_shift_limit: Any = 30, val_shift_limit: Any = 20
) -> list[Entry]:
    t.differs("They round the hue to 180 steps.")
    hue = between(*_half_turns(reach(hue_shift_limit, 1 / 180)))
    return [
        {
            "op": "hsv_shift",
            "hue": hue,
            "saturation": reach(sat_shift_limit, 1 / 255),
            "value": reach(val_shift_limit, 1 / 255),
        }
    ]


@TRANSFORMS("ColorJitter")
def _jitter(
    t: Translation, brightness: Any = 0.2, contrast: Any = 0.2, saturation: Any = 0.2, hue: Any = 0.5
) -> list[Entry]:
    t.differs("They round the hue to 180 steps.", reach(hue))
    t.differs("The hue turns by half a turn at most here.", max(map(abs, two(hue))) > 0.5)
    return [values.jitter(brightness, contrast, saturation, _half_turns(reach(hue)))]


@TRANSFORMS("RandomGamma")
def _gamma(t: Translation, gamma_limit: Any = (80, 120)) -> list[Entry]:
    return [{"op": "gamma", "gamma": fixed_or_range(_from(1, gamma_limit), 0.01)}]


@TRANSFORMS("ToGray")
def _grey(t: Translation, num_output_channels: Any = 3, method: Any = "weighted_average") -> list[Entry]:
    if method != "weighted_average":
        raise Dropped(f'Augscope has no grey by "{method}". It is wrapped if Albumentations 2 is installed.')
    t.differs("The picture keeps its channels here.", num_output_channels != 3)
    return [{"op": "grayscale"}]


@TRANSFORMS("Solarize")
def _solarize(t: Translation, threshold_range: Any = 0.5) -> list[Entry]:
    return [
        {
            "op": "solarize",
            "threshold": between(*(values.below_level(round(255 * end, 4)) for end in two(threshold_range))),
        }
    ]


@TRANSFORMS("Posterize")
def _posterize(t: Translation, num_bits: Any = 4) -> list[Entry]:
    if isinstance(num_bits, list | tuple) and (len(num_bits) != 2 or not isinstance(num_bits[0], int)):
        raise Dropped("Augscope keeps the same bits of every channel.")
    return [{"op": "posterize", "bits": fixed_or_range(num_bits)}]


@TRANSFORMS("Equalize", "AutoContrast")
def _equalize(
    t: Translation, mode: Any = "cv", by_channels: Any = True, *, cutoff: Any = 0, method: Any = "cdf"
) -> list[Entry]:
    t.differs("It is Pillow's way of spreading each channel here.", mode != "pil" or not by_channels)
    return [{"op": "autocontrast" if method == "pil" else "equalize"}]


@TRANSFORMS("CLAHE")
def _clahe(t: Translation, clip_limit: Any = 4.0, tile_grid_size: Any = (8, 8)) -> list[Entry]:
    t.differs("Its lightness differs from OpenCV's by a level or two.")
    t.differs("It has as many tiles down as across here.", len(set(tile_grid_size)) > 1)
    return [{"op": "clahe", "clip_limit": fixed_or_range(_from(1, clip_limit)), "tiles": max(tile_grid_size)}]


@TRANSFORMS("Sharpen")
def _sharpen(t: Translation, alpha: Any = (0.2, 0.5), lightness: Any = (0.5, 1.0), **_: Any) -> list[Entry]:
    t.differs("Two steps stand for it, which sharpen and darken by about as much.")
    gain = between(*(1 - sum(two(alpha)) / 2 * (1 - end) for end in two(lightness)))
    sharpening = {"op": "sharpness", "factor": between(*(1 + 13 * end for end in two(alpha)))}
    return [sharpening, {"op": "multiply_brightness", "factor": gain}]


# Damage


def _like_a_box(side: float) -> float:
    return round(math.sqrt((side**2 - 1) / 12), 2)


@TRANSFORMS("Blur", "MedianBlur")
def _blur(t: Translation, blur_limit: Any = 7) -> list[Entry]:
    t.differs("A Gaussian blur of the same width stands for it.")
    return [{"op": "gaussian_blur", "sigma": between(*map(_like_a_box, _from(3, blur_limit)))}]


@TRANSFORMS("GaussianBlur")
def _gaussian_blur(t: Translation, blur_limit: Any = 0, sigma_limit: Any = (0.5, 3.0)) -> list[Entry]:
    if max(two(sigma_limit)):
        return values.blur(t, [max(end, 0.01) for end in _from(0, sigma_limit)], blur_limit)
    t.differs("Their sigma follows from the kernel's size. Here it is drawn from the same range.")
    return [{"op": "gaussian_blur", "sigma": between(*(0.15 * max(side, 3) + 0.35 for side in _from(3, blur_limit)))}]


@TRANSFORMS("MotionBlur")
def _motion_blur(t: Translation, blur_limit: Any = 7, *, angle_range: Any = (0, 360), **_: Any) -> list[Entry]:
    t.differs("Their line need not be even, or centred.")
    return [
        {"op": "motion_blur", "length": fixed_or_range(_from(3, blur_limit)), "degrees": fixed_or_range(angle_range)}
    ]


@TRANSFORMS("GaussNoise")
def _noise(
    t: Translation,
    std_range: Any = (0.2, 0.44),
    mean_range: Any = 0,
    per_channel: Any = True,
    noise_scale_factor: Any = 1,
) -> list[Entry]:
    t.differs(
        "They draw the variance evenly, and not the deviation.", t.version < NEWEST and len(set(two(std_range))) > 1
    )
    t.differs("Every pixel and channel has noise of its own here.", not per_channel or noise_scale_factor != 1)
    t.remark("This is version 2's default, which is over ten times version 1's.", list(two(std_range)) == [0.2, 0.44])
    shifted = [{"op": "brightness", "delta": fixed_or_range(mean_range)}] * any(two(mean_range))
    return [{"op": "gaussian_noise", "stddev": fixed_or_range(std_range)}, *shifted, CLIP]


@TRANSFORMS("IAAAdditiveGaussianNoise")
def _older_noise(t: Translation, loc: Any = 0, scale: Any = (2.55, 12.75), per_channel: Any = False) -> list[Entry]:
    t.differs("Every channel has noise of its own here.")
    return [{"op": "gaussian_noise", "stddev": fixed_or_range(_from(0, scale), 1 / 255)}, CLIP]


@TRANSFORMS("ImageCompression")
def _compression(t: Translation, compression_type: Any = "jpeg", quality_range: Any = (99, 100)) -> list[Entry]:
    if compression_type != "jpeg":
        raise Dropped("Augscope compresses only as JPEG. It is wrapped if Albumentations 2 is installed.")
    t.differs("OpenCV takes the channels for blue, green and red, so its flaws fall on other colours.")
    return [{"op": "jpeg_quality", "quality": fixed_or_range(quality_range)}]


@TRANSFORMS("Downscale")
def _downscale(t: Translation, scale_range: Any = (0.25, 0.25), interpolation_pair: Any = None) -> list[Entry]:
    t.differs("One method shrinks and enlarges here, and it samples other pixels than OpenCV's.")
    method = _METHODS[(interpolation_pair or {}).get("upscale", 0)]
    return values.clipped(t, {"op": "downscale", "factor": fixed_or_range(scale_range), "method": method})


@TRANSFORMS("Erasing")
def _erasing(t: Translation, scale: Any = (0.02, 0.33), ratio: Any = (0.3, 3.3), fill: Any = 0) -> list[Entry]:
    t.differs("The shape is drawn as torchvision draws it.")
    return [
        {
            "op": "random_erasing",
            "area_range": list(scale),
            "aspect_ratio_range": [1 / ratio[1], 1 / ratio[0]],
            **_paint(t, fill),
        }
    ]


def _paint(t: Translation, fill: Any) -> Entry:
    t.differs("The holes have grey noise here.", isinstance(fill, str))
    return {"fill": 0.5, "noise": 0.2} if isinstance(fill, str) else {"fill": t.level(fill)}


@TRANSFORMS("CoarseDropout")
def _holes(
    t: Translation,
    num_holes_range: Any = (1, 2),
    hole_height_range: Any = (0.1, 0.2),
    hole_width_range: Any = (0.1, 0.2),
    fill: Any = 0,
) -> list[Entry]:
    side = t.usual_side
    t.differs("The holes have a total area here, and not sides of their own.")
    t.differs(f"Their sides in pixels are taken for a picture of {side}.", max(hole_height_range) >= 1)
    heights, widths = (
        [end / side if max(ends) >= 1 else end for end in ends] for ends in (hole_height_range, hole_width_range)
    )
    areas = [
        round(min(sum(num_holes_range) / 2 * height * width, 1), 5)
        for height, width in zip(heights, widths, strict=True)
    ]
    shapes = [round(heights[0] / widths[1], 3), round(heights[1] / widths[0], 3)]
    step = {"op": "random_erasing", "area_range": areas, "aspect_ratio_range": shapes}
    return [step | {"holes": between(*(max(count, 1) for count in num_holes_range)), **_paint(t, fill)}]


@TRANSFORMS("Cutout")
def _cutout(t: Translation, num_holes: Any, max_h_size: Any, max_w_size: Any, fill: Any = 0) -> list[Entry]:
    t.differs("The holes lie wholly inside the picture here.")
    return _holes(t, two(num_holes), two(max_h_size), two(max_w_size), fill)
