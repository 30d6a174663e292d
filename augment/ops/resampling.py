"""TensorFlow's resize methods. Each gives every result pixel a few source pixels (taps) and weights."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.pixels import as_float
from augment.ops.kernels import resize as kernels

LEGACY_METHODS = ("bilinear", "nearest", "bicubic", "area")
METHODS = (*LEGACY_METHODS, "lanczos3", "lanczos5", "gaussian", "mitchellcubic")
Taps = tuple[Array, Array]


def resize(planes: Array, size: Size, method: str, antialias: bool = False, legacy: bool = False) -> Array:
    channels, height, width = planes.shape
    if method == "nearest":
        if height * width > 2 * size[0] * size[1]:  # A big photo: convert only the pixels that are read.
            return as_float(nearest(planes, size, legacy))
        return kernels.pick(
            as_float(planes),
            kernels.nearest_taps(height, size[0], legacy),
            kernels.nearest_taps(width, size[1], legacy),
        )
    rows, columns = (
        _taps(height, size[0], method, antialias, legacy),
        _taps(width, size[1], method, antialias, legacy),
    )
    if rows[0].size < height:  # Likewise, only the rows.
        planes = planes.transpose(1, 2, 0)[rows[0].ravel()].transpose(2, 0, 1)
        rows = np.arange(rows[0].size, dtype=np.uint32).reshape(rows[0].shape), rows[1]
    planes = as_float(planes)
    plain = method == "bilinear" and not antialias
    down, across = (kernels.blend_rows, kernels.blend_columns) if plain else (kernels.weigh_rows, kernels.weigh_columns)
    # The pass along the rows cannot use vector instructions, so it goes where there are fewer of them.
    if size[0] < planes.shape[1]:
        return across(down(planes, *rows).reshape(-1, width), *columns).reshape(channels, *size)
    return down(across(planes.reshape(-1, width), *columns).reshape(channels, -1, size[1]), *rows)


def nearest(planes: Array, size: Size, legacy: bool = False) -> Array:
    """Any dtype, which it keeps."""
    rows, columns = (kernels.nearest_taps(old, new, legacy) for old, new in zip(planes.shape[1:], size, strict=True))
    return planes.transpose(1, 2, 0)[rows].take(columns, axis=1).transpose(2, 0, 1)


def _taps(old: int, new: int, method: str, antialias: bool, legacy: bool) -> Taps:
    if method == "area":
        return kernels.area_taps(old, new)
    if method in LEGACY_METHODS and not antialias:
        return (kernels.linear_taps if method == "bilinear" else kernels.cubic_taps)(old, new, legacy)
    return _filter_taps(old, new, *_FILTERS[method], antialias)


def _filter_taps(old: int, new: int, radius: float, curve: Callable[[Array], Array], antialias: bool) -> Taps:
    step = np.float32(1) / (np.float32(new) / np.float32(old))
    stretch = max(step, np.float32(1)) if antialias else np.float32(1)
    centres = (np.arange(new, dtype=np.float32)[:, None] + 0.5) * step
    first = np.maximum(np.ceil(centres - radius * stretch - 0.5), 0)
    last = np.minimum(np.floor(centres + radius * stretch - 0.5), old - 1)
    taps = first + np.arange(int((last - first).max()) // 2 * 2 + 2, dtype=np.float32)
    distances = np.abs((taps + 0.5 - centres) * (np.float32(1) / stretch))
    weights = np.where((taps <= last) & (distances < radius), curve(distances), np.float32(0))
    weights *= np.float32(1) / weights.sum(axis=1, keepdims=True)
    return np.minimum(taps, old - 1).astype(np.uint32), weights.astype(np.float32)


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
