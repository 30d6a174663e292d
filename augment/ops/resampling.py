"""TensorFlow's resize methods. Each gives every result pixel a few source pixels (taps) and weights."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.pixels import as_float, is_packed, packed_rows
from augment.core.regions import as_slice
from augment.ops.kernels import resize as kernels
from augment.ops.kernels import resize_rgb as rgb_kernels

LEGACY_METHODS = ("bilinear", "nearest", "bicubic", "area")
METHODS = (*LEGACY_METHODS, "lanczos3", "lanczos5", "gaussian", "mitchellcubic")
_LONGEST_KEPT = 1024
"""Pixels. The taps of longer sides take much memory, and little of the time."""
_NO_FILL = np.zeros(3, np.float32)


class Taps(NamedTuple):
    """For each pixel along one axis of the result."""

    sources: Array
    """N×K numbers of source pixels, rising. K is even."""
    weights: Array
    """N×K. For two taps it may be N×1, the fraction of the way from the first to the second, or N×0, for the first."""

    def sources_of(self, wanted: range) -> range:
        return range(self.sources[min(wanted[0], wanted[-1]), 0], self.sources[max(wanted[0], wanted[-1]), -1] + 1)

    def part(self, wanted: range, source: range) -> "Taps":
        """For these pixels of the result, from this part of the source."""
        if wanted == range(len(self.sources)) and not source.start:
            return self
        chosen = as_slice(wanted)
        return Taps(self.sources[chosen] - np.uint32(source.start), np.ascontiguousarray(self.weights[chosen]))


def resize(planes: Array, size: Size, method: str, antialias: bool = False, legacy: bool = False) -> Array:
    rows, columns = (
        taps_for(old, new, method, antialias, legacy) for old, new in zip(planes.shape[1:], size, strict=True)
    )
    return resampled(planes, rows, columns, shrinks=size[0] < planes.shape[1])


def resampled(planes: Array, rows: Taps, columns: Taps, shrinks: bool) -> Array:
    """The pass along the rows is the slower, so it comes second if the result has fewer of them: if it `shrinks`."""
    if planes.dtype != np.uint8 or len(planes) != 3:
        if not rows.weights.size:
            return _picked(planes, rows.sources[:, 0].copy(), columns.sources[:, 0].copy())
        return _in_two_passes(planes, rows, columns, shrinks)
    if planes.strides[2] < 0:  # A flip came first.
        planes, columns = planes[..., ::-1], Taps(np.uint32(planes.shape[2] - 1) - columns.sources, columns.weights)
    out = np.empty((3, len(rows.sources), len(columns.sources)), np.float32)
    if shrinks:
        rgb_kernels.down_first(packed_rows(planes), *rows, *columns, out)
    else:
        across_first(planes, rows, columns, out, _NO_FILL)
    return out


def across_first(planes: Array, rows: Taps, columns: Taps, out: Array, fill: Array) -> None:
    """For three channels. A tap just past the last row or column takes the fill."""
    if is_packed(planes):
        rgb_kernels.bytes_across_first(packed_rows(planes), *rows, *columns, fill, out)
    else:
        rgb_kernels.planes_across_first(as_float(planes), *rows, *columns, fill, out)


def _in_two_passes(planes: Array, rows: Taps, columns: Taps, shrinks: bool) -> Array:
    """For any number of channels."""
    channels, height, width = planes.shape
    size = len(rows.sources), len(columns.sources)
    if rows.sources.size < height:  # A big photo: convert only the rows that are read.
        planes = planes.transpose(1, 2, 0)[rows.sources.ravel()].transpose(2, 0, 1)
        rows = Taps(np.arange(rows.sources.size, dtype=np.uint32).reshape(rows.sources.shape), rows.weights)
    planes, blends = as_float(planes), rows.weights.shape[1] == 1
    down, across = (
        (kernels.blend_rows, kernels.blend_columns) if blends else (kernels.weigh_rows, kernels.weigh_columns)
    )
    if shrinks:
        return across(down(planes, *rows).reshape(-1, width), *columns).reshape(channels, *size)
    return down(across(planes.reshape(-1, width), *columns).reshape(channels, -1, size[1]), *rows)


def _picked(planes: Array, rows: Array, columns: Array) -> Array:
    if planes[0].size > 2 * len(rows) * len(columns):  # Likewise, only the pixels.
        return as_float(planes[:, rows].take(columns, axis=2))
    return kernels.pick(as_float(planes), rows, columns)


def nearest(planes: Array, size: Size, legacy: bool = False) -> Array:
    """Any dtype, which it keeps."""
    rows, columns = (kernels.nearest_taps(old, new, legacy) for old, new in zip(planes.shape[1:], size, strict=True))
    return planes.take(rows, axis=1).take(columns, axis=2)


def taps_for(old: int, new: int, method: str, antialias: bool, legacy: bool) -> Taps:
    """They may be shared, and must not be changed."""
    return (_taps if max(old, new) > _LONGEST_KEPT else _kept_taps)(old, new, method, antialias, legacy)


def _taps(old: int, new: int, method: str, antialias: bool, legacy: bool) -> Taps:
    if method == "nearest":
        return Taps(kernels.nearest_taps(old, new, legacy).repeat(2).reshape(new, 2), np.empty((new, 0), np.float32))
    if method == "area":
        return Taps(*kernels.area_taps(old, new))
    if method in LEGACY_METHODS and not antialias:
        return Taps(*(kernels.linear_taps if method == "bilinear" else kernels.cubic_taps)(old, new, legacy))
    return _filter_taps(old, new, method, antialias)


_kept_taps = lru_cache(maxsize=1024)(_taps)


def _filter_taps(old: int, new: int, method: str, antialias: bool) -> Taps:
    radius, curve = _FILTERS[method]
    step = np.float32(1) / (np.float32(new) / np.float32(old))
    stretch = max(step, np.float32(1)) if antialias else np.float32(1)
    centres = (np.arange(new, dtype=np.float32)[:, None] + 0.5) * step
    first = np.maximum(np.ceil(centres - radius * stretch - 0.5), 0)
    last = np.minimum(np.floor(centres + radius * stretch - 0.5), old - 1)
    taps = first + np.arange(int((last - first).max()) // 2 * 2 + 2, dtype=np.float32)
    distances = np.abs((taps + 0.5 - centres) * (np.float32(1) / stretch))
    weights = np.where((taps <= last) & (distances < radius), curve(distances), np.float32(0))
    weights *= np.float32(1) / weights.sum(axis=1, keepdims=True)
    return Taps(np.minimum(taps, old - 1).astype(np.uint32), weights.astype(np.float32))


def _lanczos(radius: int, x: Array) -> Array:
    angle = np.float32(math.pi) * np.maximum(x, np.float32(1e-3))
    return np.where(x <= 1e-3, np.float32(1), radius * np.sin(angle) * np.sin(angle / radius) / (angle * angle))


def _keys(x: Array) -> Array:
    return np.where(x >= 1, ((-0.5 * x + 2.5) * x - 4) * x + 2, (1.5 * x - 2.5) * x * x + 1)


def _mitchell(x: Array) -> Array:
    return np.where(x >= 1, ((-7 / 18 * x + 2) * x - 10 / 3) * x + 16 / 9, (7 / 6 * x - 2) * x * x + 8 / 9)


_FILTERS: dict[str, tuple[float, Callable[[Array], Array]]] = {
    "bilinear": (1, lambda x: 1 - x),
    "bicubic": (2, _keys),
    "lanczos3": (3, partial(_lanczos, 3)),
    "lanczos5": (5, partial(_lanczos, 5)),
    "gaussian": (1.5, lambda x: np.exp(-2 * x * x)),
    "mitchellcubic": (2, _mitchell),
}
