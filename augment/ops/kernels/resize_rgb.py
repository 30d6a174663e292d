"""Resampling three channels a row at a time, with no picture between the two passes.

The arithmetic is that of the passes in `resize.py`, and the taps and weights are those of `resampling.Taps`.
"""

import numpy as np
from numpy import float32 as f32

from augment.core.arrays import Array
from augment.core.intrinsics import LANES, as_contiguous, gather_rgb, load_vector, store_vector
from augment.core.kernel import ANY_PLANES, FLOATS, FLOATS_2D, PACKED_ROWS, TAPS, inner, kernel, kernel_for

_UNIT = f32(1 / 255)


@kernel
def _by_tap(taps: Array, weights: Array) -> tuple[Array, Array]:
    """Where in a line the taps are, and their weights: a row for each tap, padded to whole vectors."""
    width = (len(taps) + LANES - 1) // LANES * LANES
    starts, shares = np.empty((taps.shape[1], width), np.intp), np.empty((weights.shape[1], width), f32)
    for x in range(width):
        own = min(x, len(taps) - 1)
        for k in range(taps.shape[1]):
            starts[k, x] = 3 * taps[own, k]
        for k in range(weights.shape[1]):
            shares[k, x] = weights[own, k]
    return starts, shares


@inner
def _across(line: Array, starts: Array, shares: Array, out: Array) -> None:
    """From a line of RGB floats to three rows. All but the line are as wide as `_by_tap` makes them."""
    width = out.shape[1]
    for x in range(0, width, LANES):
        r, g, b = gather_rgb(line, starts, x)
        if len(shares) == 1:
            (r2, g2, b2), share = gather_rgb(line, starts, width + x), load_vector(shares, x)
            r, g, b = r + (r2 - r) * share, g + (g2 - g) * share, b + (b2 - b) * share
        elif len(shares) > 1:
            r2, g2, b2 = gather_rgb(line, starts, width + x)
            near, far = load_vector(shares, x), load_vector(shares, width + x)
            r, g, b = r * near + r2 * far, g * near + g2 * far, b * near + b2 * far
            for pair in range(1, len(shares) // 2):
                at = 2 * pair * width + x
                (r1, g1, b1), near = gather_rgb(line, starts, at), load_vector(shares, at)
                (r2, g2, b2), far = gather_rgb(line, starts, at + width), load_vector(shares, at + width)
                r, g, b = r + (r1 * near + r2 * far), g + (g1 * near + g2 * far), b + (b1 * near + b2 * far)
        store_vector(out, x, r)
        store_vector(out, width + x, g)
        store_vector(out, 2 * width + x, b)


@inner
def _down(upper: Array, lower: Array, unit: f32, weights: Array, k: int, out: Array) -> None:
    """Takes two rows, each multiplied by `unit`, as the taps `k` and `k + 1`."""
    if len(weights) == 0:
        for x in range(len(out)):
            out[x] = f32(upper[x]) * unit
    elif len(weights) == 1:
        share = weights[0]
        for x in range(len(out)):
            above, below = f32(upper[x]) * unit, f32(lower[x]) * unit
            out[x] = above + (below - above) * share
    else:
        near, far = weights[k], weights[k + 1]
        for x in range(len(out)):
            both = f32(upper[x]) * unit * near + f32(lower[x]) * unit * far
            out[x] = out[x] + both if k else both


@kernel_for(PACKED_ROWS, TAPS, FLOATS_2D, TAPS, FLOATS_2D, ANY_PLANES)
def down_first(
    rows: Array, row_taps: Array, row_weights: Array, column_taps: Array, column_weights: Array, out: Array
) -> None:
    starts, shares = _by_tap(column_taps, column_weights)
    lines, three = np.empty((1, rows.shape[1] + 1), f32), np.empty((3, starts.shape[1]), f32)
    line = lines[0, :-1]
    for y in range(len(row_taps)):
        for k in range(0, row_taps.shape[1], 2):
            upper, lower = as_contiguous(rows[row_taps[y, k]]), as_contiguous(rows[row_taps[y, k + 1]])
            _down(upper, lower, _UNIT, row_weights[y], k, line)
        _across(line, starts, shares, three)
        for c in range(3):
            made, row = three[c], as_contiguous(out[c, y])
            for x in range(len(row)):
                row[x] = made[x]


@inner
def _read_line(source: Array, y: int, line: Array) -> None:
    if source.ndim == 2:
        row = as_contiguous(source[y])
        for i in range(len(row)):
            line[i] = f32(row[i]) * _UNIT
    else:
        reds, greens, blues = as_contiguous(source[0, y]), as_contiguous(source[1, y]), as_contiguous(source[2, y])
        for x in range(len(reds)):
            line[3 * x], line[3 * x + 1], line[3 * x + 2] = reds[x], greens[x], blues[x]


def _across_first(
    source: Array,
    row_taps: Array,
    row_weights: Array,
    column_taps: Array,
    column_weights: Array,
    fill: Array,
    out: Array,
) -> None:
    """A tap just past the last row or column takes the fill."""
    height, length = (source.shape[0], source.shape[1]) if source.ndim == 2 else (source.shape[1], 3 * source.shape[2])
    starts, shares = _by_tap(column_taps, column_weights)
    lines = np.empty((2, length + 4), f32)
    line, line_of_fill = lines[0], lines[1]
    for i in range(length + 3):
        line[i] = line_of_fill[i] = fill[i % 3]
    # The last few rows are kept, since the next row has most of the same taps. The fill has the last slot.
    slots = row_taps.shape[1]
    recent, held = np.empty((3 * slots + 3, starts.shape[1]), f32), np.empty((1, slots), np.intp)[0]
    for slot in range(slots):
        held[slot] = -1
    _across(line_of_fill, starts, shares, recent[3 * slots :])
    for y in range(len(row_taps)):
        for k in range(0, slots, 2):
            above = below = 0
            for tap in (row_taps[y, k], row_taps[y, k + 1]):
                above, below = below, tap % slots if tap < height else slots
                if tap < height and held[below] != tap:
                    _read_line(source, tap, line)
                    _across(line, starts, shares, recent[3 * below :])
                    held[below] = tap
            for c in range(3):
                _down(recent[3 * above + c], recent[3 * below + c], f32(1), row_weights[y], k, as_contiguous(out[c, y]))


bytes_across_first = kernel_for(PACKED_ROWS, TAPS, FLOATS_2D, TAPS, FLOATS_2D, FLOATS, ANY_PLANES)(_across_first)
planes_across_first = kernel_for(ANY_PLANES, TAPS, FLOATS_2D, TAPS, FLOATS_2D, FLOATS, ANY_PLANES)(_across_first)
