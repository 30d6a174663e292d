"""Keras' preprocessing layers, from objects, saved configs or code. They work on values up to 255."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from augment.core.errors import AugscopeError
from augment.core.wording import counted
from augment.interop.importing import values
from augment.interop.importing.calls import Call, as_call, as_list, foreign
from augment.interop.importing.translation import Imported, Table, Translation, why_unknown
from augment.interop.importing.values import between, reach, two
from augment.interop.report import Dropped
from augment.ops.declaration import Entry
from augment.ops.entries import CLIP

LAYERS = Table()
_WHOLES = ("Sequential", "Pipeline", "Functional", "Model")
_INPUTS = ("InputLayer", "Input")
_IGNORED = ("name", "trainable", "dtype", "seed", "data_format", "bounding_box_format", "axis", "autocast")
_IGNORED_SHAPES = ("input_shape", "batch_input_shape", "batch_size")
_ALSO_AT_INFERENCE = ("Rescaling", "Normalization", "Resizing", "CenterCrop")
_BYTES = (0, 255)
_MOST_LISTED = 3
"""Further layers after the last known one are taken for the model."""


class _Keras(Translation):
    knows_white = False
    is_code = False

    def clip(self, value_range: Any) -> Entry:
        """Until a layer rescales, the first `value_range` tells what the pictures hold."""
        low, high = value_range
        if not self.knows_white:
            self.white, self.knows_white = high if low == 0 else self.white, True
        is_wrong = high > 10 * self.white
        self.remark(f"Its value_range ends at {high:g}, although white is {self.white:g} here.", is_wrong)
        return CLIP | {"low": low / self.white, "high": high / self.white}

    def require_colours(self, value_range: Any) -> None:
        """For a layer whose op here works from 0 to 1."""
        clip = self.clip(value_range)
        self.differs(
            "It works from black to white here, whatever its value_range is.", (clip["low"], clip["high"]) != (0, 1)
        )


def from_calls(call: Call, is_code: bool = False) -> Imported:
    layers, translation = [layer for layer in _flattened(call) if layer.name not in _INPUTS], _Keras("Keras")
    translation.is_code = is_code
    end = max((number for number, layer in enumerate(layers, 1) if layer.name in LAYERS), default=0)
    if not end:
        raise AugscopeError("it has no preprocessing layer that Augscope knows. Give the layers that augment.")
    end = len(layers) if len(layers) - end <= _MOST_LISTED else end
    steps = [(layer, translation.step(layer.name, partial(_translate, translation, layer))) for layer in layers[:end]]
    if rest := layers[end:]:
        translation.drop(rest[0].name, f"It begins the model, which has {counted(len(rest), 'layer')}.")
    if translation.white != 1:
        translation.notes.append(
            "Yours passes on values up to 255. Here white is 1, so rescale for a model that needs them."
        )
    at_inference = (entries for layer, entries in steps if layer.name in _ALSO_AT_INFERENCE)
    if not any(layer.name == "RandomCrop" for layer in layers):
        translation.settings["eval_steps"] = [entry for entries in at_inference for entry in entries]
    return translation.finish([entry for _, entries in steps for entry in entries])


def _translate(translation: _Keras, layer: Call) -> list[Entry]:
    if layer.name not in LAYERS:
        raise Dropped(why_unknown(layer.name, LAYERS))
    return translation.call(LAYERS[layer.name], layer, (*_IGNORED, *_IGNORED_SHAPES))


def _members(whole: Call) -> list[Call]:
    return list(map(as_call, as_list(whole.positional[0] if whole.positional else whole.arguments.get("layers", []))))


def _flattened(call: Call) -> Iterator[Call]:
    """An inner model with many other layers stays whole: its own rescaling is a part of it."""
    for layer in _members(call) if call.name in _WHOLES else [call]:
        inner = list(_flattened(layer)) if layer.name in _WHOLES else [layer]
        is_a_model = sum(each.name not in (*LAYERS, *_INPUTS) for each in inner) > _MOST_LISTED
        yield from [layer] if is_a_model else inner


def from_saved(saved: Any) -> Imported:
    return from_calls(
        Call("Pipeline", {"layers": list(map(_saved_as_call, saved))})
        if isinstance(saved, list)
        else _saved_as_call(saved)
    )


def _saved_as_call(saved: Any) -> Call:
    if not isinstance(saved, Mapping) or not isinstance(config := saved.get("config", saved), Mapping):
        raise AugscopeError('a layer has no "class_name" and "config". Save the model again.')
    if isinstance(layers := config.get("layers"), list):
        return Call("Sequential", {"layers": list(map(_saved_as_call, layers))})
    return Call(str(saved.get("class_name")), {key: _plain(value) for key, value in config.items()})


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping) and value.get("class_name") in ("__tuple__", "__numpy__", "__tensor__"):
        return value.get("items") or value.get("config", {}).get("value")
    return value.tolist() if hasattr(value, "tolist") else value


def from_object(layer: Any) -> Imported:
    return from_calls(_object_as_call(layer))


def _object_as_call(layer: Any) -> Call:
    if isinstance(layer, list | tuple) or hasattr(layer, "layers"):
        return Call("Sequential", {"layers": list(map(_object_as_call, getattr(layer, "layers", layer)))})
    if not type(layer).__module__.startswith(("keras.", "tf_keras.")):
        return foreign(layer)
    config = {key: _plain(value) for key, value in layer.get_config().items()} if type(layer).__name__ in LAYERS else {}
    return Call(type(layer).__name__, config)


def _outside(t: _Keras, fill_mode: Any, fill_value: Any, interpolation: Any) -> Entry:
    t.differs("The border is mirrored here, and not wrapped round.", fill_mode == "wrap")
    t.differs("The warp is bilinear here.", interpolation != "bilinear")
    return {"fill": t.level(fill_value), "border": "reflect" if fill_mode == "wrap" else fill_mode}


def _upwards(factor: Any) -> tuple[float, float]:
    """For a factor that cannot be negative: one number is the upper end."""
    return two(factor) if isinstance(factor, list | tuple) else (0, factor)


def _now_and_then(t: _Keras, entries: list[Entry], factor: Any) -> list[Entry]:
    """Its chance is itself drawn, which comes to the mean chance."""
    return t.sometimes(entries, sum(_upwards(factor)) / 2)


# Ranges and sizes


@LAYERS("Rescaling")
def _rescaling(t: _Keras, scale: Any, offset: Any = 0.0) -> list[Entry]:
    if isinstance(scale, list) or isinstance(offset, list):
        raise Dropped("Augscope reads one scale and offset for all channels. Add a normalize step in its place.")
    gain, t.white, t.knows_white = t.white * scale, 1, True
    return [] if math.isclose(gain, 1, rel_tol=1e-6) and not offset else [values.normalize(-offset, 1, gain)]


@LAYERS("Normalization")
def _normalization(
    t: _Keras, axis: Any = -1, mean: Any = None, variance: Any = None, invert: Any = False
) -> list[Entry]:
    if mean is None or invert:
        raise Dropped("Its numbers are weights, which no config holds. Add a normalize step with them.")
    means = mean if isinstance(mean, list | tuple) else [mean]
    deviations = list(map(math.sqrt, variance if isinstance(variance, list | tuple) else [variance]))
    white = t.white if t.knows_white or max(deviations) > 1 else 1
    t.white, t.knows_white = 1, True
    return [values.normalize(means, deviations, white)]


@LAYERS("Resizing")
def _resizing(
    t: _Keras,
    height: Any,
    width: Any,
    interpolation: Any = "bilinear",
    crop_to_aspect_ratio: Any = False,
    pad_to_aspect_ratio: Any = False,
    fill_mode: Any = "constant",
    fill_value: Any = 0.0,
    antialias: Any = False,
) -> list[Entry]:
    size, how = {"height": height, "width": width}, {"method": interpolation, "antialias": antialias}
    if crop_to_aspect_ratio:
        t.differs("It resizes the shorter side, and then crops, so the edges may differ by a pixel.")
        t.differs("For a size that is not square, it crops more.", height != width)
        return [{"op": "resize_shorter", "size": max(height, width), **how}, {"op": "crop_or_pad", **size}]
    if pad_to_aspect_ratio:
        t.differs("It resizes and then pads, so the edges may differ by a pixel.")
        return [{"op": "resize_with_pad", **size, **how, "fill": t.level(fill_value)}]
    return [{"op": "resize", **size, **how}]


def _crop(op: str, t: _Keras, height: Any, width: Any, seed: Any = None) -> list[Entry]:
    t.remark(
        f"Keras enlarges a picture that is too small. Here it is {'padded' if op == 'crop_or_pad' else 'an error'}."
    )
    return [{"op": op, "height": height, "width": width}]


LAYERS.update(CenterCrop=partial(_crop, "crop_or_pad"), RandomCrop=partial(_crop, "random_crop"))

# Flips and warps


@LAYERS("RandomFlip")
def _flip(t: _Keras, mode: Any = "horizontal_and_vertical", seed: Any = None, data_format: Any = None) -> list[Entry]:
    ops = {"horizontal": "flip_left_right", "vertical": "flip_up_down"}
    t.remark("It also turns pictures upside down, which is its default.", "_and_" in mode)
    if "_and_" in mode and (data_format or t.is_code):  # Only Keras 3 saves a data_format here.
        t.remark("Keras 3 flips both ways or neither, which is half a turn and never a mirror image.")
        t.differs("Keras 2 draws each flip by itself.", t.is_code)
        return [{"op": "quarter_turn", "turns": 2, "p": 0.5}]
    return [{"op": ops[way], "p": 0.5} for way in mode.split("_and_")]


@LAYERS("RandomRotation")
def _rotation(
    t: _Keras,
    factor: Any,
    fill_mode: Any = "reflect",
    interpolation: Any = "bilinear",
    seed: Any = None,
    fill_value: Any = 0.0,
) -> list[Entry]:
    t.remark(f"Its factor is a share of a full turn, so it turns by up to {360 * max(map(abs, two(factor))):g}°.")
    return [{"op": "rotate", "degrees": reach(factor, 360), **_outside(t, fill_mode, fill_value, interpolation)}]


@LAYERS("RandomTranslation")
def _translation(
    t: _Keras,
    height_factor: Any,
    width_factor: Any,
    fill_mode: Any = "reflect",
    interpolation: Any = "bilinear",
    seed: Any = None,
    fill_value: Any = 0.0,
) -> list[Entry]:
    step = {"op": "translate", "x": reach(width_factor), "y": reach(height_factor)}
    return [step | _outside(t, fill_mode, fill_value, interpolation)]


@LAYERS("RandomZoom")
def _zoom(
    t: _Keras,
    height_factor: Any,
    width_factor: Any = None,
    fill_mode: Any = "reflect",
    interpolation: Any = "bilinear",
    seed: Any = None,
    fill_value: Any = 0.0,
) -> list[Entry]:
    def zoom(factor: Any) -> Any:
        """A positive factor zooms out."""
        return between(*(1 / max(end, 0.01) for end in two(reach(factor, plus=1))))

    t.differs("They draw the part that is seen evenly, and not the zoom.", isinstance(zoom(height_factor), list))
    outside = _outside(t, fill_mode, fill_value, interpolation)
    if width_factor is None:
        return [{"op": "scale", "factor": zoom(height_factor), **outside}]
    return [{"op": "affine", "stretch_x": zoom(width_factor), "stretch_y": zoom(height_factor), **outside}]


@LAYERS("RandomShear")
def _shear(
    t: _Keras,
    x_factor: Any = 0.0,
    y_factor: Any = 0.0,
    interpolation: Any = "bilinear",
    fill_mode: Any = "reflect",
    fill_value: Any = 0.0,
) -> list[Entry]:
    t.differs("It shears about the picture's centre here, and not its corner.")
    x, y = (reach(max(map(abs, two(factor)))) for factor in (x_factor, y_factor))
    return [{"op": "shear", "x": x, "y": y, **_outside(t, fill_mode, fill_value, interpolation)}]


# Colour and damage


@LAYERS("RandomBrightness")
def _brightness(t: _Keras, factor: Any, value_range: Any = _BYTES) -> list[Entry]:
    clip = t.clip(value_range)
    return [{"op": "brightness", "delta": reach(factor, clip["high"] - clip["low"])}, clip]


@LAYERS("RandomContrast")
def _contrast(t: _Keras, factor: Any, value_range: Any = None) -> list[Entry]:
    less, more = two(factor)
    t.remark("It only ever raises the contrast. To lower it too, give Keras a pair.", more and not less)
    t.differs("Newer versions of Keras 3 only raise the contrast for one number.", isinstance(factor, float))
    clip = t.clip(value_range) if value_range else CLIP | {"high": 255 / t.white}
    return [{"op": "contrast", "factor": between(1 - less, 1 + more)}, clip]


@LAYERS("RandomHue")
def _hue(t: _Keras, factor: Any, value_range: Any = _BYTES) -> list[Entry]:
    least, most = _upwards(factor)
    t.differs("Turns smaller than its least are drawn too.", least)
    t.require_colours(value_range)
    return [{"op": "hue", "delta": reach(most / 2)}]


@LAYERS("RandomSaturation")
def _saturation(t: _Keras, factor: Any, value_range: Any = _BYTES) -> list[Entry]:
    t.differs("They multiply by f / (1 − f). Here that is drawn evenly between its ends, and saturation stops at 1.")
    t.remark("Below 0.5 it only takes colour away.", max(two(factor)) < 0.5)
    return [{"op": "saturation", "factor": between(*(min(end / max(1 - end, 1e-7), 10) for end in _upwards(factor)))}]


@LAYERS("RandomColorJitter")
def _jitter(
    t: _Keras,
    value_range: Any = _BYTES,
    brightness_factor: Any = None,
    contrast_factor: Any = None,
    saturation_factor: Any = None,
    hue_factor: Any = None,
) -> list[Entry]:
    contrast = contrast_factor and _upwards(contrast_factor)
    parts = (
        (_brightness, brightness_factor),
        (_contrast, contrast),
        (_saturation, saturation_factor),
        (_hue, hue_factor),
    )
    return [entry for part, factor in parts if factor is not None for entry in part(t, factor, value_range)]


@LAYERS("RandomColorDegeneration")
def _degeneration(t: _Keras, factor: Any, value_range: Any = _BYTES) -> list[Entry]:
    t.require_colours(value_range)
    return [{"op": "color_jitter", "saturation": between(*(1 - end for end in _upwards(factor)))}]


@LAYERS("RandomSharpness")
def _sharpness(t: _Keras, factor: Any, value_range: Any = _BYTES) -> list[Entry]:
    t.differs("Keras darkens the outermost pixels.")
    t.remark("Below 0.5 it only softens.", max(two(factor)) < 0.5)
    return [{"op": "sharpness", "factor": between(*(2 * end for end in _upwards(factor)))}, t.clip(value_range)]


@LAYERS("RandomGrayscale")
def _grey(t: _Keras, factor: Any = 0.5) -> list[Entry]:
    return t.sometimes([{"op": "grayscale"}], factor)


@LAYERS("RandomInvert")
def _invert(t: _Keras, factor: Any = 1.0, value_range: Any = _BYTES) -> list[Entry]:
    t.require_colours(value_range)
    return _now_and_then(t, [{"op": "invert"}], factor)


@LAYERS("RandomPosterization")
def _posterization(t: _Keras, factor: Any, value_range: Any = _BYTES) -> list[Entry]:
    t.require_colours(value_range)
    t.differs("The bits are drawn evenly here.", isinstance(factor, list | tuple) and factor[0] != factor[1])
    return [{"op": "posterize", "bits": values.fixed_or_range(factor)}]


@LAYERS("AutoContrast")
def _autocontrast(t: _Keras, value_range: Any = _BYTES) -> list[Entry]:
    t.require_colours(value_range)
    return [{"op": "autocontrast"}]


@LAYERS("Equalization")
def _equalization(t: _Keras, value_range: Any = _BYTES, bins: Any = 256) -> list[Entry]:
    t.require_colours(value_range)
    t.differs("It is Pillow's way of spreading each channel here.")
    return [{"op": "equalize"}]


@LAYERS("RandomGaussianBlur")
def _blur(
    t: _Keras, factor: Any = 1.0, kernel_size: Any = 3, sigma: Any = 1.0, value_range: Any = _BYTES
) -> list[Entry]:
    return _now_and_then(t, values.blur(t, _upwards(sigma), kernel_size), factor)


@LAYERS("GaussianNoise")
def _noise(t: _Keras, stddev: Any) -> list[Entry]:
    t.remark("On values up to 255, so little noise does almost nothing.", t.white == 255 and stddev < 1)
    return [{"op": "gaussian_noise", "stddev": stddev / t.white}]


@LAYERS("RandomErasing")
def _erasing(
    t: _Keras, factor: Any = 1.0, scale: Any = (0.02, 0.33), fill_value: Any = None, value_range: Any = _BYTES
) -> list[Entry]:
    t.differs("The shape is drawn as torchvision draws it.")
    clip = t.clip(value_range)
    paint = {"noise": clip["high"]} if fill_value is None else {"fill": t.level(fill_value)}
    return _now_and_then(t, [{"op": "random_erasing", "area_range": list(_upwards(scale)), **paint}, clip], factor)


# Policies and mixing


@LAYERS("RandAugment")
def _rand_augment(t: _Keras, value_range: Any = _BYTES, num_ops: Any = 2, factor: Any = 0.5, **_: Any) -> list[Entry]:
    t.require_colours(value_range)
    t.differs("Keras draws from other ops, on a scale of its own. Torchvision's policy stands for it.")
    magnitude = 30 * sum(_upwards(factor)) / 2
    return [{"op": "rand_augment_torchvision", "layers": num_ops, "magnitude": magnitude, "method": "bilinear"}]


@LAYERS("MixUp")
def _mixup(t: _Keras, alpha: Any = 0.2) -> list[Entry]:
    t.differs("The partner is any record here, and not one of the batch.")
    return [{"op": "mixup", "alpha": alpha}]


@LAYERS("CutMix")
def _cutmix(t: _Keras, factor: Any = 1.0) -> list[Entry]:
    t.differs("The partner is any record here, and the patch is drawn as torchvision draws it.")
    return [{"op": "cutmix", "alpha": max(two(factor))}]
