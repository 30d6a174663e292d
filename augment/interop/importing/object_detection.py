"""The pipeline.config of the TensorFlow Object Detection API. Its options run in order, and then its resizer."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from augment.core.errors import AugscopeError
from augment.interop.importing import values
from augment.interop.importing.calls import Call
from augment.interop.importing.text_protobuf import Message
from augment.interop.importing.translation import Imported, Table, Translation
from augment.interop.importing.values import between, reach
from augment.interop.report import Dropped
from augment.ops.declaration import Entry
from augment.ops.entries import CLIP

OPTIONS = Table()
BLOCK, RESIZER = "data_augmentation_options", "image_resizer"
_REPEATED = ("operations", "keypoint_flip_permutation", "keypoint_rot_permutation", "pad_color")
_REPEATED_NUMBERS = ("per_channel_pad_value", "min_padded_size_ratio", "max_padded_size_ratio")
_METHODS = {"BILINEAR": "bilinear", "NEAREST_NEIGHBOR": "nearest", "BICUBIC": "bicubic", "AREA": "area"}
_SSD_COVERAGES = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)
_HALF_A_PIXEL = "They resize as TensorFlow 1 did, half a pixel off."
_GREY_FOR_THE_MEAN = "It pads with grey here, and not with the picture's mean."


def from_message(config: Message) -> Imported:
    t, entries = Translation("Object Detection API"), list[Entry]()
    t.settings["channels"] = 3
    resizers = [_as_call(*field) for block in _blocks(config, RESIZER) for field in block[-1:]]
    if resizers:
        t.usual_side = resizers[0].arguments.get("max_dimension") or resizers[0].arguments.get("height") or 512
    for block in _blocks([field for field in config if field[0] != "eval_config"], BLOCK):
        for name, _ in block[:-1]:
            t.drop(name, f"It never runs: of several options in one {BLOCK} block, only the last is read.")
        entries += [entry for field in block[-1:] for entry in _option(t, _as_call(*field))]
    resizing = [entry for call in resizers[:1] for entry in _option(t, call)]
    t.settings["eval_steps"] = resizing
    t.notes.append("The model's feature extractor scales the values after these steps. That is not a part of them.")
    return t.finish(entries + resizing)


def _blocks(message: Message, key: str) -> Iterator[Message]:
    for name, value in message:
        if isinstance(value, list):
            yield from [value] if name == key else _blocks(value, key)


def _as_call(name: str, fields: Any) -> Call:
    if not isinstance(fields, list):
        raise AugscopeError(f'"{name}" stands where an option should. Put it inside the braces of its own.')
    arguments = dict(fields)
    for key in arguments.keys() & {*_REPEATED, *_REPEATED_NUMBERS}:
        arguments[key] = [value for other, value in fields if other == key]
    return Call(name, arguments)


def _option(t: Translation, call: Call) -> list[Entry]:
    def translate() -> list[Entry]:
        if call.name not in OPTIONS:
            raise Dropped("Augscope has no op like this option.")
        return t.call(OPTIONS[call.name], call)

    return t.step(call.name, translate)


# Flips and colour


def _flip(op: str, t: Translation, probability: Any = 0.5, keypoint_flip_permutation: Any = ()) -> list[Entry]:
    if pairs := [[first, second] for first, second in enumerate(keypoint_flip_permutation) if first < second]:
        t.settings["flip_pairs"] = pairs
    return t.sometimes([{"op": op}], probability)


OPTIONS.update(
    random_horizontal_flip=partial(_flip, "flip_left_right"), random_vertical_flip=partial(_flip, "flip_up_down")
)


@OPTIONS("random_rotation90")
def _rotation(t: Translation, probability: Any = 0.5) -> list[Entry]:
    return t.sometimes([{"op": "quarter_turn", "turns": 1}], probability)


@OPTIONS("random_adjust_brightness")
def _brightness(t: Translation, max_delta: Any = 0.2) -> list[Entry]:
    return [{"op": "brightness", "delta": reach(max_delta)}, CLIP]


@OPTIONS("random_adjust_hue")
def _hue(t: Translation, max_delta: Any = 0.02) -> list[Entry]:
    return [{"op": "hue", "delta": reach(max_delta)}]


@OPTIONS("random_adjust_contrast")
def _contrast(t: Translation, min_delta: Any = 0.8, max_delta: Any = 1.25) -> list[Entry]:
    return [{"op": "contrast", "factor": between(min_delta, max_delta)}, CLIP]


@OPTIONS("random_adjust_saturation")
def _saturation(t: Translation, min_delta: Any = 0.8, max_delta: Any = 1.25) -> list[Entry]:
    return [{"op": "saturation", "factor": between(min_delta, max_delta)}]


@OPTIONS("random_distort_color")
def _distort_color(t: Translation, color_ordering: Any = 0) -> list[Entry]:
    colour, contrast = _saturation(t, 0.5, 1.5) + _hue(t, 0.2), _contrast(t, 0.5, 1.5)
    return _brightness(t, 32 / 255) + (contrast + colour if color_ordering else colour + contrast)


@OPTIONS("adjust_gamma")
def _gamma(t: Translation, gamma: Any = 1.0, gain: Any = 1.0) -> list[Entry]:
    return [{"op": "gamma", "gamma": gamma}, *[{"op": "multiply_brightness", "factor": gain}] * (gain != 1)]


@OPTIONS("random_rgb_to_gray")
def _grey(t: Translation, probability: Any = 0.1) -> list[Entry]:
    return t.sometimes([{"op": "grayscale"}], probability)


@OPTIONS("random_pixel_value_scale")
def _pixel_scale(t: Translation, minval: Any = 0.9, maxval: Any = 1.1) -> list[Entry]:
    t.differs("They multiply each value by a factor of its own. Noise of that strength on mid grey is added here.")
    gain = [{"op": "multiply_brightness", "factor": (minval + maxval) / 2}] * (minval + maxval != 2)
    return [*gain, {"op": "gaussian_noise", "stddev": round((maxval - minval) / 12**0.5 / 2, 4)}, CLIP]


@OPTIONS("random_jpeg_quality")
def _jpeg(t: Translation, random_coef: Any = 0, min_jpeg_quality: Any = 0, max_jpeg_quality: Any = 100) -> list[Entry]:
    t.differs("TensorFlow decodes with a faster method, a level or two off.")
    return t.sometimes(
        [{"op": "jpeg_quality", "quality": between(min_jpeg_quality, max_jpeg_quality - 1)}], 1 - random_coef
    )


@OPTIONS("random_black_patches")
def _patches(
    t: Translation, max_black_patches: Any = 10, probability: Any = 0.5, size_to_image_ratio: Any = 0.1
) -> list[Entry]:
    t.differs("There are always as many patches as they have on average, and their size is that on a picture of 4:3.")
    count = max(round(max_black_patches * probability), 1)
    area = min(round(count * size_to_image_ratio**2 * 3 / 4, 5), 1)
    return [{"op": "random_erasing", "area_range": [area, area], "aspect_ratio_range": [1, 1], "holes": count}]


# Crops


@OPTIONS("random_crop_image")
def _crop(
    t: Translation,
    min_object_covered: Any = 1.0,
    min_aspect_ratio: Any = 0.75,
    max_aspect_ratio: Any = 1.33,
    min_area: Any = 0.1,
    max_area: Any = 1.0,
    overlap_thresh: Any = 0.3,
    clip_boxes: Any = True,
    random_coef: Any = 0.0,
) -> list[Entry]:
    t.differs("Boxes are always cut to the picture here.", not clip_boxes)
    crop = {"op": "distorted_crop", "min_object_covered": min_object_covered}
    crop |= {"aspect_ratio_range": [min_aspect_ratio, max_aspect_ratio], "area_range": [max(min_area, 1e-6), max_area]}
    dropping = [{"op": "drop_cut_boxes", "min_visible": overlap_thresh}] * bool(overlap_thresh)
    return t.sometimes([crop, *dropping], 1 - random_coef)


def _ssd(
    t: Translation, operations: Any, shapes: tuple[float, float] | None, coverages: Any = _SSD_COVERAGES
) -> list[Entry]:
    """An operation's fields are 0 where they are not written."""
    usual = {"min_aspect_ratio": 0.5, "max_aspect_ratio": 2.0, "min_area": 0.1, "max_area": 1.0, "random_coef": 0.15}
    listed = [dict.fromkeys(("min_object_covered", "overlap_thresh", *usual), 0) | dict(each) for each in operations]
    listed = listed or [usual | {"min_object_covered": share, "overlap_thresh": share} for share in coverages]
    fixed = dict(zip(("min_aspect_ratio", "max_aspect_ratio"), shapes or (), strict=False))
    return values.one_of([t.call(_crop, Call("", fields | fixed)) for fields in listed])


@OPTIONS("ssd_random_crop")
def _ssd_crop(t: Translation, operations: Any = ()) -> list[Entry]:
    return _ssd(t, operations, None)


@OPTIONS("ssd_random_crop_fixed_aspect_ratio")
def _ssd_fixed_crop(t: Translation, operations: Any = (), aspect_ratio: Any = 1.0) -> list[Entry]:
    t.remark("Without operations, the API ignores aspect_ratio and takes 1.", not operations and aspect_ratio != 1)
    t.differs("Where the crop is skipped or fails, they still cut the picture to that shape. Here it stays whole.")
    return _ssd(t, operations, (aspect_ratio,) * 2 if operations else (1, 1))


@OPTIONS("ssd_random_crop_pad", "ssd_random_crop_pad_fixed_aspect_ratio")
def _ssd_padded_crop(t: Translation, operations: Any = (), **_: Any) -> list[Entry]:
    return _ssd(t, operations, None, _SSD_COVERAGES[1:]) + _pad(t)


@OPTIONS("random_square_crop_by_scale")
def _square_crop(
    t: Translation, max_border: Any = 128, scale_min: Any = 0.6, scale_max: Any = 1.3, num_scales: Any = 8
) -> list[Entry]:
    t.differs("The square is made at the model's size here, and its centre strays as far as on a photo of 640×480.")
    side, count = t.usual_side, min(num_scales, 64)
    zooms = [round(1 / (scale_min + (scale_max - scale_min) * n / max(count - 1, 1)), 4) for n in range(count)]
    x, y = (reach(round(max(half - max_border, 0) / 640 * sum(zooms) / count, 3)) for half in (320, 240))
    step = {"op": "affine", "scale": {"choice": zooms}, "shift_x": x, "shift_y": y, "height": side, "width": side}
    return [{"op": "resize_longer", "size": side}, step]


@OPTIONS("random_scale_crop_and_pad_to_square")
def _scale_jitter(t: Translation, output_size: Any = 512, scale_min: Any = 0.1, scale_max: Any = 2.0) -> list[Entry]:
    t.differs(_HALF_A_PIXEL)
    size = values.sized(output_size)
    jitter = {"op": "scale_jitter", **size, "scale_range": [scale_min, scale_max], "antialias": False}
    return [jitter, {"op": "random_crop_or_pad", **size}]


# Padding and sizes


def _pad_colour(t: Translation, pad_color: Any) -> Any:
    t.differs(_GREY_FOR_THE_MEAN, not pad_color)
    return t.level(pad_color) if pad_color else 0.45


@OPTIONS("random_pad_image")
def _pad(t: Translation, pad_color: Any = (), **_: Any) -> list[Entry]:
    t.differs("Both sides grow by one factor here, up to twice.")
    return [{"op": "zoom_out", "factor_range": [1, 2], "fill": _pad_colour(t, pad_color)}]


@OPTIONS("random_absolute_pad_image")
def _absolute_pad(
    t: Translation, max_height_padding: Any = 1, max_width_padding: Any = 1, pad_color: Any = ()
) -> list[Entry]:
    t.differs("Each side gets up to half of the padding here, by itself. The mean is the same.")
    down, across = (between(0, most // 2) for most in (max_height_padding, max_width_padding))
    return [values.margins([across, down, across, down]) | {"fill": _pad_colour(t, pad_color)}]


@OPTIONS("random_image_scale")
def _image_scale(t: Translation, min_scale_ratio: Any = 0.5, max_scale_ratio: Any = 2.0) -> list[Entry]:
    t.differs("They align the corners' pixels when they resize.")
    return [{"op": "resize_by", "factor": between(min_scale_ratio, max_scale_ratio)}]


def _grey_if(t: Translation, convert_to_grayscale: Any) -> None:
    t.differs("The picture becomes grey before all steps here.", convert_to_grayscale)
    t.settings |= {"channels": 1} if convert_to_grayscale else {}


@OPTIONS("fixed_shape_resizer")
def _fixed_shape(
    t: Translation,
    height: Any = 300,
    width: Any = 300,
    resize_method: Any = "BILINEAR",
    convert_to_grayscale: Any = False,
) -> list[Entry]:
    _grey_if(t, convert_to_grayscale)
    return [{"op": "resize", "height": height, "width": width, "method": _METHODS[resize_method], "legacy": True}]


@OPTIONS("keep_aspect_ratio_resizer")
def _keep_aspect_ratio(
    t: Translation,
    min_dimension: Any = 600,
    max_dimension: Any = 1024,
    resize_method: Any = "BILINEAR",
    pad_to_max_dimension: Any = False,
    convert_to_grayscale: Any = False,
    per_channel_pad_value: Any = 0,
) -> list[Entry]:
    _grey_if(t, convert_to_grayscale)
    t.differs(_HALF_A_PIXEL)
    entries = [
        {"op": "resize_within", "shorter": min_dimension, "longer": max_dimension, "method": _METHODS[resize_method]}
    ]
    padding = {"op": "pad", **values.sized(max_dimension), "fill": t.level(per_channel_pad_value)}
    return entries + [padding] * bool(pad_to_max_dimension)


@OPTIONS("pad_to_multiple_resizer")
def _pad_to_multiple(t: Translation, multiple: Any = 1, convert_to_grayscale: Any = False) -> list[Entry]:
    _grey_if(t, convert_to_grayscale)
    return [{"op": "pad_if_smaller", "multiple": multiple, "centred": False}]


@OPTIONS("identity_resizer")
def _identity(t: Translation) -> list[Entry]:
    return []
