"""Ops that set the range of the values."""

import math
from typing import Annotated, Any

import numpy as np

from augment.core.arrays import Array
from augment.core.errors import AugscopeError
from augment.ops import color_kernels
from augment.ops.color import per_pixel
from augment.ops.declaration import Family, Frame, op
from augment.ops.effects import Recolor
from augment.ops.parameters import Number, Vector


def _low_is_below_high(values: dict[str, Any]) -> None:
    if values["low"] > values["high"]:
        raise AugscopeError('"low" is above "high". Exchange them.')


@op(Family.VALUES, tf="tf.clip_by_value({image}, {low}, {high})", check=_low_is_below_high)
def clip(
    low: Annotated[float, Number("Lower values become this.", (-1, 1), neutral=0, drawn=False)] = 0,
    high: Annotated[float, Number("Higher values become this.", (0, 2), neutral=1, drawn=False)] = 1,
) -> Recolor:
    """Cut values to a range. Do it once, after the colour steps."""
    return per_pixel(color_kernels.clip, low, high)


@op(Family.VALUES, tf="tf.image.per_image_standardization({image})")
def standardize() -> Recolor:
    """Shift and scale this picture to mean 0 and variance 1."""

    def paint(planes: Array) -> None:
        # Rows are summed in float32, which is quick, and the rows' sums in float64, which is exact enough.
        planes -= np.float32(planes.sum(axis=2).sum(dtype=np.float64) / planes.size)
        deviation = math.sqrt(np.einsum("chw,chw->ch", planes, planes).sum(dtype=np.float64) / planes.size)
        planes /= np.float32(max(deviation, planes.size**-0.5))

    return Recolor(paint)


@op(Family.VALUES, tf="({image} - {mean}) / {std}")
def normalize(
    frame: Frame,
    mean: Annotated[tuple[float, ...], Vector("Subtracted from each channel.", (0, 1), [0.485, 0.456, 0.406])] = (0,),
    std: Annotated[
        tuple[float, ...],
        Vector("Each channel is divided by this.", (0.01, 1), [0.229, 0.224, 0.225], None, (1e-6, 1e6)),
    ] = (1,),
) -> Recolor:
    """Subtract a fixed mean and divide by a fixed deviation, channel by channel."""
    for name, vector in (("mean", mean), ("std", std)):
        if len(vector) not in (1, frame.channels):
            raise AugscopeError(
                f'"{name}" has {len(vector)} numbers for a picture with {frame.channels} channels. '
                'Give one number, or set "channels" in the pipeline.'
            )

    def paint(planes: Array) -> None:
        planes -= np.array(mean, np.float32)[:, None, None]
        planes /= np.array(std, np.float32)[:, None, None]

    return Recolor(paint)
