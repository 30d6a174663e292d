"""Colour arithmetic in TensorFlow's order of operations, in place on C×N planes.

Cases are chosen with conditional expressions, not branches, so that the loops use vector instructions.
A long chain of sums is split into two loops, of which the processor can overlap more rounds.
"""

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32

from augment.core.arrays import Array
from augment.core.kernel import ColorKernel, inner, kernel

GREY = (0.2989, 0.587, 0.114)
_SMALLEST_NORMAL = f32(2.0**-126)
ONE_LEVEL = 0.00392
"""Channels that differ by less are grey but for rounding, and their hue means nothing."""


@ColorKernel
def multiply_and_add(planes: Array, numbers: Array) -> None:
    gain, offset = numbers[0], numbers[1]
    for c in range(len(planes)):
        values = planes[c]
        for i in range(len(values)):
            values[i] = values[i] * gain + offset


@ColorKernel
def normalize(planes: Array, numbers: Array) -> None:
    """The numbers are each channel's mean, and then each channel's deviation."""
    for c in range(len(planes)):
        values, mean, deviation = planes[c], numbers[c], numbers[len(planes) + c]
        for i in range(len(values)):
            values[i] = (values[i] - mean) / deviation


@ColorKernel
def contrast(planes: Array, numbers: Array) -> None:
    """The numbers are the factor, and each channel's mean."""
    for c in range(len(planes)):
        values, factor, mean = planes[c], numbers[0], numbers[1 + c]
        for i in range(len(values)):
            values[i] = mean + factor * (values[i] - mean)


@inner
def _on_wheel(angle: f32, high: f32, middle: f32, low: f32) -> tuple[f32, f32, f32]:
    """Hands three sorted values to red, green and blue, by the sixth of the colour wheel. The angle is in 0..6."""
    red = high if angle < f32(1) else middle
    red = red if angle < f32(2) else low
    red = red if angle < f32(4) else middle
    green = middle if angle < f32(1) else high
    green = green if angle < f32(3) else middle
    blue = low if angle < f32(2) else middle
    blue = blue if angle < f32(3) else high
    return red if angle < f32(5) else high, green if angle < f32(4) else low, blue if angle < f32(5) else middle


@inner
def _low_and_high(r: f32, g: f32, b: f32) -> tuple[f32, f32]:
    lesser, greater = (r if r < g else g), (g if r < g else r)
    return (b if b < lesser else lesser), (b if b > greater else greater)


@ColorKernel
def hue(planes: Array, numbers: Array) -> None:
    reds, greens, blues, turn = planes[0], planes[1], planes[2], numbers[0] * f32(6)
    for i in range(len(reds)):
        r, g, b = reds[i], greens[i], blues[i]
        lesser, greater = (r if r < g else g), (g if r < g else r)
        low, high = _low_and_high(r, g, b)
        middle = greater if greater < b else b
        middle = lesser if lesser > middle else middle
        if_blue_low, if_blue_high = (f32(1) if r < g else f32(0)), (f32(3) if r < g else f32(4))
        sector = if_blue_high if b > greater else (f32(2) if r < g else f32(5))
        sector = if_blue_low if b < lesser else sector
        is_odd = (r < g) == ((b < lesser) | (b > greater))
        ratio = (middle - low) / (high - low)
        angle = sector + (f32(1) - ratio if is_odd else ratio)
        reds[i], greens[i], blues[i] = angle if high > low else f32(0), low, high
    for i in range(len(reds)):
        angle, low, high = reds[i] + turn, greens[i], blues[i]
        angle += f32(6) if angle < f32(0) else f32(0)
        angle -= f32(6) if angle >= f32(6) else f32(0)
        ratio = abs(angle - np.rint(angle * f32(0.5)) * f32(2))
        reds[i], greens[i], blues[i] = _on_wheel(angle, high, low + ratio * (high - low), low)


@ColorKernel
def saturation(planes: Array, numbers: Array) -> None:
    reds, greens, blues, factor = planes[0], planes[1], planes[2], numbers[0]
    for i in range(len(reds)):
        r, g, b = reds[i], greens[i], blues[i]
        low, value = _low_and_high(r, g, b)
        spread = value - low
        difference = g - b if r == value else (b - r if g == value else r - g)
        start = f32(0) if r == value else (f32(1 / 3) if g == value else f32(2 / 3))
        angle = f32(1) / (f32(6) * spread) * difference + start
        angle = angle if spread > f32(0) else f32(0)
        reds[i], greens[i], blues[i] = angle, spread / value if value > f32(0) else f32(0), value
    for i in range(len(reds)):
        angle, amount, value = reds[i], greens[i] * factor, blues[i]
        # At an angle of 6, TensorFlow has no sector, and turns the pixel grey.
        angle = (angle + (f32(1) if angle < f32(0) else f32(0))) * f32(6)
        amount = amount if amount > f32(0) else f32(0)
        chroma = (amount if amount < f32(1) else f32(1)) * value
        middle = chroma * (f32(1) - abs(angle - np.floor(angle * f32(0.5)) * f32(2) - f32(1)))
        r, g, b = _on_wheel(angle, chroma, middle, f32(0))
        base = value - chroma
        reds[i], greens[i], blues[i] = r + base, g + base, b + base


@ColorKernel
def clip(planes: Array, numbers: Array) -> None:
    low, high = numbers[0], numbers[1]
    for c in range(len(planes)):
        values = planes[c]
        for i in range(len(values)):
            value = high if values[i] > high else values[i]
            values[i] = low if value < low else value


@inner
def _unit(value: f32) -> f32:
    value = f32(1) if value > f32(1) else value
    return f32(0) if value < f32(0) else value


@inner
def _grey(r: f32, g: f32, b: f32) -> f32:
    return r * f32(GREY[0]) + g * f32(GREY[1]) + b * f32(GREY[2])


@ColorKernel
def grayscale(planes: Array, numbers: Array) -> None:
    reds, greens, blues = planes[0], planes[1], planes[2]
    for i in range(len(reds)):
        reds[i] = greens[i] = blues[i] = _grey(reds[i], greens[i], blues[i])


@ColorKernel
def blend_with_mean_grey(planes: Array, numbers: Array) -> None:
    """The numbers are the factor, and the means of one channel or three."""
    factor, level = numbers[0], _grey(numbers[1], numbers[2], numbers[3]) if len(planes) == 3 else numbers[1]
    base = level * (f32(1) - factor)
    for c in range(len(planes)):
        values = planes[c]
        for i in range(len(values)):
            values[i] = _unit(values[i] * factor + base)


@ColorKernel
def blend_with_grey(planes: Array, numbers: Array) -> None:
    reds, greens, blues, factor = planes[0], planes[1], planes[2], numbers[0]
    for i in range(len(reds)):
        r, g, b = reds[i], greens[i], blues[i]
        base = _grey(r, g, b) * (f32(1) - factor)
        reds[i], greens[i], blues[i] = _unit(r * factor + base), _unit(g * factor + base), _unit(b * factor + base)


@ColorKernel
def hsv_gains(planes: Array, numbers: Array) -> None:
    """Cuts colours to 0..1, turns the hue by at most half a turn, and multiplies S and V, which each stop at 1."""
    reds, greens, blues = planes[0], planes[1], planes[2]
    turn, saturation, value = numbers[0] * f32(6), numbers[1], numbers[2]
    for i in range(len(reds)):
        r, g, b = _unit(reds[i]), _unit(greens[i]), _unit(blues[i])
        low, high = _low_and_high(r, g, b)
        difference = g - b if r == high else (b - r if g == high else r - g)
        start = f32(0) if r == high else (f32(2) if g == high else f32(4))
        spread = high - low
        reds[i] = start + turn + difference / (spread + _SMALLEST_NORMAL)
        greens[i], blues[i] = spread / (high + _SMALLEST_NORMAL) * saturation, high * value
    for i in range(len(reds)):
        angle, top = reds[i], f32(1) if blues[i] > f32(1) else blues[i]
        chroma = (f32(1) if greens[i] > f32(1) else greens[i]) * top
        angle -= np.floor(angle * f32(1 / 6)) * f32(6)
        reds[i] = top - chroma * _unit(f32(2) - abs(angle - f32(3)))
        greens[i] = top - chroma * _unit(abs(angle - f32(2)) - f32(1))
        blues[i] = top - chroma * _unit(abs(angle - f32(4)) - f32(1))


@ColorKernel
def shift_saturation_and_value(planes: Array, numbers: Array) -> None:
    reds, greens, blues, saturation, value = planes[0], planes[1], planes[2], numbers[0], numbers[1]
    least = f32(ONE_LEVEL)
    for i in range(len(reds)):
        r, g, b = reds[i], greens[i], blues[i]
        low, high = _low_and_high(r, g, b)
        wanted = _unit((high - low) / (least if high < least else high) + saturation)
        spread, top = wanted / (least if high - low < least else high - low), _unit(high + value)
        reds[i], greens[i] = (f32(1) - (high - r) * spread) * top, (f32(1) - (high - g) * spread) * top
        blues[i] = (f32(1) - (high - b) * spread) * top


@ColorKernel
def solarize(planes: Array, numbers: Array) -> None:
    threshold = numbers[0]
    for c in range(len(planes)):
        values = planes[c]
        for i in range(len(values)):
            is_dark = values[i] < threshold  # Written so that every value is stored, which is the quicker.
            values[i] = values[i] * (f32(1) if is_dark else f32(-1)) + (f32(0) if is_dark else f32(1))


@ColorKernel
def lift_shadows(planes: Array, numbers: Array) -> None:
    delta = numbers[0]
    for c in range(len(planes)):
        values = planes[c]
        for i in range(len(values)):
            values[i] += delta if values[i] < f32(0.5) else f32(0)


_BITS_OF_ROOT_OF_HALF = 0x3F3504F3
_ROUNDER = f32(2**23 + 127)
"""Added to a whole number, it leaves that number's float32 exponent in the lowest bits."""
_LN_2 = np.log(2)


@ColorKernel
def power(planes: Array, numbers: Array) -> None:
    """As 2 to the power of gamma × log2, both by Taylor series, since the C library takes one value at a time."""
    gamma = numbers[0]
    for c in range(len(planes)):
        values = planes[c]
        for i in range(len(values)):
            value = values[i]
            bits = f32(value).view(i32)
            exponent = i32(bits - _BITS_OF_ROOT_OF_HALF) >> 23
            mantissa = i32(bits - (exponent << 23)).view(f32)  # Within a factor of √2 of 1.
            s = (mantissa - f32(1)) / (mantissa + f32(1))
            t = s * s
            series = f32(1) + t * (f32(1 / 3) + t * (f32(1 / 5) + t * f32(1 / 7)))
            log = f32(i32(exponent)) + s * series * f32(2 / _LN_2)
            log = log if value < f32(np.inf) else value
            values[i] = f32(-np.inf) if value < _SMALLEST_NORMAL else log
        for i in range(len(values)):
            log = gamma * values[i]
            log = f32(-127) if log < f32(-127) else log  # These two exponents give 0 and infinity.
            log = f32(128) if log > f32(128) else log
            whole = np.rint(log)
            x = (log - whole) * f32(_LN_2)
            tail = f32(1 / 6) + x * (f32(1 / 24) + x * (f32(1 / 120) + x * f32(1 / 720)))
            power_of_two = i32(f32(whole + _ROUNDER).view(i32) << 23).view(f32)
            values[i] = (f32(1) + x * (f32(1) + x * (f32(1 / 2) + x * tail))) * power_of_two


@inner
def _level(value: f32) -> np.uint8:
    scaled = value * f32(255.5)
    scaled = scaled if scaled > f32(0) else f32(0)
    return np.uint8(np.int32(scaled if scaled < f32(255) else f32(255)))


@ColorKernel
def posterize(planes: Array, numbers: Array) -> None:
    kept_bits = np.uint8(numbers[0])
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
