"""Resampling three channels a row at a time, with no picture between the two passes.

The arithmetic is that of the passes in `resize.py`. With one weight for two taps, it is the fraction of the way
from the first to the second. Otherwise taps come in pairs, with a weight each.
"""

import numpy as np
from numpy import float32 as f32

from augment.core.arrays import Array
from augment.core.intrinsics import as_contiguous, load_pixel, store_pixel
from augment.core.kernel import ANY_PLANES, FLOATS, FLOATS_2D, PACKED_ROWS, TAPS, inner, kernel_for

_UNIT = f32(1 / 255)


@inner
def _resample_line(line: Array, taps: Array, weights: Array, pixels: Array, out: Array, y: int) -> None:
    """From a line of RGB floats to row `y` of the planes, by way of `pixels`, which has four floats for each."""
    if weights.shape[1] == 1:
        for x in range(len(taps)):
            left, right = load_pixel(line, 3 * taps[x, 0]), load_pixel(line, 3 * taps[x, 1])
            store_pixel(pixels, 4 * x, left + (right - left) * weights[x, 0])
    else:
        for x in range(len(taps)):
            left, right = load_pixel(line, 3 * taps[x, 0]), load_pixel(line, 3 * taps[x, 1])
            store_pixel(pixels, 4 * x, left * weights[x, 0] + right * weights[x, 1])
        for pair in range(1, taps.shape[1] // 2):
            first, second = np.uint64(2 * pair), np.uint64(2 * pair + 1)
            for x in range(len(taps)):
                left, right = load_pixel(line, 3 * taps[x, first]), load_pixel(line, 3 * taps[x, second])
                both = left * weights[x, first] + right * weights[x, second]
                store_pixel(pixels, 4 * x, load_pixel(pixels, 4 * x) + both)
    reds, greens, blues = as_contiguous(out[0, y]), as_contiguous(out[1, y]), as_contiguous(out[2, y])
    for x in range(len(taps)):
        reds[x], greens[x], blues[x] = pixels[4 * x], pixels[4 * x + 1], pixels[4 * x + 2]


@inner
def _combine(upper: Array, lower: Array, unit: f32, weights: Array, k: int, out: Array) -> None:
    """Two rows, each multiplied by `unit` first, as the taps `k` and `k + 1`."""
    near = weights[k]
    if len(weights) == 1:
        for x in range(len(out)):
            above, below = f32(upper[x]) * unit, f32(lower[x]) * unit
            out[x] = above + (below - above) * near
    else:
        far = weights[k + 1]
        for x in range(len(out)):
            both = f32(upper[x]) * unit * near + f32(lower[x]) * unit * far
            out[x] = out[x] + both if k else both


@kernel_for(PACKED_ROWS, TAPS, FLOATS_2D, TAPS, FLOATS_2D, FLOATS, FLOATS, ANY_PLANES)
def down_first(
    rows: Array,
    row_taps: Array,
    row_weights: Array,
    column_taps: Array,
    column_weights: Array,
    line: Array,
    pixels: Array,
    out: Array,
) -> None:
    """`line` has room for a row of the source and four floats more."""
    for y in range(len(row_taps)):
        for k in range(0, row_taps.shape[1], 2):
            upper, lower = as_contiguous(rows[row_taps[y, k]]), as_contiguous(rows[row_taps[y, k + 1]])
            _combine(upper, lower, _UNIT, row_weights[y], k, line[: rows.shape[1]])
        _resample_line(line, column_taps, column_weights, pixels, out, y)


def _across_first(
    source: Array,
    row_taps: Array,
    row_weights: Array,
    column_taps: Array,
    column_weights: Array,
    line: Array,
    pixels: Array,
    recent: Array,
    out: Array,
) -> None:
    """`recent` are planes that keep the last few rows. There are two more of them than a row has taps.

    `line` ends with a pixel of fill and a spare float. A tap just past the last column or row stands for that fill.
    """
    height, slots, fill = source.shape[source.ndim - 2], recent.shape[1] - 1, len(line) - 4
    held = np.full(slots + 1, -1)
    for y in range(len(row_taps)):
        for k in range(0, row_taps.shape[1], 2):
            above = below = 0
            for tap in (row_taps[y, k], row_taps[y, k + 1]):
                above, below = below, tap % slots if tap < height else slots
                if held[below] == tap:
                    continue
                if tap == height:
                    for i in range(fill):
                        line[i] = line[fill + i % 3]
                elif source.ndim == 2:
                    row = as_contiguous(source[tap])
                    for i in range(len(row)):
                        line[i] = f32(row[i]) * _UNIT
                else:
                    reds, greens = as_contiguous(source[0, tap]), as_contiguous(source[1, tap])
                    blues = as_contiguous(source[2, tap])
                    for x in range(len(reds)):
                        line[3 * x], line[3 * x + 1], line[3 * x + 2] = reds[x], greens[x], blues[x]
                _resample_line(line, column_taps, column_weights, pixels, recent, below)
                held[below] = tap
            for c in range(3):
                upper, lower = as_contiguous(recent[c, above]), as_contiguous(recent[c, below])
                _combine(upper, lower, f32(1), row_weights[y], k, as_contiguous(out[c, y]))


_REST = TAPS, FLOATS_2D, TAPS, FLOATS_2D, FLOATS, FLOATS, ANY_PLANES, ANY_PLANES
bytes_across_first = kernel_for(PACKED_ROWS, *_REST)(_across_first)
planes_across_first = kernel_for(ANY_PLANES, *_REST)(_across_first)
