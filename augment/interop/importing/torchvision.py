"""Torchvision's transforms, old and v2, from objects, from the text that printing one gives, or from code."""

import inspect
from dataclasses import replace
from enum import Enum
from functools import partial
from typing import Any

from augment.core.wording import some
from augment.interop.importing import values
from augment.interop.importing.calls import Call, as_call, as_list, foreign
from augment.interop.importing.translation import OWN_CODE, Imported, Table, Translation, why_unknown
from augment.interop.importing.values import between, fixed_or_range, reach, sized, two
from augment.interop.report import Dropped
from augment.ops.declaration import Entry
from augment.ops.entries import CLIP

TRANSFORMS = Table()
_WHOLES = ("Compose", "Sequential")
_IGNORED = ("inplace", "labels_getter", "num_classes", "mode", "clamping_mode")
_PILLOW = {0: "nearest", 1: "lanczos", 2: "bilinear", 3: "bicubic", 4: "box", 5: "hamming"}
_METHODS = {"lanczos": "lanczos3", "box": "area", "hamming": "bilinear", "nearest-exact": "nearest"}
_BORDERS = {"constant": "constant", "edge": "nearest", "reflect": "reflect", "symmetric": "reflect"}
_HIDDEN_BY_PRINTING = {
    "RandomApply": ("p",),
    "RandomCrop": ("padding_mode", "fill", "pad_if_needed"),
    "RandomPerspective": ("distortion_scale", "fill"),
    "AutoAugment": ("interpolation",),
    **dict.fromkeys(("RandomZoomOut", "Pad", "RandomRotation", "RandomAffine"), ("fill",)),
}
_FORMERLY_CALLED = {"resample": "interpolation", "fillcolor": "fill"}
_WITHOUT_VALUES = {
    "RandomHorizontalFlip": "flip_left_right",
    "RandomVerticalFlip": "flip_up_down",
    "RandomInvert": "invert",
    "RandomAutocontrast": "autocontrast",
    "RandomEqualize": "equalize",
}
_NO_COUNTERPART = {
    "Lambda": f"It is your own code. {OWN_CODE}",
    "AugMix": "Augscope has no op that blends chains of ops. The nearest is rand_augment_torchvision.",
    "ConvertBoundingBoxFormat": "Boxes come back in the format that they were given in.",
    "FiveCrop": "It makes several pictures of one.",
    "TenCrop": "It makes several pictures of one.",
}


class _Torchvision(Translation):
    is_printed = False
    has_unscaled_floats = False

    def transform(self, thing: Any) -> list[Entry]:
        call = as_call(thing)
        return self.step(call.name, partial(self._translate, call))

    def each(self, transforms: Any) -> list[list[Entry]]:
        return list(map(self.transform, as_list(transforms)))

    def _translate(self, call: Call) -> list[Entry]:
        if call.name not in TRANSFORMS:
            raise Dropped(_NO_COUNTERPART.get(call.name, why_unknown(call.name, TRANSFORMS)))
        call = replace(call, arguments={_FORMERLY_CALLED.get(key, key): value for key, value in call.arguments.items()})
        if hidden := _hidden_in(call) if self.is_printed else []:
            self.differs(
                f"Printing leaves out {some(hidden, 3)}, so the default is taken. To be sure, import the object."
            )
        if self.is_printed and call.name == "RandomErasing":  # v2 prints no value for noise.
            call = replace(call, arguments={"value": "random", **call.arguments})
        return self.call(TRANSFORMS[call.name], _with_one_list(call), _IGNORED)

    def level(self, value: Any) -> Any:
        if isinstance(value, dict):
            masks = [fill for kind, fill in value.items() if "Mask" in kind]
            for fill in masks:
                self.fill_masks(fill)
            value = next((fill for kind, fill in value.items() if "Image" in kind), value.get("others"))
        # Printing does not say whether ToDtype makes bytes.
        if self.is_printed and not self.is_normalised and max(value if isinstance(value, list) else [value or 0]) > 1:
            self.white = 255
        return super().level(value)


def _hidden_in(printed: Call) -> list[str]:
    hidden = [name for name in _HIDDEN_BY_PRINTING.get(printed.name, ()) if name not in printed.arguments]
    # The older RandomAffine leaves out just its defaults, and a crop with no padding has nothing to fill.
    is_whole = {
        "RandomAffine": "interpolation" not in printed.arguments,
        "RandomCrop": "padding_mode" in printed.arguments and "padding" not in printed.arguments,
    }
    return [] if is_whole.get(printed.name) else hidden


def _with_one_list(call: Call) -> Call:
    """Code lists a container's transforms in its first argument, and printing gives each as an argument."""
    if "transforms" in inspect.signature(TRANSFORMS[call.name]).parameters and call.positional:
        return replace(call, positional=(list(call.positional),)) if isinstance(call.positional[0], Call) else call
    return call


def from_calls(call: Call, is_printed: bool = False) -> Imported:
    translation = _Torchvision("torchvision")
    translation.is_printed = is_printed
    if call.name in _WHOLES:
        entries = translation.whole(partial(translation.call, _compose, _with_one_list(call)))
    else:
        entries = translation.transform(call)
    translation.notes += [values.BYTES_OUT] * translation.has_unscaled_floats
    return translation.finish(entries)


def from_object(transform: Any) -> Imported:
    return from_calls(_as_call(transform))


def _as_call(transform: Any) -> Call:
    kind = type(transform)
    if isinstance(transform, list | tuple) or kind.__module__ == "torch.nn.modules.container":
        return Call("Compose", {"transforms": list(map(_as_call, transform))})
    if not kind.__module__.startswith("torchvision."):
        return foreign(transform)
    names = [*inspect.signature(kind).parameters, "options"]
    arguments = {name: _plain(getattr(transform, name)) for name in names if hasattr(transform, name)}
    if "transforms" in arguments:
        arguments["transforms"] = list(map(_as_call, transform.transforms))
    return Call(kind.__name__, arguments)


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {getattr(kind, "__name__", kind): _plain(member) for kind, member in value.items()}
    if type(value).__name__ == "dtype":
        return str(value)
    return value.value if isinstance(value, Enum) else value.tolist() if hasattr(value, "tolist") else value


def _method_name(interpolation: Any) -> str:
    return str(_PILLOW.get(interpolation, interpolation)).replace("_", "-")


def _resized(t: Translation, step: Entry, interpolation: Any, antialias: Any) -> list[Entry]:
    name = _method_name(interpolation)
    t.differs(f'Torchvision\'s "{name}" makes its pixels a little differently.', name in ("box", "hamming", "nearest"))
    t.differs("Without antialiasing, their bicubic filter is a little sharper.", name == "bicubic" and not antialias)
    t.remark("A PIL image is antialiased all the same. If you pass those, switch antialias on.", antialias is False)
    return values.clipped(t, step | {"method": _METHODS.get(name, name), "antialias": antialias is not False})


def _warping(t: Translation, interpolation: Any, fill: Any) -> Entry:
    method = values.warp_method(t, _method_name(interpolation))
    return {"method": method, "fill": t.level(fill)}


# Containers


@TRANSFORMS(*_WHOLES)
def _compose(t: _Torchvision, transforms: Any) -> list[Entry]:
    return [entry for entries in t.each(transforms) for entry in entries]


@TRANSFORMS("RandomApply")
def _apply(t: _Torchvision, transforms: Any, p: Any = 0.5) -> list[Entry]:
    return t.sometimes(_compose(t, transforms), p)


@TRANSFORMS("RandomChoice")
def _choice(t: _Torchvision, transforms: Any, p: Any = None) -> list[Entry]:
    return values.one_of(t.each(transforms), p)


@TRANSFORMS("RandomOrder")
def _order(t: _Torchvision, transforms: Any) -> list[Entry]:
    return values.any_order(t, t.each(transforms))


# Types and ranges


@TRANSFORMS("Identity", "ToImage", "ToPureTensor", "PILToTensor", "ClampBoundingBoxes")
def _nothing(t: Translation) -> list[Entry]:
    return []


@TRANSFORMS("ToPILImage")
def _to_bytes(t: Translation) -> list[Entry]:
    t.white = 255
    return []


@TRANSFORMS("ToTensor", "ConvertImageDtype", "ConvertDtype")
def _to_floats(t: Translation, dtype: Any = "float32") -> list[Entry]:
    t.white = 255 if "uint8" in str(dtype) else 1
    return []


@TRANSFORMS("ToDtype")
def _to_dtype(t: _Torchvision, dtype: Any = "float32", scale: Any = False) -> list[Entry]:
    t.differs(
        "Masks and boxes keep the type that they were given in.",
        isinstance(dtype, dict) and dtype.keys() - {"Image", "tv_tensors.Image", "others"},
    )
    if scale:
        return _to_floats(t, dtype.get("Image", "float32") if isinstance(dtype, dict) else dtype)
    t.has_unscaled_floats = t.white == 255 and "uint8" not in str(dtype)
    t.remark("Without scale=True, bytes become floats up to 255.", t.has_unscaled_floats)
    return []


@TRANSFORMS("Normalize")
def _normalize(t: _Torchvision, mean: Any, std: Any) -> list[Entry]:
    step = values.normalize(mean, std, 255 if t.has_unscaled_floats else 1)
    t.remark(
        "It gets values up to 255, and its numbers are for 0..1.", t.has_unscaled_floats and max(step["std"]) < 0.01
    )
    t.white, t.has_unscaled_floats = 1, False
    return [step]


@TRANSFORMS("RGB")
def _rgb(t: Translation) -> list[Entry]:
    t.settings["channels"] = 3
    return []


# Sizes


@TRANSFORMS("Resize", "Scale")
def _resize(
    t: Translation, size: Any = None, interpolation: Any = "bilinear", max_size: Any = None, antialias: Any = True
) -> list[Entry]:
    if size is None:
        t.differs("The shorter side may differ by a pixel.")
        return _resized(t, {"op": "resize_longer", "size": max_size}, interpolation, antialias)
    if isinstance(size, list) and len(size) == 2:
        return _resized(t, {"op": "resize", **sized(size)}, interpolation, antialias)
    return _shortest(t, two(size)[0], max_size, interpolation, antialias)


@TRANSFORMS("RandomShortestSize")
def _shortest(
    t: Translation, min_size: Any, max_size: Any = None, interpolation: Any = "bilinear", antialias: Any = True
) -> list[Entry]:
    t.differs("A side may differ by a pixel.", max_size)
    size = {"choice": min_size} if isinstance(min_size, list) else min_size
    step = (
        {"op": "resize_within", "shorter": size, "longer": max_size}
        if max_size
        else {"op": "resize_shorter", "size": size}
    )
    return _resized(t, step, interpolation, antialias)


@TRANSFORMS("RandomResize")
def _random_resize(
    t: Translation, min_size: Any, max_size: Any, interpolation: Any = "bilinear", antialias: Any = True
) -> list[Entry]:
    return _resized(t, {"op": "resize_shorter", "size": between(min_size, max_size - 1)}, interpolation, antialias)


@TRANSFORMS("ScaleJitter")
def _scale_jitter(
    t: Translation,
    target_size: Any,
    scale_range: Any = (0.1, 2.0),
    interpolation: Any = "bilinear",
    antialias: Any = True,
) -> list[Entry]:
    step = {"op": "scale_jitter", **sized(two(target_size)[::-1]), "scale_range": list(scale_range)}
    return _resized(t, step, interpolation, antialias)


@TRANSFORMS("RandomResizedCrop", "RandomSizedCrop")
def _resized_crop(
    t: Translation,
    size: Any,
    scale: Any = (0.08, 1.0),
    ratio: Any = (3 / 4, 4 / 3),
    interpolation: Any = "bilinear",
    antialias: Any = True,
) -> list[Entry]:
    return _resized(t, values.resized_crop(t, size, scale, ratio), interpolation, antialias)


@TRANSFORMS("CenterCrop")
def _centre_crop(t: Translation, size: Any) -> list[Entry]:
    t.differs("Where the margins are odd, the crop may lie one pixel further up or left.")
    return [{"op": "crop_or_pad", **sized(size)}]


@TRANSFORMS("Pad")
def _pad(t: Translation, padding: Any, fill: Any = 0, padding_mode: Any = "constant") -> list[Entry]:
    t.differs(values.MIRROR_REPEATS, padding_mode == "reflect")
    return [values.margins(padding) | {"fill": t.level(fill), "border": _BORDERS[padding_mode]}]


@TRANSFORMS("RandomCrop")
def _crop(
    t: Translation,
    size: Any,
    padding: Any = None,
    pad_if_needed: Any = False,
    fill: Any = 0,
    padding_mode: Any = "constant",
) -> list[Entry]:
    entries = _pad(t, padding, fill, padding_mode) if padding else []
    if pad_if_needed:
        t.differs("A picture that is too small is centred here, and not placed at random.")
        entries.append({"op": "pad_if_smaller", **sized(size), "fill": t.level(fill), "border": _BORDERS[padding_mode]})
    return [*entries, {"op": "random_crop", **sized(size)}]


@TRANSFORMS("RandomZoomOut")
def _zoom_out(t: Translation, fill: Any = 0, side_range: Any = (1.0, 4.0), p: Any = 0.5) -> list[Entry]:
    return t.sometimes([{"op": "zoom_out", "factor_range": list(side_range), "fill": t.level(fill)}], p)


@TRANSFORMS("RandomIoUCrop")
def _iou_crop(
    t: Translation,
    min_scale: Any = 0.3,
    max_scale: Any = 1.0,
    min_aspect_ratio: Any = 0.5,
    max_aspect_ratio: Any = 2.0,
    sampler_options: Any = None,
    trials: Any = 40,
    options: Any = None,
) -> list[Entry]:
    usual = [0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0]
    t.differs(
        "It has the default thresholds and tries here.", trials != 40 or (options or sampler_options or usual) != usual
    )
    ranges = {"side_range": [min_scale, max_scale], "aspect_ratio_range": [min_aspect_ratio, max_aspect_ratio]}
    return [{"op": "iou_crop", **ranges}]


@TRANSFORMS("SanitizeBoundingBoxes", "SanitizeBoundingBox")
def _sanitize(t: Translation, min_size: Any = 1.0, min_area: Any = 1.0) -> list[Entry]:
    t.differs("Only the sides count here, and not the area.", min_area > min_size**2)
    return [{"op": "drop_small_boxes", "min_side": min_size}]


# Warps


@TRANSFORMS("RandomRotation")
def _rotation(
    t: Translation, degrees: Any, interpolation: Any = "nearest", expand: Any = False, center: Any = None, fill: Any = 0
) -> list[Entry]:
    t.differs("The picture keeps its size here, so its corners are cut off.", expand)
    t.differs("It turns about the picture's centre here.", center)
    return [{"op": "affine", "degrees": reach(degrees), **_warping(t, interpolation, fill)}]


@TRANSFORMS("RandomAffine")
def _affine(
    t: Translation,
    degrees: Any,
    translate: Any = None,
    scale: Any = None,
    shear: Any = None,
    interpolation: Any = "nearest",
    fill: Any = 0,
    center: Any = None,
) -> list[Entry]:
    x, y = translate or (0, 0)
    shears = (shear[:2], shear[2:] or 0) if isinstance(shear, list) else (shear or 0, 0)
    t.differs("Their shifts are rounded to the nearest whole pixel.", x or y)
    t.differs("Their shear down the picture also narrows it a little.", reach(shears[1]))
    t.differs("It works about the picture's centre here.", center)
    step = {"op": "affine", "degrees": reach(degrees, -1), "scale": fixed_or_range(scale or 1)}
    step |= {"shift_x": reach(x), "shift_y": reach(y), "shear_x": reach(shears[0], -1), "shear_y": reach(shears[1], -1)}
    return [step | _warping(t, interpolation, fill)]


@TRANSFORMS("RandomPerspective")
def _perspective(
    t: Translation, distortion_scale: Any = 0.5, p: Any = 0.5, interpolation: Any = "bilinear", fill: Any = 0
) -> list[Entry]:
    t.differs("They move each corner inwards by itself. This tilts and shrinks the picture by about as much.")
    tilt, zoom = (
        reach(min(0.6 * distortion_scale, 0.9)),
        between(1 - 0.7 * distortion_scale, 1 - 0.3 * distortion_scale),
    )
    step = {"op": "affine", "scale": zoom, "tilt_x": tilt, "tilt_y": tilt}
    step |= {"shift_x": reach(distortion_scale / 8), "shift_y": reach(distortion_scale / 8)}
    return t.sometimes([step | _warping(t, interpolation, fill)], p)


@TRANSFORMS("ElasticTransform")
def _elastic(
    t: Translation, alpha: Any = 50.0, sigma: Any = 5.0, interpolation: Any = "bilinear", fill: Any = 0
) -> list[Entry]:
    return [values.elastic(t, two(alpha)[0] / 2, two(sigma)[0]) | {"fill": t.level(fill)}]


# Colour and damage


def _without_values(op: str, t: Translation, p: Any = 0.5) -> list[Entry]:
    return t.sometimes([{"op": op}], p)


TRANSFORMS.update({name: partial(_without_values, op) for name, op in _WITHOUT_VALUES.items()})


@TRANSFORMS("ColorJitter")
def _jitter(t: Translation, brightness: Any = 0, contrast: Any = 0, saturation: Any = 0, hue: Any = 0) -> list[Entry]:
    return [values.jitter(brightness, contrast, saturation, hue)]


@TRANSFORMS("RandomPhotometricDistort")
def _photometric(
    t: Translation,
    brightness: Any = (0.875, 1.125),
    contrast: Any = (0.5, 1.5),
    saturation: Any = (0.5, 1.5),
    hue: Any = (-0.05, 0.05),
    p: Any = 0.5,
) -> list[Entry]:
    def part(**value: Any) -> list[Entry]:
        return t.sometimes([values.jitter(**value)], p)

    either_first = [part(contrast=contrast), part(saturation=saturation) + part(hue=hue)]
    return part(brightness=brightness) + values.any_order(t, either_first) + t.sometimes([{"op": "channel_shuffle"}], p)


@TRANSFORMS("RandomChannelPermutation")
def _permutation(t: Translation) -> list[Entry]:
    return [{"op": "channel_shuffle"}]


@TRANSFORMS("RandomGrayscale")
def _sometimes_grey(t: Translation, p: Any = 0.1) -> list[Entry]:
    return t.sometimes([{"op": "grayscale"}], p)


@TRANSFORMS("Grayscale")
def _grey(t: Translation, num_output_channels: Any = 1) -> list[Entry]:
    if not t.is_nested:
        t.settings["channels"] = num_output_channels
    t.differs("The picture keeps its channels here.", t.is_nested and num_output_channels == 1)
    t.differs("The picture becomes grey before all steps here.", not t.is_nested and num_output_channels == 1)
    return [{"op": "grayscale"}]


@TRANSFORMS("RandomSolarize")
def _solarize(t: Translation, threshold: Any, p: Any = 0.5) -> list[Entry]:
    return t.sometimes(
        [{"op": "solarize", "threshold": values.below_level(threshold) if threshold > 1 else threshold}], p
    )


@TRANSFORMS("RandomPosterize")
def _posterize(t: Translation, bits: Any, p: Any = 0.5) -> list[Entry]:
    return t.sometimes([{"op": "posterize", "bits": bits}], p)


@TRANSFORMS("RandomAdjustSharpness")
def _sharpness(t: Translation, sharpness_factor: Any, p: Any = 0.5) -> list[Entry]:
    return t.sometimes([{"op": "sharpness", "factor": sharpness_factor, "keep_edge": True}, CLIP], p)


@TRANSFORMS("GaussianBlur")
def _blur(t: Translation, kernel_size: Any, sigma: Any = (0.1, 2.0)) -> list[Entry]:
    return values.blur(t, sigma, kernel_size)


@TRANSFORMS("GaussianNoise")
def _noise(t: Translation, mean: Any = 0.0, sigma: Any = 0.1, clip: Any = True) -> list[Entry]:
    shifted = [{"op": "brightness", "delta": mean}] * bool(mean)
    return [{"op": "gaussian_noise", "stddev": sigma}, *shifted, *[CLIP] * bool(clip)]


@TRANSFORMS("JPEG")
def _jpeg(t: Translation, quality: Any) -> list[Entry]:
    return [{"op": "jpeg_quality", "quality": fixed_or_range(quality)}]


@TRANSFORMS("RandomErasing")
def _erasing(
    t: Translation, p: Any = 0.5, scale: Any = (0.02, 0.33), ratio: Any = (0.3, 3.3), value: Any = 0
) -> list[Entry]:
    paint = {"noise": 1} if value in ("random", None) else {"fill": t.level(value)}
    return t.sometimes(
        [{"op": "random_erasing", "area_range": list(scale), "aspect_ratio_range": list(ratio), **paint}], p
    )


# Policies and mixing


@TRANSFORMS("RandAugment")
def _rand_augment(
    t: Translation,
    num_ops: Any = 2,
    magnitude: Any = 9,
    num_magnitude_bins: Any = 31,
    interpolation: Any = "nearest",
    fill: Any = None,
) -> list[Entry]:
    step = {"op": "rand_augment_torchvision", "layers": num_ops, "magnitude": 30 * magnitude / (num_magnitude_bins - 1)}
    return [step | _warping(t, interpolation, fill)]


@TRANSFORMS("TrivialAugmentWide")
def _trivial(
    t: Translation, num_magnitude_bins: Any = 31, interpolation: Any = "nearest", fill: Any = None
) -> list[Entry]:
    t.differs("It has 31 strengths here, over the same range.", num_magnitude_bins != 31)
    return [{"op": "trivial_augment_wide", **_warping(t, interpolation, fill)}]


@TRANSFORMS("AutoAugment")
def _auto(t: Translation, policy: Any = "imagenet", interpolation: Any = "nearest", fill: Any = None) -> list[Entry]:
    return [{"op": "auto_augment", "policy": policy, **_warping(t, interpolation, fill)}]


def _mixing(op: str, t: Translation, alpha: Any = 1.0) -> list[Entry]:
    t.differs(values.BY_BATCH)
    return [{"op": op, "alpha": alpha}]


TRANSFORMS.update(MixUp=partial(_mixing, "mixup"), CutMix=partial(_mixing, "cutmix"))
