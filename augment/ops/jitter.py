"""Colour as torchvision and OpenCV mean it. Unlike TensorFlow's ops, these keep all values in 0..1."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

from augment.core.random import Seed, shuffled_places
from augment.ops.declaration import Canvas, Family, op, tensorflow_form
from augment.ops.effects import Formula, Recolor
from augment.ops.kernels import color as kernels
from augment.ops.kernels.color import GREY, ONE_LEVEL
from augment.ops.parameters import Number
from augment.ops.tensorflow.tensors import Tensor, random_places, to_double

if TYPE_CHECKING:
    import tensorflow as tf

_TO_UNIT = Formula(kernels.clip, (0, 1))


def _gain_and_offset(gain: float, offset: float) -> tuple[Formula, Formula]:
    return Formula(kernels.multiply_and_add, (gain, offset)), _TO_UNIT


def _factor(help: str, reach: float = 0.4, is_reach_elsewhere: bool = True) -> Number:
    start = [round(1 - reach, 2), round(1 + reach, 2)]
    return Number(help, (0, 2), start, 1, (0, 100), is_reach_elsewhere=is_reach_elsewhere)


def _turn(reach: float) -> Number:
    return Number("Share of a full turn.", (-0.5, 0.5), [-reach, reach], 0, (-0.5, 0.5), is_reach_elsewhere=True)


@op(Family.COLOR, aliases=("RandomBrightness multiplied", "exposure", "gain", "Multiply"))
def multiply_brightness(
    factor: Annotated[float, _factor("0 is black, 1 changes nothing.", is_reach_elsewhere=False)],
) -> Recolor:
    """Multiply every value, and cut the result to 0..1."""
    return Recolor(_gain_and_offset(factor, 0))


@tensorflow_form(multiply_brightness)
def tf_multiply_brightness(image: Tensor, factor: Tensor) -> Tensor:
    return tf.clip_by_value(image * factor, 0.0, 1.0)


@op(Family.COLOR, aliases=("RandomPhotometricDistort",))
def color_jitter(
    canvas: Canvas,
    seed: Seed,
    brightness: Annotated[float, _factor("Multiplies every value.")] = 1,
    contrast: Annotated[float, _factor("0 is the picture's mean grey.")] = 1,
    saturation: Annotated[float, _factor("0 is grey.")] = 1,
    hue: Annotated[float, _turn(0.1)] = 0,
) -> Recolor:
    """Torchvision's jitter: brightness, contrast, saturation and hue, in a random order."""
    canvas.require_channels(1, 3)
    formulas, has_colours = [_TO_UNIT], canvas.channels == 3
    for part in shuffled_places(seed, 4).tolist():
        if part == 0 and brightness != 1:
            formulas += _gain_and_offset(brightness, 0)
        elif part == 1 and contrast != 1:
            formulas.append(Formula(kernels.blend_with_mean_grey, (contrast,), takes_means=True))
        elif part == 2 and saturation != 1 and has_colours:
            formulas.append(Formula(kernels.blend_with_grey, (saturation,)))
        elif part == 3 and hue != 0 and has_colours:
            formulas.append(Formula(kernels.hue, (hue,)))
    return Recolor(tuple(formulas))


@tensorflow_form(color_jitter)
def tf_color_jitter(
    image: Tensor,
    seed: Tensor,
    brightness: Tensor = 1.0,
    contrast: Tensor = 1.0,
    saturation: Tensor = 1.0,
    hue: Tensor = 0.0,
) -> Tensor:
    def grey(image: Tensor) -> Tensor:
        return tf.where(tf.shape(image)[2] == 3, tf.reduce_sum(image * GREY, 2, keepdims=True), image[..., :1])

    def blend(image: Tensor, factor: Tensor, other: Tensor) -> Tensor:
        return tf.clip_by_value(image * factor + other * (1 - factor), 0.0, 1.0)

    def turned(image: Tensor) -> Tensor:
        return tf.image.adjust_hue(image * tf.ones(3), hue)[..., : tf.shape(image)[2]]

    parts: list[tuple[Tensor, float, Callable[[Tensor], Tensor]]] = [
        (brightness, 1, lambda image: blend(image, brightness, 0.0)),
        (
            contrast,
            1,
            lambda image: blend(image, contrast, tf.cast(tf.reduce_mean(to_double(grey(image))), tf.float32)),
        ),
        (saturation, 1, lambda image: blend(image, saturation, grey(image))),
        (hue, 0, turned),
    ]
    used = {place: part for place, (value, idle, part) in enumerate(parts) if tf.is_tensor(value) or value != idle}
    result, order = tf.clip_by_value(image, 0.0, 1.0), random_places(seed, 4)
    order = order[tf.reduce_any(order[:, None] == tf.constant(list(used), tf.int32), 1)]
    for turn in range(len(used)):
        choices = [lambda part=part, image=result: part(image) for part in used.values()]
        result = tf.switch_case(tf.searchsorted(list(used), order[turn : turn + 1])[0], choices)
    return tf.ensure_shape(result, image.shape)


@op(Family.COLOR, aliases=("RandomHSV", "augment_hsv"))
def hsv_gains(
    canvas: Canvas,
    hue: Annotated[float, _turn(0.015)] = 0,
    saturation: Annotated[float, _factor("Multiplies the S of HSV.", 0.7)] = 1,
    value: Annotated[float, _factor("Multiplies the V of HSV.")] = 1,
) -> Recolor:
    """Turn the hue, and multiply saturation and value, as YOLO does. A colour that gets too bright keeps its hue."""
    canvas.require_channels(3)
    return Recolor((Formula(kernels.hsv_gains, (hue, saturation, value)),))


@tensorflow_form(hsv_gains)
def tf_hsv_gains(image: Tensor, hue: Tensor = 0.0, saturation: Tensor = 1.0, value: Tensor = 1.0) -> Tensor:
    image = tf.image.adjust_hue(tf.clip_by_value(image, 0.0, 1.0), hue)
    high, low = tf.reduce_max(image, 2, keepdims=True), tf.reduce_min(image, 2, keepdims=True)
    spread = tf.minimum(saturation, high / tf.maximum(high - low, 1e-20))
    return (high - (high - image) * spread) * tf.minimum(value, 1 / tf.maximum(high, 1e-20))


def _added(help: str, reach: float) -> Number:
    return Number(help, (-1, 1), [-reach, reach], 0, (-1, 1), is_reach_elsewhere=True)


@op(Family.COLOR, aliases=("HueSaturationValue",))
def hsv_shift(
    canvas: Canvas,
    hue: Annotated[float, _turn(0.1)] = 0,
    saturation: Annotated[float, _added("Added to the S of HSV. Grey stays grey.", 0.12)] = 0,
    value: Annotated[float, _added("Added to the V of HSV.", 0.08)] = 0,
) -> Recolor:
    """Turn the hue, and add to saturation and value, as Albumentations does."""
    canvas.require_channels(1, 3)
    if canvas.channels == 1:
        return Recolor((_TO_UNIT, *_gain_and_offset(1, value)))
    shifts = Formula(kernels.shift_saturation_and_value, (saturation, value))
    return Recolor((_TO_UNIT, shifts, Formula(kernels.hue, (hue,))))


@tensorflow_form(hsv_shift)
def tf_hsv_shift(image: Tensor, hue: Tensor = 0.0, saturation: Tensor = 0.0, value: Tensor = 0.0) -> Tensor:
    image = tf.clip_by_value(image, 0.0, 1.0)
    high = tf.reduce_max(image, 2, keepdims=True)
    spread = high - tf.reduce_min(image, 2, keepdims=True)
    wanted = tf.clip_by_value(spread / tf.maximum(high, ONE_LEVEL) + saturation, 0.0, 1.0)
    shifted = (1 - (high - image) / tf.maximum(spread, ONE_LEVEL) * wanted) * tf.clip_by_value(high + value, 0.0, 1.0)
    return tf.ensure_shape(tf.image.adjust_hue(shifted * tf.ones(3), hue)[..., : tf.shape(image)[2]], image.shape)


@op(Family.COLOR, aliases=("RandomBrightnessContrast", "convertScaleAbs"))
def gain_and_offset(
    gain: Annotated[float, _factor("Multiplies every value. Albumentations calls it contrast.", 0.2)] = 1,
    offset: Annotated[float, _added("Added after that. Albumentations calls it brightness.", 0.2)] = 0,
) -> Recolor:
    """Multiply every value, add to it, and cut the result to 0..1."""
    return Recolor(_gain_and_offset(gain, offset))


@tensorflow_form(gain_and_offset)
def tf_gain_and_offset(image: Tensor, gain: Tensor = 1.0, offset: Tensor = 0.0) -> Tensor:
    return tf.clip_by_value(image * gain + offset, 0.0, 1.0)
