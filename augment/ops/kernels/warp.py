"""TensorFlow's projective transform, and the left-right flip."""

import numpy as np
from numpy import float32 as f32

from augment.core.arrays import Array
from augment.core.kernel import kernel

BORDERS = ("constant", "nearest", "reflect")


@kernel
def reverse_rows(planes: Array) -> Array:
    out, last = np.empty_like(planes), planes.shape[2] - 1
    for c in range(planes.shape[0]):
        for y in range(planes.shape[1]):
            source, row = planes[c, y], out[c, y]
            for x in range(len(row)):
                row[x] = source[np.uint64(last - x)]
    return out


@kernel
def _trace_row(t: Array, y: int, xs: Array, ys: Array) -> None:
    """Where in the source each pixel of row `y` comes from."""
    t0, t1, t2, t3, t4, t5, t6, t7 = t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7]
    for x in range(len(xs)):
        depth = t6 * f32(x) + t7 * f32(y) + f32(1)
        xs[x], ys[x] = (t0 * f32(x) + t1 * f32(y) + t2) / depth, (t3 * f32(x) + t4 * f32(y) + t5) / depth


@kernel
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


@kernel
def _blend_row(planes: Array, xs: Array, ys: Array, border: int, fill: Array, out: Array, y: int) -> None:
    channels, height, width = planes.shape
    for x in range(len(xs)):
        across, down = xs[x], ys[x]
        if border:
            across, down = _fold(across, width, border), _fold(down, height, border)
        if not (-1 < across < width and -1 < down < height):
            for c in range(channels):
                out[c, y, x] = fill[c]
            continue
        floor_x, floor_y = np.floor(across), np.floor(down)
        to_left, to_right = floor_x + f32(1) - across, across - floor_x
        to_top, to_bottom = floor_y + f32(1) - down, down - floor_y
        has_left, has_right, has_top, has_bottom = (
            across >= 0,
            across < width - 1,
            down >= 0,
            down < height - 1,
        )
        left, top = np.uint32(max(floor_x, 0)), np.uint32(max(floor_y, 0))
        right, bottom = np.uint32(floor_x + f32(1)), np.uint32(floor_y + f32(1))
        for c in range(channels):
            outside = fill[c]
            upper = to_left * (planes[c, top, left] if has_top and has_left else outside)
            upper += to_right * (planes[c, top, right] if has_top and has_right else outside)
            lower = to_left * (planes[c, bottom, left] if has_bottom and has_left else outside)
            lower += to_right * (planes[c, bottom, right] if has_bottom and has_right else outside)
            out[c, y, x] = to_top * upper + to_bottom * lower


@kernel
def bilinear(planes: Array, size: tuple[int, int], t: Array, border: int, fill: Array) -> Array:
    out, xs, ys = np.empty((len(planes), size[0], size[1]), f32), np.empty(size[1], f32), np.empty(size[1], f32)
    for y in range(size[0]):
        _trace_row(t, y, xs, ys)
        _blend_row(planes, xs, ys, border, fill, out, y)
    return out


@kernel
def bilinear_at(planes: Array, ys: Array, xs: Array, fill: Array) -> Array:
    """`ys` and `xs` say where in the source each pixel comes from."""
    out = np.empty((len(planes), xs.shape[0], xs.shape[1]), f32)
    for y in range(len(xs)):
        _blend_row(planes, xs[y], ys[y], 0, fill, out, y)
    return out


@kernel
def nearest_places(before: tuple[int, int], size: tuple[int, int], t: Array, border: int) -> Array:
    """Each result pixel's place in the flattened source, or -1 outside it. Halves round away from zero."""
    height, width = before
    places, xs, ys = np.empty(size, np.int64), np.empty(size[1], f32), np.empty(size[1], f32)
    for y in range(size[0]):
        _trace_row(t, y, xs, ys)
        for x in range(size[1]):
            across, down = xs[x], ys[x]
            if border:
                across, down = _fold(across, width, border), _fold(down, height, border)
            inside = -0.5 < across < width - 0.5 and -0.5 < down < height - 0.5
            places[y, x] = int(down + 0.5) * width + int(across + 0.5) if inside else -1
    return places
