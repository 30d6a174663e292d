"""Carrying out a projective transform, by the quickest kernel that gives TensorFlow's values."""

import math
from functools import lru_cache

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.geometry import Matrix, affine, backwards, product
from augment.core.pixels import as_float, is_packed, packed_rows
from augment.core.regions import Region, whole
from augment.ops import resampling
from augment.ops.kernels import warp as kernels

_TO_CENTRES, _FROM_CENTRES = affine(x=-0.5, y=-0.5), affine(x=0.5, y=0.5)
_MARGIN = 2
"""Pixels, for the neighbour that is blended in, and for rounding."""


@lru_cache(maxsize=64)
def coefficients(matrix: Matrix) -> Array:
    """TensorFlow maps from the result back to the source, between the centres of pixels."""
    inverse = np.array(product(_TO_CENTRES, backwards(matrix), _FROM_CENTRES))
    return np.asarray(inverse[:8] / inverse[8], np.float32)


def source_of(matrix: Matrix, region: Region, before: Size) -> Region:
    """What a region of the result is taken from, if the border is constant."""
    t, xs, ys = coefficients(matrix).tolist(), [], []
    for y in region.rows[0], region.rows[-1]:
        for x in region.columns[0], region.columns[-1]:
            if not (depth := t[6] * x + t[7] * y + 1) > 0:  # The horizon is in the picture.
                return whole(before)
            xs.append((t[0] * x + t[1] * y + t[2]) / depth)
            ys.append((t[3] * x + t[4] * y + t[5]) / depth)
    if not math.isfinite(sum(xs) + sum(ys)):
        return whole(before)
    rows, columns = (range(math.floor(min(v)) - _MARGIN, math.ceil(max(v)) + _MARGIN + 1) for v in (ys, xs))
    return Region(rows, columns).inside(before)


def bilinear(planes: Array, source: Region, matrix: Matrix, region: Region, border: str, fill: Array) -> Array:
    """This region of the result, from planes that hold `source`."""
    t, origin = coefficients(matrix), (source.rows.start, source.columns.start)
    rows, columns = (np.arange(axis.start, axis.stop, axis.step, dtype=np.float32) for axis in region)
    out = np.empty((len(planes), *region.size), np.float32)
    if len(planes) == 3 and border == "constant" and not (t[1] or t[3] or t[6] or t[7]):
        _separable(planes, t[4] * rows + t[5] - origin[0], t[0] * columns + t[2] - origin[1], fill, out)
    else:
        pixels = _as_one_block(planes) if is_packed(planes) else as_float(planes)
        kernels.bilinear(pixels, origin, t, rows, columns, kernels.BORDERS[border], fill, out)
    return out


def _as_one_block(planes: Array) -> Array:
    """Always read-only, so that the kernel is compiled only once."""
    pixels = np.ascontiguousarray(packed_rows(planes))
    pixels.flags.writeable = False
    return pixels


def _separable(planes: Array, ys: Array, xs: Array, fill: Array, out: Array) -> None:
    """Where nothing rotates, all rows take the same columns, and a warp is a resize."""
    (rows, row_taps), (columns, column_taps) = _taps(ys, planes.shape[1]), _taps(xs, planes.shape[2])
    inside = out[:, rows, columns]
    if inside.size:
        resampling.across_first(planes, row_taps, column_taps, inside, fill)
    if inside.size < out.size:
        beside, colour = out[:, rows], fill[:, None, None]
        out[:, : rows.start] = out[:, rows.stop :] = colour
        beside[..., : columns.start] = beside[..., columns.stop :] = colour


def _taps(places: Array, count: int) -> tuple[slice, resampling.Taps]:
    """Which of the places reach the source, and their taps. One that lies just outside it gets the tap `count`."""
    first, taps, weights = kernels.axis_taps(places, count)
    return slice(first, first + len(taps)), resampling.Taps(taps, weights)


def nearest(planes: Array, matrix: Matrix, size: Size, border: str, fill: float | Array) -> Array:
    """Any dtype, which it keeps."""
    before = planes.shape[1], planes.shape[2]
    return picked(planes, kernels.nearest_places(before, size, coefficients(matrix), kernels.BORDERS[border]), fill)


def picked(planes: Array, places: Array, fill: float | Array) -> Array:
    """`places` are those of pixels in a flattened plane, or -1 for the fill."""
    count = planes.shape[1] * planes.shape[2]
    with_fill = np.empty((len(planes), count + 1), planes.dtype)
    with_fill[:, :count], with_fill[:, count:] = planes.reshape(len(planes), count), fill
    return with_fill.take(places, axis=1)
