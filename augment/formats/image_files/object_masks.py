"""Drawing one object's mask, from its polygons or its run lengths."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from augment.core import limits
from augment.core.arrays import Array, Size
from augment.core.errors import RecordError

_BYTES_PER_OUTLINE_PIXEL = 100
"""pycocotools walks an outline in fifths of a pixel, and keeps five numbers for each."""
_MOST_CHARACTERS = 12
"""Of one run, which then fits 64 bits."""


def fill_polygons(polygons: Sequence[Array], size: Size) -> Array:
    """As pycocotools does, by which trainers and evaluation fill them. The vertices are y and x, in pixels."""
    return fill_columns(_unpack_runs(_runs_inside(polygons, size)["counts"].decode()), size)


def filled_area(polygons: Sequence[Array], size: Size) -> int:
    """The number of pixels that `fill_polygons` would set."""
    from pycocotools import mask

    return int(mask.area(_runs_inside(polygons, size)))


def _runs_inside(polygons: Sequence[Array], size: Size) -> Any:
    from pycocotools import mask

    far = 4 * max(size)
    outlines = [np.where(np.isnan(points), 0, points).clip(-far, far) for points in polygons]
    length = sum(np.abs(points[1:] - points[:-1]).sum() for points in outlines)
    limits.RECORD_BYTES.check(int(length) * _BYTES_PER_OUTLINE_PIXEL, "filling one object's outline")
    return mask.merge(mask.frPyObjects([points[:, ::-1].ravel().tolist() for points in outlines], *size))


def checked_runs(runs: str | Sequence[int], size: Size) -> list[int]:
    """pycocotools writes past its memory where runs do not add up, so they are not left to it."""
    try:
        counts = _unpack_runs(runs).tolist() if isinstance(runs, str) else list(map(int, runs))
        if sum(counts) == size[0] * size[1] and min(counts) >= 0:
            return counts
    except (TypeError, ValueError, OverflowError):
        pass
    raise RecordError("the runs of a mask do not add up to its size.", "bad_annotation")


def fill_runs(counts: Sequence[int] | Array, size: Size) -> Array:
    """Row by row. The first run is background."""
    return np.repeat((np.arange(len(counts)) % 2).astype(np.uint8), counts).reshape(size)


def fill_columns(counts: Sequence[int] | Array, size: Size) -> Array:
    """Column by column, as COCO counts. Only those that the object reaches are drawn, since turning them is slow."""
    height, mask = size[0], np.zeros(size, np.uint8)
    if len(runs := np.array(counts[: len(counts) // 2 * 2], np.int64)):
        first, runs[0] = divmod(runs[0], height)
        columns = fill_runs(np.append(runs, -runs.sum() % height), (-1, height))
        mask[:, first : first + len(columns)] = columns.T
    return mask


def _unpack_runs(text: str) -> Array:
    """Five bits a character, low first, with a sixth for "more". From the fourth on, runs are differences."""
    bits = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64) - 48
    edges = np.concatenate([[0], np.flatnonzero(bits & 32 == 0) + 1])
    starts, lengths, end = edges[:-1], np.diff(edges), edges[-1]
    if max(lengths.max(initial=0), len(bits) - end) > _MOST_CHARACTERS:
        raise ValueError
    counts = np.add.reduceat((bits[:end] & 31) << 5 * (np.arange(end) - np.repeat(starts, lengths)), starts)
    counts -= (bits[edges[1:] - 1] >> 4 & 1) << 5 * lengths
    counts[1::2], counts[2::2] = counts[1::2].cumsum(), counts[2::2].cumsum()
    return counts
