"""Colour arithmetic in TensorFlow's order of operations, in place on C×N planes.

Cases are chosen with conditional expressions, not branches, so that the loops use vector instructions.
"""

import numpy as np
from numpy import float32 as f32

from augment.core.arrays import Array
from augment.core.kernel import kernel


@kernel
def _folded_sum(values: Array) -> f32:
    """TensorFlow adds the second half onto the first until one value is left."""
    kept, half = (len(values) + 1) // 2, len(values) // 2
    sums, tail = np.empty(kept, f32), values[kept:]
    sums[kept - 1] = values[kept - 1]
    for i in range(half):
        sums[i] = values[i] + tail[i]
    while kept > 1:
        kept, half = (kept + 1) // 2, kept // 2
        tail = sums[kept:]
        for i in range(half):
            sums[i] += tail[i]
    return f32(sums[0])


@kernel
def contrast(planes: Array, factor: f32) -> None:
    for c in range(len(planes)):
        values = planes[c]
        mean = _folded_sum(values) * (f32(1) / f32(len(values)))
        for i in range(len(values)):
            values[i] = mean + factor * (values[i] - mean)


@kernel
def _in_sector(sector: f32, high: f32, middle: f32, low: f32) -> tuple[f32, f32, f32]:
    """Hands three sorted values to red, green and blue, by the sixth of the colour wheel."""
    red = high if (sector == f32(0)) | (sector == f32(5)) else low
    green = high if (sector == f32(1)) | (sector == f32(2)) else low
    blue = high if (sector == f32(3)) | (sector == f32(4)) else low
    return (
        middle if (sector == f32(1)) | (sector == f32(4)) else red,
        middle if (sector == f32(0)) | (sector == f32(3)) else green,
        middle if (sector == f32(2)) | (sector == f32(5)) else blue,
    )


@kernel
def _is_odd(sector: f32) -> bool:
    return bool(np.floor(sector * f32(0.5)) * f32(2) != sector)


@kernel
def hue(planes: Array, delta: f32) -> None:
    reds, greens, blues, turn = planes[0], planes[1], planes[2], delta * f32(6)
    for i in range(len(reds)):
        r, g, b = reds[i], greens[i], blues[i]
        lesser, greater = (r if r < g else g), (g if r < g else r)
        low, high = (b if b < lesser else lesser), (b if b > greater else greater)
        middle = lesser if b < lesser else (greater if b > greater else b)
        if_blue_low, if_blue_high = (f32(1) if r < g else f32(0)), (f32(3) if r < g else f32(4))
        sector = if_blue_high if b > greater else (f32(2) if r < g else f32(5))
        sector = if_blue_low if b < lesser else sector
        ratio = (middle - low) / (high - low)
        angle = sector + (f32(1) - ratio if _is_odd(sector) else ratio)
        angle = (angle if high > low else f32(0)) + turn
        angle = angle + f32(6) if angle < f32(0) else angle
        angle = angle - f32(6) if angle >= f32(6) else angle
        angle = f32(0) if angle >= f32(6) else angle
        sector = np.floor(angle)
        ratio = f32(1) - (angle - sector) if _is_odd(sector) else angle - sector
        reds[i], greens[i], blues[i] = _in_sector(sector, high, low + ratio * (high - low), low)


@kernel
def saturation(planes: Array, factor: f32) -> None:
    reds, greens, blues = planes[0], planes[1], planes[2]
    for i in range(len(reds)):
        r, g, b = reds[i], greens[i], blues[i]
        lesser, greater = (r if r < g else g), (g if r < g else r)
        value = b if b > greater else greater
        spread = value - (b if b < lesser else lesser)
        difference = g - b if r == value else (b - r if g == value else r - g)
        start = f32(0) if r == value else (f32(1 / 3) if g == value else f32(2 / 3))
        angle = f32(1) / (f32(6) * spread) * difference + start
        angle = angle if spread > f32(0) else f32(0)
        angle = (angle + f32(1) if angle < f32(0) else angle) * f32(6)
        angle = f32(0) if angle >= f32(6) else angle  # Here TensorFlow has no sector, and turns the pixel grey.
        amount = (spread / value if value > f32(0) else f32(0)) * factor
        amount = amount if amount > f32(0) else f32(0)
        chroma = (amount if amount < f32(1) else f32(1)) * value
        middle = chroma * (f32(1) - abs(angle - np.floor(angle * f32(0.5)) * f32(2) - f32(1)))
        r, g, b = _in_sector(np.floor(angle), chroma, middle, f32(0))
        base = value - chroma
        reds[i], greens[i], blues[i] = r + base, g + base, b + base


@kernel
def clip(planes: Array, low: f32, high: f32) -> None:
    for c in range(len(planes)):
        values = planes[c]
        for i in range(len(values)):
            value = high if values[i] > high else values[i]
            values[i] = low if value < low else value


@kernel
def _unit(value: f32) -> f32:
    value = f32(1) if value > f32(1) else value
    return f32(0) if value < f32(0) else value


@kernel
def blend_with_level(planes: Array, factor: f32, level: f32) -> None:
    base = level * (f32(1) - factor)
    for c in range(len(planes)):
        values = planes[c]
        for i in range(len(values)):
            values[i] = _unit(values[i] * factor + base)


@kernel
def blend_with_grey(planes: Array, factor: f32) -> None:
    reds, greens, blues = planes[0], planes[1], planes[2]
    for i in range(len(reds)):
        r, g, b = reds[i], greens[i], blues[i]
        base = (r * f32(0.2989) + g * f32(0.587) + b * f32(0.114)) * (f32(1) - factor)
        reds[i], greens[i], blues[i] = _unit(r * factor + base), _unit(g * factor + base), _unit(b * factor + base)


@kernel
def scale_saturation_and_value(planes: Array, saturation: f32, value: f32) -> None:
    """Each stops at 1."""
    reds, greens, blues = planes[0], planes[1], planes[2]
    for i in range(len(reds)):
        r, g, b = reds[i], greens[i], blues[i]
        lesser, greater = (r if r < g else g), (g if r < g else r)
        low, high = (b if b < lesser else lesser), (b if b > greater else greater)
        spread = high / (high - low) if (high - low) * saturation > high else saturation
        gain = f32(1) / high if high * value > f32(1) else value
        reds[i], greens[i] = (high - (high - r) * spread) * gain, (high - (high - g) * spread) * gain
        blues[i] = (high - (high - b) * spread) * gain


@kernel
def solarize(planes: Array, threshold: f32) -> None:
    for c in range(len(planes)):
        values = planes[c]
        for i in range(len(values)):
            values[i] = values[i] if values[i] < threshold else f32(1) - values[i]


@kernel
def _level(value: f32) -> np.uint8:
    scaled = value * f32(255.5)
    scaled = scaled if scaled > f32(0) else f32(0)
    return np.uint8(np.int32(scaled if scaled < f32(255) else f32(255)))


@kernel
def posterize(planes: Array, kept_bits: int) -> None:
    for c in range(len(planes)):
        values = planes[c]
        for i in range(len(values)):
            values[i] = f32(np.uint8(_level(values[i]) & kept_bits)) * f32(1 / 255)


@kernel
def equalize(planes: Array) -> None:
    levels, table = np.empty(planes.shape[1], np.uint8), np.empty(256, f32)
    for c in range(len(planes)):
        values, counts, brightest, below = planes[c], np.zeros(256, np.int64), 255, 0
        for i in range(len(values)):
            levels[i] = _level(values[i])
        for found in levels:
            counts[found] += 1
        while counts[brightest] == 0:
            brightest -= 1
        step = (len(values) - counts[brightest]) // 255
        for level in range(256):
            table[level] = f32(min((below + step // 2) // step, 255) if step else level) * f32(1 / 255)
            below += counts[level]
        for i in range(len(values)):
            values[i] = table[levels[i]]
