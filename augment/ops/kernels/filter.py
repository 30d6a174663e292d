"""Convolutions on C×H×W planes. Pixels beyond the edge repeat the edge."""

import numpy as np
from numpy import float32 as f32

from augment.core.arrays import Array
from augment.core.kernel import kernel


@kernel
def convolve(planes: Array, weights: Array) -> Array:
    """The same odd number of weights down the columns, then along the rows."""
    channels, height, width = planes.shape
    radius, out = len(weights) // 2, np.zeros_like(planes)
    padded = np.empty(width + 2 * radius, f32)
    for c in range(channels):
        for y in range(height):
            middle, row = padded[radius:], out[c, y]
            padded[:] = 0
            for k in range(len(weights)):
                source, weight = planes[c, min(max(y + k - radius, 0), height - 1)], weights[k]
                for x in range(width):
                    middle[x] += source[x] * weight
            padded[:radius], middle[width:] = middle[0], middle[width - 1]
            for k in range(len(weights)):
                source, weight = padded[k:], weights[k]
                for x in range(width):
                    row[x] += source[x] * weight
    return out


@kernel
def average_shifted(planes: Array, shifts: Array) -> Array:
    """`shifts` has a row of y and x for each pixel that is averaged."""
    channels, height, width = planes.shape
    out = np.zeros_like(planes)
    for c in range(channels):
        for y in range(height):
            row = out[c, y]
            for k in range(len(shifts)):
                source, across = planes[c, min(max(y + shifts[k, 0], 0), height - 1)], shifts[k, 1]
                for x in range(width):
                    row[x] += source[np.uint64(min(max(x + across, 0), width - 1))]
            for x in range(width):
                row[x] /= f32(len(shifts))
    return out


@kernel
def sharpen(values: Array, box_sums: Array, factor: f32) -> None:
    """Scales each value's distance from a 3×3 mean in which it counts five times."""
    for i in range(len(values)):
        smooth = (box_sums[i] + f32(4) * values[i]) * f32(1 / 13)
        values[i] = smooth + factor * (values[i] - smooth)


@kernel
def add_noise(planes: Array, noise: Array, deviation: f32) -> None:
    """To C×N planes. The noise is drawn pixel by pixel, as TensorFlow stores a picture."""
    channels = len(planes)
    for c in range(channels):
        values = planes[c]
        for i in range(len(values)):
            values[i] += noise[np.uint64(channels * i + c)] * deviation
