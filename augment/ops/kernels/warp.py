"""TensorFlow's projective transform.

Each row of the result takes three loops: one finds the four source pixels around each place, one fetches them, and
one blends them. The first and the last use vector instructions. Places at or past the edge are then done one by one.
"""

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32

from augment.core.arrays import Array
from augment.core.intrinsics import copy_eight_bytes
from augment.core.kernel import inner, kernel

BORDERS = ("constant", "nearest", "reflect")
_UNIT = f32(1 / 255)


@inner
def _trace_row(t: Array, y: int, columns: Array, origin: tuple[int, int], xs: Array, ys: Array) -> None:
    """Where these columns of row `y` come from, in the part of the source that begins at `origin`."""
    t0, t2, t3, t5, t6 = t[0], t[2], t[3], t[5], t[6]
    t1y, t4y, t7y, top, left = t[1] * f32(y), t[4] * f32(y), t[7] * f32(y), f32(origin[0]), f32(origin[1])
    for i in range(len(xs)):
        x = columns[i]
        depth = t6 * x + t7y + f32(1)
        xs[i], ys[i] = (t0 * x + t1y + t2) / depth - left, (t3 * x + t4y + t5) / depth - top


@inner
def _fold(position: f32, size: int, border: int) -> f32:
    period = f32(2 * size)
    if border == 2 and position < 0:
        if position < -period:
            position = period * f32(int(-position / period)) + position
        position = position + period if position < -size else -position - f32(1)
    elif border == 2 and position > size - 1:
        position -= period * f32(int(position / period))
        if position >= size:
            position = period - position - f32(1)
    return min(max(position, f32(0)), f32(size - 1))


@inner
def _shares(position: f32) -> tuple[f32, f32]:
    """Of the pixel before this place, and of the one after it."""
    before = np.floor(position)
    return before + f32(1) - position, position - before


@inner
def _find_corners(xs: Array, ys: Array, height: int, width: int, step: int, corners: Array) -> tuple[int, int]:
    """Where in the source the top left of each place's four pixels is, if a pixel has `step` values.

    Returns the start and end of the run in which all four are inside. A row with several such runs gets none.
    """
    right, bottom, count = f32(width - 1), f32(height - 1), i32(0)
    for x in range(len(xs)):
        across, down = xs[x], ys[x]
        is_inside = (across >= f32(0)) & (across < right) & (down >= f32(0)) & (down < bottom)
        corners[x] = i32((i32(down) * i32(width) + i32(across)) * i32(step)) if is_inside else i32(-1)
        count = i32(count + is_inside)
    start, end = 0, len(xs) if count else 0
    while start < end and corners[start] < 0:
        start += 1
    while start < end and corners[end - 1] < 0:
        end -= 1
    return (start, end) if end - start == count else (0, 0)


@inner
def _blend_floats(plane: Array, xs: Array, ys: Array, corners: Array, pairs: Array, out: Array) -> None:
    upper, lower = pairs[0], pairs[1]
    for x in range(len(out)):
        corner = corners[x]
        copy_eight_bytes(upper, 2 * x, plane, corner)
        copy_eight_bytes(lower, 2 * x, plane, corner + plane.shape[1])
    for x in range(len(out)):
        (to_left, to_right), (to_top, to_bottom) = _shares(xs[x]), _shares(ys[x])
        above = to_left * upper[2 * x] + to_right * upper[2 * x + 1]
        below = to_left * lower[2 * x] + to_right * lower[2 * x + 1]
        out[x] = to_top * above + to_bottom * below


@inner
def _byte(four: f32, number: int) -> f32:
    return f32(i32((f32(four).view(i32) >> (8 * number)) & 0xFF)) * _UNIT


@inner
def _blend_bytes(image: Array, xs: Array, ys: Array, corners: Array, pairs: Array, out: Array, y: int, at: int) -> None:
    # Two pixels are six bytes. The lower pair's eight begin two early, or they could end past the picture.
    upper, lower, to_lower = pairs[0], pairs[1], 3 * image.shape[1] - 2
    for x in range(len(xs)):
        corner = corners[x]
        copy_eight_bytes(upper, 2 * x, image, corner)
        copy_eight_bytes(lower, 2 * x, image, corner + to_lower)
    reds, greens, blues = out[0, y, at:], out[1, y, at:], out[2, y, at:]
    for x in range(len(xs)):
        (left, right), (top, bottom) = _shares(xs[x]), _shares(ys[x])
        a, b, c, d = upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1]
        red = top * (left * _byte(a, 0) + right * _byte(a, 3)) + bottom * (left * _byte(c, 2) + right * _byte(d, 1))
        green = top * (left * _byte(a, 1) + right * _byte(b, 0)) + bottom * (left * _byte(c, 3) + right * _byte(d, 2))
        blue = top * (left * _byte(a, 2) + right * _byte(b, 1)) + bottom * (left * _byte(d, 0) + right * _byte(d, 3))
        reds[x], greens[x], blues[x] = red, green, blue


@inner
def _value(source: Array, is_packed: bool, c: int, y: int, x: int) -> f32:
    return f32(source[y, x, c]) * _UNIT if is_packed else f32(source[c, y, x])


@inner
def _blend_row(
    source: Array, xs: Array, ys: Array, border: int, fill: Array, corners: Array, pairs: Array, out: Array, y: int
) -> None:
    is_packed = source.itemsize == 1
    height, width = (source.shape[0], source.shape[1]) if is_packed else (source.shape[1], source.shape[2])
    start, end = _find_corners(xs, ys, height, width, 3 if is_packed else 1, corners)
    if isinstance(source[0, 0, 0], np.uint8):
        _blend_bytes(source, xs[start:end], ys[start:end], corners[start:], pairs, out, y, start)
    else:
        for c in range(len(out)):
            _blend_floats(source[c], xs[start:], ys[start:], corners[start:], pairs, out[c, y, start:end])
    for outside in range(len(xs) - (end - start)):
        x = np.uint64(outside if outside < start else outside + end - start)
        across, down = xs[x], ys[x]
        if border:
            across, down = _fold(across, width, border), _fold(down, height, border)
        if not (-1 < across < width and -1 < down < height):
            for c in range(len(out)):
                out[c, y, x] = fill[c]
            continue
        (to_left, to_right), (to_top, to_bottom) = _shares(across), _shares(down)
        left, top = int(np.floor(across)), int(np.floor(down))
        for c in range(len(out)):
            above = below = f32(0)
            for row in range(top, top + 2):
                is_inside = 0 <= row < height
                first = _value(source, is_packed, c, row, left) if is_inside and left >= 0 else fill[c]
                second = _value(source, is_packed, c, row, left + 1) if is_inside and left + 1 < width else fill[c]
                above, below = below, to_left * first + to_right * second
            out[c, y, x] = to_top * above + to_bottom * below


@kernel
def bilinear(
    source: Array, origin: tuple[int, int], t: Array, rows: Array, columns: Array, border: int, fill: Array, out: Array
) -> None:
    """`source` is float planes, or H×W×3 bytes. `rows` and `columns` are those wanted of the result, as floats."""
    places, corners, pairs = (
        np.empty((2, len(columns)), f32),
        np.empty(len(columns), i32),
        np.empty((2, 2 * len(columns)), f32),
    )
    for y in range(len(rows)):
        _trace_row(t, rows[y], columns, origin, places[0], places[1])
        _blend_row(source, places[0], places[1], border, fill, corners, pairs, out, y)


@kernel
def bilinear_at(planes: Array, ys: Array, xs: Array, fill: Array, out: Array) -> None:
    """`ys` and `xs` say where in the source each pixel comes from."""
    corners, pairs = np.empty(xs.shape[1], i32), np.empty((2, 2 * xs.shape[1]), f32)
    for y in range(len(xs)):
        _blend_row(planes, xs[y], ys[y], 0, fill, corners, pairs, out, y)


@kernel
def nearest_places(before: tuple[int, int], size: tuple[int, int], t: Array, border: int) -> Array:
    """Each result pixel's place in the flattened source, or -1 outside it. Halves round away from zero."""
    height, width = before
    places, xs, ys = np.empty(size, np.int64), np.empty(size[1], f32), np.empty(size[1], f32)
    columns = np.arange(size[1]).astype(f32)
    for y in range(size[0]):
        _trace_row(t, f32(y), columns, (0, 0), xs, ys)
        for x in range(size[1] if border else 0):
            xs[x], ys[x] = _fold(xs[x], width, border), _fold(ys[x], height, border)
        row = places[y]
        for x in range(size[1]):
            across, down = xs[x] + 0.5, ys[x] + 0.5
            is_inside = (across > 0) & (across < width) & (down > 0) & (down < height)
            row[x] = i32(i32(down) * i32(width) + i32(across)) if is_inside else -1
    return places
