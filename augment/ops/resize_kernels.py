"""Taps for the four classic resize methods, and the passes that apply taps along one axis.

Tap indices are unsigned, which spares each read a test for a negative index.
"""

import math

import numpy as np
from numpy import float32 as f32

from augment.core.kernel import kernel
from augment.core.sample import Array


@kernel
def _position(i: int, scale: f32, legacy: bool) -> f32:
    return f32(i) * scale if legacy else (f32(i) + f32(0.5)) * scale - f32(0.5)


@kernel
def nearest_taps(old: int, new: int, legacy: bool) -> tuple[Array, Array]:
    taps, weights, scale = np.empty((new, 1), np.uint32), np.empty((new, 1), f32), f32(old) / f32(new)
    for i in range(new):
        taps[i, 0], weights[i, 0] = min(int((f32(i) + f32(0 if legacy else 0.5)) * scale), old - 1), 1
    return taps, weights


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
            weight = (
                ((a + 2) * x - (a + 3)) * x * x + 1
                if k in (1, 2)
                else ((a * x - 5 * a) * x + 8 * a) * x - 4 * a
            )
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
    taps, weights = np.empty((new, count), np.uint32), np.empty((new, count), f32)
    for i in range(new):
        start, end = f32(i) * scale, f32(i + 1) * scale
        for k in range(count):
            tap = int(start) + k
            overlap = (
                scale if tap < start and tap + 1 > end else min(f32(tap + 1), end) - max(f32(tap), start)
            )
            taps[i, k], weights[i, k] = min(tap, old - 1), max(overlap, f32(0)) / scale
    return taps, weights


@kernel
def blend_columns(planes: Array, taps: Array, fractions: Array) -> Array:
    out = np.empty((planes.shape[0], planes.shape[1], len(taps)), f32)
    for c in range(planes.shape[0]):
        for y in range(planes.shape[1]):
            source, row = planes[c, y], out[c, y]
            for x in range(len(row)):
                left = source[taps[x, 0]]
                row[x] = left + (source[taps[x, 1]] - left) * fractions[x, 0]
    return out


@kernel
def blend_rows(planes: Array, taps: Array, fractions: Array) -> Array:
    out = np.empty((planes.shape[0], len(taps), planes.shape[2]), f32)
    for c in range(planes.shape[0]):
        for y in range(len(taps)):
            upper, lower, fraction, row = (
                planes[c, taps[y, 0]],
                planes[c, taps[y, 1]],
                fractions[y, 0],
                out[c, y],
            )
            for x in range(len(row)):
                row[x] = upper[x] + (lower[x] - upper[x]) * fraction
    return out


@kernel
def weigh_rows(planes: Array, taps: Array, weights: Array) -> Array:
    out = np.zeros((planes.shape[0], len(taps), planes.shape[2]), f32)
    for c in range(planes.shape[0]):
        for y in range(len(taps)):
            row = out[c, y]
            for k in range(taps.shape[1]):
                source, weight = planes[c, taps[y, k]], weights[y, k]
                for x in range(len(row)):
                    row[x] += source[x] * weight
    return out


@kernel
def weigh_columns(planes: Array, taps: Array, weights: Array) -> Array:
    out = np.empty((planes.shape[0], planes.shape[1], len(taps)), f32)
    for c in range(planes.shape[0]):
        for y in range(planes.shape[1]):
            source, row = planes[c, y], out[c, y]
            for x in range(len(row)):
                total = f32(0)
                for k in range(taps.shape[1]):
                    total += source[taps[x, k]] * weights[x, k]
                row[x] = total
    return out
