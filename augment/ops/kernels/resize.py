"""Taps for the four classic resize methods, and the passes that apply taps along one axis.

Tap indices are unsigned, which spares each read a test for a negative index.
"""

import math

import numpy as np
from numpy import float32 as f32
from numpy import uint64 as u64

from augment.core.arrays import Array
from augment.core.kernel import inner, kernel


@inner
def _position(i: int, scale: f32, legacy: bool) -> f32:
    return f32(i) * scale if legacy else (f32(i) + f32(0.5)) * scale - f32(0.5)


@kernel
def nearest_taps(old: int, new: int, legacy: bool) -> Array:
    taps, scale = np.empty(new, np.uint32), f32(old) / f32(new)
    for i in range(new):
        taps[i] = min(int((f32(i) + f32(0 if legacy else 0.5)) * scale), old - 1)
    return taps


@kernel
def linear_taps(old: int, new: int, legacy: bool) -> tuple[Array, Array]:
    """Two taps, and how far towards the second the result lies."""
    taps, fractions, scale = np.empty((new, 2), np.uint32), np.empty((new, 1), f32), f32(old) / f32(new)
    for i in range(new):
        position = _position(i, scale, legacy)
        taps[i, 0], taps[i, 1] = min(max(math.floor(position), 0), old - 1), min(math.ceil(position), old - 1)
        fractions[i, 0] = position - np.floor(position)
    return taps, fractions


@kernel
def cubic_taps(old: int, new: int, legacy: bool) -> tuple[Array, Array]:
    taps, weights, scale = np.empty((new, 4), np.uint32), np.empty((new, 4), f32), f32(old) / f32(new)
    a = -0.75 if legacy else -0.5
    for i in range(new):
        position = _position(i, scale, legacy)
        base, total = math.floor(position), f32(0)
        fraction = np.rint((position - f32(base)) * f32(1024)) / 1024  # TensorFlow reads a table.
        for k in range(4):
            tap, x = base + k - 1, abs(k - 1 - fraction)
            weight = ((a + 2) * x - (a + 3)) * x * x + 1 if k in (1, 2) else ((a * x - 5 * a) * x + 8 * a) * x - 4 * a
            taps[i, k], weights[i, k] = min(max(tap, 0), old - 1), weight if legacy or 0 <= tap < old else 0
            total += weights[i, k]
        for k in range(0 if legacy else 4):
            weights[i, k] *= f32(1) / total
    return taps, weights


@kernel
def area_taps(old: int, new: int) -> tuple[Array, Array]:
    scale, count = f32(old) / f32(new), 1
    for i in range(new):
        count = max(count, math.ceil(f32(i + 1) * scale) - int(f32(i) * scale))
    count += count % 2
    taps, weights = np.empty((new, count), np.uint32), np.empty((new, count), f32)
    for i in range(new):
        start, end = f32(i) * scale, f32(i + 1) * scale
        for k in range(count):
            tap = int(start) + k
            overlap = scale if tap < start and tap + 1 > end else min(f32(tap + 1), end) - max(f32(tap), start)
            taps[i, k], weights[i, k] = min(tap, old - 1), max(overlap, f32(0)) / scale
    return taps, weights


@kernel
def blend_columns(rows: Array, taps: Array, fractions: Array) -> Array:
    """Rows of all planes as one table. Four go at once, to share the reading of each tap."""
    out, last = np.empty((len(rows), len(taps)), f32), len(rows) - 1
    for y in range(0, len(rows), 4):
        a, b, c, d = u64(y), u64(min(y + 1, last)), u64(min(y + 2, last)), u64(min(y + 3, last))
        for x in range(len(taps)):
            left, right, fraction = taps[x, 0], taps[x, 1], fractions[x, 0]
            first = rows[a, left] + (rows[a, right] - rows[a, left]) * fraction
            second = rows[b, left] + (rows[b, right] - rows[b, left]) * fraction
            third = rows[c, left] + (rows[c, right] - rows[c, left]) * fraction
            fourth = rows[d, left] + (rows[d, right] - rows[d, left]) * fraction
            out[a, x], out[b, x], out[c, x], out[d, x] = first, second, third, fourth
    return out


@kernel
def weigh_columns(rows: Array, taps: Array, weights: Array) -> Array:
    """Taps come in pairs."""
    out, last = np.empty((len(rows), len(taps)), f32), len(rows) - 1
    for y in range(0, len(rows), 4):
        a, b, c, d = u64(y), u64(min(y + 1, last)), u64(min(y + 2, last)), u64(min(y + 3, last))
        for x in range(len(taps)):
            first = second = third = fourth = f32(0)
            k = u64(0)
            while k < u64(taps.shape[1]):
                left, right, near, far = (
                    taps[x, k],
                    taps[x, k + u64(1)],
                    weights[x, k],
                    weights[x, k + u64(1)],
                )
                first += rows[a, left] * near + rows[a, right] * far
                second += rows[b, left] * near + rows[b, right] * far
                third += rows[c, left] * near + rows[c, right] * far
                fourth += rows[d, left] * near + rows[d, right] * far
                k += u64(2)
            out[a, x], out[b, x], out[c, x], out[d, x] = first, second, third, fourth
    return out


@kernel
def pick(planes: Array, row_taps: Array, column_taps: Array) -> Array:
    out = np.empty((len(planes), len(row_taps), len(column_taps)), planes.dtype)
    for c in range(len(planes)):
        for y in range(len(row_taps)):
            source, row, above = planes[c, row_taps[y]], out[c, y], out[c, y - 1]
            if y and row_taps[y] == row_taps[y - 1]:
                for x in range(len(row)):
                    row[x] = above[x]
            else:
                for x in range(len(row)):
                    row[x] = source[column_taps[x]]
    return out


@kernel
def blend_rows(planes: Array, taps: Array, fractions: Array) -> Array:
    out = np.empty((planes.shape[0], len(taps), planes.shape[2]), f32)
    for c in range(planes.shape[0]):
        for y in range(len(taps)):
            upper, lower, fraction = taps[y, 0], taps[y, 1], fractions[y, 0]
            for x in range(planes.shape[2]):
                out[c, y, x] = planes[c, upper, x] + (planes[c, lower, x] - planes[c, upper, x]) * fraction
    return out


@kernel
def weigh_rows(planes: Array, taps: Array, weights: Array) -> Array:
    """Taps come in pairs."""
    out = np.empty((planes.shape[0], len(taps), planes.shape[2]), f32)
    for c in range(planes.shape[0]):
        for y in range(len(taps)):
            for k in range(0, taps.shape[1], 2):
                upper, lower, near, far = taps[y, k], taps[y, k + 1], weights[y, k], weights[y, k + 1]
                for x in range(planes.shape[2]):
                    pair = planes[c, upper, x] * near + planes[c, lower, x] * far
                    out[c, y, x] = out[c, y, x] + pair if k else pair
    return out
