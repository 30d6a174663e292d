"""Ops that set the range of the values."""

import math
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.errors import AugscopeError
from augment.ops.color import per_pixel
from augment.ops.declaration import Canvas, Entry, Family, op, tensorflow_form
from augment.ops.effects import Recolor
from augment.ops.kernels import color as color_kernels
from augment.ops.parameters import Number, Vector
from augment.ops.tensorflow.tensors import Tensor

if TYPE_CHECKING:
    import tensorflow as tf


def _low_is_below_high(values: dict[str, Any]) -> None:
    if values["low"] > values["high"]:
        raise AugscopeError('"low" is above "high". Exchange them.')


@op(Family.VALUES, aliases=("clip_by_value", "clamp"), clips_to=("low", "high"), check=_low_is_below_high)
def clip(
    low: Annotated[float, Number("Lower values become this.", (-1, 1), neutral=0, drawn=False, amount=False)] = 0,
    high: Annotated[float, Number("Higher values become this.", (0, 2), neutral=1, drawn=False, amount=False)] = 1,
) -> Recolor:
    """Cut values to a range. Do it once, after the colour steps."""
    return per_pixel(color_kernels.clip, low, high)


@tensorflow_form(clip)
def tf_clip(image: Tensor, low: Tensor, high: Tensor) -> Tensor:
    return tf.clip_by_value(image, low, high)


@op(Family.VALUES, aliases=("per_image_standardization", "standardization", "whitening"), rescales=True)
def standardize() -> Recolor:
    """Shift and scale this picture to mean 0 and variance 1."""

    def paint(planes: Array) -> None:
        # Rows are summed in float32, which is quick, and the rows' sums in float64, which is exact enough.
        planes -= np.float32(planes.sum(axis=2).sum(dtype=np.float64) / planes.size)
        deviation = math.sqrt(np.einsum("chw,chw->ch", planes, planes).sum(dtype=np.float64) / planes.size)
        planes /= np.float32(max(deviation, planes.size**-0.5))

    return Recolor(paint)


@tensorflow_form(standardize)
def tf_standardize(image: Tensor) -> Tensor:
    return tf.image.per_image_standardization(image)


def _for_channels(size: Size, channels: int) -> Entry:
    """ImageNet's numbers, with which a new step starts, are for three channels."""
    return {} if channels == 3 else {"mean": 0.5, "std": 0.25}


@op(Family.VALUES, aliases=("Normalization",), rescales=True, suit=_for_channels)
def normalize(
    canvas: Canvas,
    mean: Annotated[tuple[float, ...], Vector("Subtracted from each channel.", (0, 1), [0.485, 0.456, 0.406])] = (0,),
    std: Annotated[
        tuple[float, ...],
        Vector("Each channel is divided by this.", (0.01, 1), [0.229, 0.224, 0.225], None, (1e-6, 1e6)),
    ] = (1,),
) -> Recolor:
    """Subtract a fixed mean and divide by a fixed deviation, channel by channel."""
    for name, vector in (("mean", mean), ("std", std)):
        if len(vector) not in (1, canvas.channels):
            raise AugscopeError(
                f'"{name}" has {len(vector)} numbers for a picture with {canvas.channels} channels. '
                'Give one number, or set "channels" in the pipeline.'
            )
    means, deviations = (vector * (canvas.channels // len(vector)) for vector in (mean, std))
    return per_pixel(color_kernels.normalize, *means, *deviations)


@tensorflow_form(normalize)
def tf_normalize(image: Tensor, mean: Tensor, std: Tensor) -> Tensor:
    return (image - mean) / std
