"""TensorFlow's projective transform.

In each row of the result, the places that have all four of their source pixels are blended a vector at a time.
The few at the edge of the source are done one by one.
"""

from typing import Any

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32

from augment.core.arrays import Array
from augment.core.intrinsics import LANES, byte_of, gather_pairs, load_vector, store_vector, vector_of, whole_part
from augment.core.kernel import inner, kernel

BORDERS = {"constant": None, "nearest": 1, "reflect": 2}
"""With None, the code for the others is not even compiled."""
_UNIT = f32(1 / 255)
_AT_THE_EDGE, _BEYOND = -1, -2


@inner
def _trace_row(t: Array, y: f32, columns: Array, origin: tuple[int, int], xs: Array, ys: Array) -> None:
    """Where these columns of row `y` come from, in the part of the source that begins at `origin`."""
    t0, t2, t3, t5, t6 = t[0], t[2], t[3], t[5], t[6]
    t1y, t4y, t7y, top, left = t[1] * y, t[4] * y, t[7] * y, f32(origin[0]), f32(origin[1])
    for i in range(len(xs)):
        x = columns[i]
        across, down = t0 * x + t1y + t2, t3 * x + t4y + t5
        if t6 or t7y:
            depth = t6 * x + t7y + f32(1)
            across, down = across / depth, down / depth
        xs[i], ys[i] = across - left, down - top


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
def _find_corners(xs: Array, ys: Array, height: int, width: int, step: int, corners: Array) -> int:
    """Where in the source the top left of each place's four pixels is, if a pixel has `step` values.

    That is for the places that have all four, which are counted. The others are `_AT_THE_EDGE` or `_BEYOND`.
    """
    right, bottom, count = f32(width - 1), f32(height - 1), i32(0)
    for x in range(len(xs)):
        across, down = xs[x], ys[x]
        is_inside = (across >= f32(0)) & (across < right) & (down >= f32(0)) & (down < bottom)
        is_near = (across > f32(-1)) & (across < f32(width)) & (down > f32(-1)) & (down < f32(height))
        corner = i32((i32(down) * i32(width) + i32(across)) * i32(step))
        corners[x] = corner if is_inside else i32(_AT_THE_EDGE if is_near else _BEYOND)
        count = i32(count + is_inside)
    return int(count)


@inner
def _trimmed(corners: Array, start: int, end: int, least: int) -> tuple[int, int]:
    while start < end and corners[np.uint64(start)] < least:
        start += 1
    while start < end and corners[np.uint64(end - 1)] < least:
        end -= 1
    return start, end


@inner
def _shares(places: Array, x: int) -> tuple[Any, Any]:
    """Vectors with the share of the pixel before each place, and of the one after it."""
    place = load_vector(places, x)
    before = whole_part(place)
    return before + vector_of(f32(1)) - place, place - before


@inner
def _blend_planes(planes: Array, xs: Array, ys: Array, corners: Array, x: int, out: Array, y: int) -> None:
    (left, right), (top, bottom) = _shares(xs, x), _shares(ys, x)
    for c in range(len(planes)):
        first = c * planes.shape[1] * planes.shape[2]
        (a, b), (d, e) = (
            gather_pairs(planes, corners, x, first),
            gather_pairs(planes, corners, x, first + planes.shape[2]),
        )
        store_vector(out[c, y], x, top * (left * a + right * b) + bottom * (left * d + right * e))


@inner
def _blend_packed(image: Array, xs: Array, ys: Array, corners: Array, x: int, out: Array, y: int) -> None:
    (left, right), (top, bottom), unit = _shares(xs, x), _shares(ys, x), vector_of(_UNIT)

    def across(first: Any, first_byte: int, second: Any, second_byte: int) -> Any:
        return left * (byte_of(first, first_byte) * unit) + right * (byte_of(second, second_byte) * unit)

    # Two pixels are six bytes. The lower pair's eight begin two early, or they could end past the picture.
    (a, b), (d, e) = gather_pairs(image, corners, x, 0), gather_pairs(image, corners, x, image.shape[1] - 2)
    store_vector(out[0, y], x, top * across(a, 0, a, 3) + bottom * across(d, 2, e, 1))
    store_vector(out[1, y], x, top * across(a, 1, b, 0) + bottom * across(d, 3, e, 2))
    store_vector(out[2, y], x, top * across(a, 2, b, 1) + bottom * across(e, 0, e, 3))


@inner
def _size(source: Array) -> tuple[int, int]:
    return (source.shape[0], source.shape[1] // 3) if source.ndim == 2 else (source.shape[1], source.shape[2])


@inner
def _blend_one(source: Array, across: f32, down: f32, fill: Array, out: Array, y: int, x: int) -> None:
    """The place is less than a pixel outside the source."""
    (height, width), left, top = _size(source), np.floor(across), np.floor(down)
    for c in range(len(out)):
        total = f32(0)
        for row in range(int(top), int(top) + 2):
            in_row = f32(0)
            for column in range(int(left), int(left) + 2):
                value = fill[c]
                if 0 <= row < height and 0 <= column < width:
                    value = f32(source[row, 3 * column + c]) * _UNIT if source.ndim == 2 else source[c, row, column]
                in_row += (left + f32(1) - across if column == left else across - left) * value
            total += (top + f32(1) - down if row == top else down - top) * in_row
        out[c, y, x] = total


@inner
def _set_all(values: Array, value: f32) -> None:
    for i in range(len(values)):
        values[i] = value


@inner
def _blend_row(source: Array, xs: Array, ys: Array, fill: Array, corners: Array, out: Array, y: int) -> None:
    height, width = _size(source)
    count = _find_corners(xs, ys, height, width, 3 if source.ndim == 2 else 1, corners)
    first, last = _trimmed(corners, 0, len(xs), _AT_THE_EDGE)
    start, end = _trimmed(corners, first, last, 0)
    for c in range(len(out)):
        _set_all(out[c, y, :first], fill[c])
        _set_all(out[c, y, last:], fill[c])
    x = first
    while x < last:
        # A bend or a folded border can leave gaps between `start` and `end`.
        if start <= x <= end - LANES and (count == end - start or _has_no_gap(corners, x)):
            if source.ndim == 2:
                _blend_packed(source, xs, ys, corners, x, out, y)
            else:
                _blend_planes(source, xs, ys, corners, x, out, y)
            x = min(x + LANES, end - LANES) if x < end - LANES else end
            continue
        if corners[x] == _BEYOND:
            for c in range(len(out)):
                out[c, y, x] = fill[c]
        else:
            _blend_one(source, xs[x], ys[x], fill, out, y, x)
        x += 1


@inner
def _has_no_gap(corners: Array, x: int) -> bool:
    signs = 0
    for lane in range(LANES):
        signs |= corners[np.uint64(x + lane)]
    return signs >= 0


@inner
def _fold_row(xs: Array, ys: Array, size: tuple[int, int], border: int) -> None:
    for x in range(len(xs)):
        xs[x], ys[x] = _fold(xs[x], size[1], border), _fold(ys[x], size[0], border)


@kernel
def bilinear(
    source: Array,
    origin: tuple[int, int],
    t: Array,
    rows: Array,
    columns: Array,
    border: int | None,
    fill: Array,
    out: Array,
) -> None:
    """`source` is float planes, or H rows of W×3 bytes. `rows` and `columns` are those wanted of the result."""
    xs, ys, corners = np.empty(len(columns), f32), np.empty(len(columns), f32), np.empty(len(columns), i32)
    for y in range(len(rows)):
        _trace_row(t, rows[y], columns, origin, xs, ys)
        if border is not None:
            _fold_row(xs, ys, _size(source), border)
        _blend_row(source, xs, ys, fill, corners, out, y)


@kernel
def bilinear_at(planes: Array, ys: Array, xs: Array, fill: Array, out: Array) -> None:
    """`ys` and `xs` say where in the source each pixel comes from."""
    corners = np.empty(xs.shape[1], i32)
    for y in range(len(xs)):
        _blend_row(planes, xs[y], ys[y], fill, corners, out, y)


@kernel
def axis_taps(places: Array, count: int) -> tuple[int, Array, Array]:
    """The first of the places that reach the source, and the taps and weights of all that do. They are in a run."""
    taps, weights, first, found = np.empty((len(places), 2), np.uint32), np.empty((len(places), 2), f32), 0, 0
    for number, place in enumerate(places):
        if -1 < place < count:
            first, before = first if found else number, np.floor(place)
            taps[found, 0], taps[found, 1] = before if before >= 0 else count, before + 1
            weights[found, 0], weights[found, 1] = before + f32(1) - place, place - before
            found += 1
    return first, taps[:found], weights[:found]


@kernel
def nearest_places(before: tuple[int, int], size: tuple[int, int], t: Array, border: int | None) -> Array:
    """Each result pixel's place in the flattened source, or -1 outside it. Halves round away from zero."""
    height, width = before
    places, xs, ys = np.empty(size, np.int64), np.empty(size[1], f32), np.empty(size[1], f32)
    columns = np.arange(size[1]).astype(f32)
    for y in range(size[0]):
        _trace_row(t, f32(y), columns, (0, 0), xs, ys)
        if border is not None:
            _fold_row(xs, ys, before, border)
        row = places[y]
        for x in range(size[1]):
            across, down = xs[x] + 0.5, ys[x] + 0.5
            is_inside = (across > 0) & (across < width) & (down > 0) & (down < height)
            row[x] = i32(i32(down) * i32(width) + i32(across)) if is_inside else -1
    return places
