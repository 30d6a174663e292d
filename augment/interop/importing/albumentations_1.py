"""The arguments of Albumentations 1, as version 2 names them. `albumentations.py` knows only the latter."""

from dataclasses import replace
from typing import Any

from augment.interop.importing.calls import Call
from augment.interop.importing.values import two

_REFLECT_101 = 4
_FORMERLY_CALLED = {"JpegCompression": "ImageCompression", "IAASharpen": "Sharpen", "IAAEmboss": "Emboss"}
_FORMERLY_CALLED |= {"IAAFliplr": "HorizontalFlip", "IAAFlipud": "VerticalFlip", "IAAPerspective": "Perspective"}
_RENAMED = dict.fromkeys(("value", "cval", "pad_val", "fill_value"), "fill") | {"pad_mode": "border_mode"}
_RENAMED |= dict.fromkeys(("mask_value", "cval_mask", "mask_pad_val", "mask_fill_value"), "fill_mask")
_ENDS = {
    "quality_range": ("quality_lower", "quality_upper"),
    "scale_range": ("scale_min", "scale_max"),
    "num_holes_range": ("min_holes", "max_holes"),
    "hole_height_range": ("min_height", "max_height"),
    "hole_width_range": ("min_width", "max_width"),
    "fog_coef_range": ("fog_coef_lower", "fog_coef_upper"),
    "slant_range": ("slant_lower", "slant_upper"),
    "snow_point_range": ("snow_point_lower", "snow_point_upper"),
    "num_shadows_limit": ("num_shadows_lower", "num_shadows_upper"),
    "angle_range": ("angle_lower", "angle_upper"),
    "num_flare_circles_range": ("num_flare_circles_lower", "num_flare_circles_upper"),
    "unit_size_range": ("unit_size_min", "unit_size_max"),
    "holes_number_xy": ("holes_number_x", "holes_number_y"),
    "shift_xy": ("shift_x", "shift_y"),
}
_MIRRORING = ("Rotate", "SafeRotate", "ShiftScaleRotate", "PadIfNeeded")
_DEFAULTS: dict[str, dict[str, Any]] = {name: {"border_mode": _REFLECT_101} for name in _MIRRORING} | {
    "GaussNoise": {"var_limit": (10, 50)},
    "GaussianBlur": {"blur_limit": (3, 7), "sigma_limit": 0},
    "ColorJitter": {"hue": 0.2},
    "ElasticTransform": {"alpha_affine": 50},
    "CoarseDropout": {"max_holes": 8, "max_height": 8, "max_width": 8},
    "Cutout": {"num_holes": 8, "max_h_size": 8, "max_w_size": 8},
    "ImageCompression": {"quality_lower": 99, "quality_upper": 100},
    "Downscale": {"scale_min": 0.25, "scale_max": 0.25},
    "RandomFog": {"fog_coef_lower": 0.3, "fog_coef_upper": 1},
    "RandomBrightness": {"limit": 0.2},
    "RandomContrast": {"limit": 0.2},
    "SomeOf": {"replace": True},
}
"""Those that are not version 2's."""
_FIRST_ARGUMENTS = {
    "RandomResizedCrop": ("height", "width", "scale", "ratio", "interpolation"),
    "RandomSizedCrop": ("min_max_height", "height", "width", "w2h_ratio", "interpolation"),
    "GaussNoise": ("var_limit", "mean"),
    "CoarseDropout": ("max_holes", "max_height", "max_width", "min_holes", "min_height", "min_width"),
    "Cutout": ("num_holes", "max_h_size", "max_w_size"),
    "ImageCompression": ("quality_lower", "quality_upper"),
    "Downscale": ("scale_min", "scale_max", "interpolation"),
    "Solarize": ("threshold",),
    "LongestMaxSize": ("max_size", "interpolation"),
    "SmallestMaxSize": ("max_size", "interpolation"),
    "ElasticTransform": ("alpha", "sigma", "alpha_affine", "interpolation", "border_mode"),
    "Rotate": ("limit", "interpolation", "border_mode", "value", "mask_value"),
    "ShiftScaleRotate": ("shift_limit", "scale_limit", "rotate_limit", "interpolation", "border_mode", "value"),
    "RandomBrightness": ("limit",),
    "RandomContrast": ("limit",),
}
_TELLING = {*_RENAMED, "always_apply", "var_limit", "alpha_affine", "max_holes", "quality_lower", "scale_min"}
_GONE = {*_FORMERLY_CALLED, "Cutout", "Flip", "RandomBrightness", "RandomContrast", "ToTensor"}


def is_of_version_1(call: Call) -> bool:
    """Whether version 2 would refuse or ignore something in it."""
    has_two_sides = call.name == "RandomResizedCrop" and ("height" in call.arguments or _begins_with_a_number(call))
    return call.name in _GONE or call.name.startswith("IAA") or has_two_sides or bool(_TELLING & set(call.arguments))


def _begins_with_a_number(call: Call) -> bool:
    return bool(call.positional) and isinstance(call.positional[0], int)


def upgraded(call: Call) -> Call:
    name, positional = _FORMERLY_CALLED.get(call.name, call.name), call.positional
    given = {key: value for key, value in call.arguments.items() if value is not None}
    if name in _FIRST_ARGUMENTS and (name != "RandomResizedCrop" or _begins_with_a_number(call)):
        given, positional = dict(zip(_FIRST_ARGUMENTS[name], positional, strict=False)) | given, ()
    # Version 1.4 saves the newer names, and those go before an old default.
    newer = {key: value for key, value in given.items() if key in _ENDS or key == "std_range"}
    arguments = _as_version_2(name, _DEFAULTS.get(name, {}) | given) | newer
    is_one_half = name in ("RandomBrightness", "RandomContrast")
    return replace(
        call, name="RandomBrightnessContrast" if is_one_half else name, arguments=arguments, positional=positional
    )


def _as_version_2(name: str, old: dict[str, Any]) -> dict[str, Any]:
    new = {_RENAMED.get(key, key): value for key, value in old.items()}
    for whole, ends in _ENDS.items() if name != "PadIfNeeded" else ():
        if found := [value for end in ends if (value := new.pop(end, None)) is not None]:
            new[whole] = list(two(found))
    match name:
        case "RandomResizedCrop" | "RandomSizedCrop" if "height" in new:
            new["size"] = [new.pop("height"), new.pop("width")]
        case "GaussNoise" if "var_limit" in new:
            variances = limit if isinstance(limit := new.pop("var_limit"), list | tuple) else (0, limit)
            new |= {"std_range": [v**0.5 / 255 for v in variances], "mean_range": [new.pop("mean", 0) / 255] * 2}
        case "Solarize" if "threshold" in new:
            new["threshold_range"] = [end / 255 for end in two(new.pop("threshold"))]
        case "Affine" if "mode" in new:
            new["border_mode"] = new.pop("mode")
        case "Downscale" if "interpolation" in new:
            method = new.pop("interpolation")
            new["interpolation_pair"] = method if isinstance(method, dict) else {"upscale": method, "downscale": method}
        case "ImageCompression" if isinstance(new.get("compression_type"), int):
            new["compression_type"] = ("jpeg", "webp")[new["compression_type"]]
        case "RandomBrightness" | "RandomContrast" if "limit" in new:
            limits = (new.pop("limit"), 0) if name == "RandomBrightness" else (0, new.pop("limit"))
            new |= dict(zip(("brightness_limit", "contrast_limit"), limits, strict=True))
    return new
