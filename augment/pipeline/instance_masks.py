"""Moving the masks of objects. Most of each is blank, so only the rectangle around its object is carried along.

The results are those of each move's `ids`, with a fill of 0.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.regions import Region, whole
from augment.ops import warping
from augment.ops.effects import Bend, Cover, Mirror, Move, Resample, Warp, Window
from augment.ops.kernels.resize import nearest_taps
from augment.ops.kernels.warp import BORDERS, nearest_places
from augment.pipeline.routes import Event

_MARGIN = 1
"""Pixels on either side of a warp, for rounding."""


class _Patch(NamedTuple):
    """All of a mask that is not 0."""

    region: Region
    planes: Array
    """One plane, of the region's size."""


def move_masks(masks: Array, events: Sequence[Event]) -> Array:
    """N×H×W, of any dtype."""
    size, patches = (masks.shape[1], masks.shape[2]), _patches_of(masks)
    for event, _ in events:
        if isinstance(event, Cover):
            clear = ~event.hidden()[None]
            patches = {row: _Patch(region, planes * region.of(clear)) for row, (region, planes) in patches.items()}
        elif isinstance(event, Move):
            if isinstance(event, Bend):
                patches = _patches_of(event.ids(_stack(patches, len(masks), size, masks), 0))
            elif isinstance(event, Warp):
                patches = _warped(patches, event, size)
            else:
                patches = {row: _moved(patch, event, size) for row, patch in patches.items()}
            size, patches = event.size, {row: patch for row, patch in patches.items() if not patch.region.is_empty}
    return _stack(patches, len(masks), size, masks)


def _patches_of(masks: Array) -> dict[int, _Patch]:
    """By row. A blank mask has none."""
    patches = {}
    marks = masks if masks.dtype.kind in "bu" else masks != 0  # For bytes, `max` is far quicker than `any`.
    for row, marked in enumerate(marks):
        if rows := _span(marked.max(axis=1)):
            region = Region(rows, _span(marked[rows.start : rows.stop].max(axis=0)))
            patches[row] = _Patch(region, region.of(masks[row : row + 1]))
    return patches


def _span(marked: Array) -> range:
    places = marked.nonzero()[0]
    return range(places[0], places[-1] + 1) if len(places) else range(0)


def _stack(patches: dict[int, _Patch], count: int, size: Size, like: Array) -> Array:
    masks = np.zeros((count, *size), like.dtype)
    for row, (region, planes) in patches.items():
        region.of(masks[row : row + 1])[:] = planes
    return masks


def _moved(patch: _Patch, move: Window | Mirror | Resample, before: Size) -> _Patch:
    region, planes = patch
    if isinstance(move, Mirror):  # It is its own inverse.
        return _Patch(move.source_of(region, before).ascending(), move.ids(planes, 0))
    if isinstance(move, Window):
        region = region.shifted(-move.top, -move.left)
        shown = region.inside(move.size)
        return _Patch(shown, shown.shifted(-region.rows.start, -region.columns.start).of(planes))
    spans = []
    for axis, (span, old, new) in enumerate(zip(region, before, move.size, strict=True), 1):
        taps = nearest_taps(old, new, move.legacy)
        start, stop = taps.searchsorted(np.array((span.start, span.stop), taps.dtype)).tolist()
        planes = planes.take(taps[start:stop] - span.start, axis)
        spans.append(range(start, stop))
    return _Patch(Region(*spans), planes)


def _warped(patches: dict[int, _Patch], warp: Warp, before: Size) -> dict[int, _Patch]:
    reached = {row: shown for row, patch in patches.items() if not (shown := _reach(patch.region, warp)).is_empty}
    if not reached:
        return {}
    corner = max(shown.rows.stop for shown in reached.values()), max(shown.columns.stop for shown in reached.values())
    places = nearest_places(before, corner, warping.coefficients(warp.matrix), BORDERS["constant"])[None]
    # The place -1, for what lies outside, finds a 0 after the last pixel.
    flat = np.zeros(before[0] * before[1] + 1, next(iter(patches.values())).planes.dtype)
    moved, ground = {}, flat[:-1].reshape(1, *before)
    for row, shown in reached.items():
        laid = patches[row].region.of(ground)
        laid[:] = patches[row].planes
        moved[row] = _Patch(shown, flat.take(shown.of(places)))
        laid[:] = 0
    return moved


def _reach(region: Region, warp: Warp) -> Region:
    """All of the result that may show a part of this region."""
    m = warp.matrix
    if m[6] or m[7] or not m[8]:
        return whole(warp.size)
    ys, xs = ((span.start - _MARGIN, span.stop + _MARGIN) for span in region)
    moved = [[(a * x + b * y + c) / m[8] for y in ys for x in xs] for a, b, c in (m[3:6], m[:3])]
    rows, columns = (range(math.floor(min(ends)) - _MARGIN, math.ceil(max(ends)) + _MARGIN) for ends in moved)
    return Region(rows, columns).inside(warp.size)
