"""Drawing one object's mask, from its polygons or its run lengths."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from augment.core import limits
from augment.core.arrays import Array, Size
from augment.core.errors import RecordError

_BYTES_PER_OUTLINE_PIXEL = 100
"""pycocotools walks an outline in fifths of a pixel, and keeps five numbers for each."""


def fill_polygons(polygons: Sequence[Array], size: Size) -> Array:
    """As pycocotools does, by which trainers and evaluation fill them. The vertices are y and x, in pixels."""
    from pycocotools import mask

    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # It predates NumPy 2.
        return np.asarray(mask.decode(_runs_inside(polygons, size)))


def filled_area(polygons: Sequence[Array], size: Size) -> int:
    """The number of pixels that `fill_polygons` would set."""
    from pycocotools import mask

    return int(mask.area(_runs_inside(polygons, size)))


def _runs_inside(polygons: Sequence[Array], size: Size) -> Any:
    from pycocotools import mask

    far = 4 * max(size)
    outlines = [np.clip(np.nan_to_num(points), -far, far) for points in polygons]
    length = sum(np.abs(np.diff(points, axis=0)).sum() for points in outlines)
    limits.RECORD_BYTES.check(int(length) * _BYTES_PER_OUTLINE_PIXEL, "filling one object's outline")
    return mask.merge(mask.frPyObjects([points[:, ::-1].ravel().tolist() for points in outlines], *size))


def checked_runs(runs: str | Sequence[int], size: Size) -> list[int]:
    """pycocotools writes past its memory where runs do not add up, so they are not left to it."""
    try:
        counts = _unpack_runs(runs) if isinstance(runs, str) else list(map(int, runs))
        if sum(counts) == size[0] * size[1] and min(counts) >= 0:
            return counts
    except (TypeError, ValueError, OverflowError):
        pass
    raise RecordError("the runs of a mask do not add up to its size.", "bad_annotation")


def fill_runs(counts: Sequence[int], size: Size) -> Array:
    """Row by row. The first run is background."""
    return np.repeat((np.arange(len(counts)) % 2).astype(np.uint8), counts).reshape(size)


def _unpack_runs(text: str) -> list[int]:
    """Five bits a character, low first, with a sixth for "more". From the fourth on, runs are differences."""
    counts: list[int] = []
    value = shift = 0
    for character in text:
        bits = ord(character) - 48
        value, shift = value | (bits & 31) << shift, shift + 5
        if shift > 64:
            raise ValueError
        if not bits & 32:
            value -= 1 << shift if bits & 16 else 0
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return counts
