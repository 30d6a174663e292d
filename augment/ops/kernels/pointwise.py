"""Taking C×N planes through a series of colour kernels, a tile at a time, so that each finds its input in the cache."""

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32

from augment.core.arrays import Array
from augment.core.intrinsics import call_color_kernel, pack_rgb
from augment.core.kernel import inner, kernel

_TILE = 1280
"""Pixels. Three planes of so many fit the nearest cache, and do not lie a multiple of 4 kB apart, which slows it."""
_EXPONENT = 0x7F800000  # All set in a float32 only for NaN and infinity.


@inner
def _copy(source: Array, target: Array) -> int:
    """Returns the greatest exponent."""
    greatest = i32(0)
    for i in range(min(len(source), len(target))):
        target[i] = source[i]
        greatest = max(greatest, i32(f32(source[i]).view(i32) & _EXPONENT))
    return int(greatest)


@inner
def _level(value: f32) -> i32:
    """As `convert_image_dtype` with `saturate=True` gives it. NaN becomes 0."""
    scaled = value * f32(255.5)
    scaled = scaled if scaled > f32(0) else f32(0)
    return i32(f32(scaled if scaled < f32(255) else f32(255)))


@inner
def _exponent(r: f32, g: f32, b: f32) -> i32:
    """That of NaN if any of them is not finite."""
    return i32(f32(r * f32(0) + g * f32(0) + b * f32(0)).view(i32) & _EXPONENT)


@inner
def _interleave(tile: Array, count: int, flat: Array) -> int:
    """Returns the greatest exponent."""
    reds, greens, blues, greatest = tile[0], tile[1], tile[2], i32(0)
    if isinstance(flat[0], np.uint8):
        for i in range(count):
            r, g, b = reds[i], greens[i], blues[i]
            greatest = max(greatest, _exponent(r, g, b))
            reds[i] = i32(_level(r) | _level(g) << 8 | _level(b) << 16).view(f32)
        for four in range(count // 4):
            pack_rgb(flat, 12 * four, reds, 4 * four)
        for i in range(count // 4 * 12, count * 3):
            flat[i] = f32(reds[i // 3]).view(i32) >> 8 * (i % 3)
    else:
        for i in range(count):
            r, g, b = reds[i], greens[i], blues[i]
            greatest = max(greatest, _exponent(r, g, b))
            flat[3 * i], flat[3 * i + 1], flat[3 * i + 2] = r, g, b
    return int(greatest)


@kernel
def run(planes: Array, calls: Array, numbers: Array, out: Array) -> bool:
    """Whether the result is finite. `calls` has each kernel's address, followed by where its numbers end.

    `out` is C×N like `planes`, and may be the same array. Or it is flat, for the floats or bytes of RGB pixels.
    """
    greatest, total, width = 0, planes.shape[1], min(planes.shape[1], _TILE)
    tile = np.empty((len(planes), width), f32)
    for start in range(0, total, width):
        count, first = min(width, total - start), 0
        for c in range(len(planes)):
            _copy(planes[c, start:], tile[c])
        for call in range(0, len(calls), 2):
            call_color_kernel(calls[call], tile, numbers[first:])
            first = calls[call + 1]
        if out.ndim == 1:
            greatest = max(greatest, _interleave(tile, count, out[3 * start :]))
        else:
            for c in range(len(planes)):
                greatest = max(greatest, _copy(tile[c], out[c, start:]))
    return greatest != _EXPONENT


@kernel
def channel_means(planes: Array) -> Array:
    """Summed as in TensorFlow, which adds the second half onto the first until one value is left."""
    means, sums = np.empty(len(planes), f32), np.empty((planes.shape[1] + 1) // 2, f32)
    for c in range(len(planes)):
        values = planes[c]
        kept, half = (len(values) + 1) // 2, len(values) // 2
        sums[kept - 1], tail = values[kept - 1], values[kept:]
        for i in range(half):
            sums[i] = values[i] + tail[i]
        while kept > 1:
            kept, half = (kept + 1) // 2, kept // 2
            tail = sums[kept:]
            for i in range(half):
                sums[i] += tail[i]
        means[c] = sums[0] * (f32(1) / f32(len(values)))
    return means
