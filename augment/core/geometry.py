"""The one piece of arithmetic by which boxes, polygons and keypoints follow the pixels.

A matrix is nine numbers, row by row. It takes (x, y, 1) in the old picture to the new one, in pixels
from the top left corner. The sums are in float64 and results are rounded to float32, so that
TensorFlow, which may order them differently, gets the same bits.
"""

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.kernel import inner, kernel

Matrix = tuple[float, float, float, float, float, float, float, float, float]
VISIBLE, ORIGIN = 4, 5
"""A tracked box has two more columns: the share of it that is left, and its place in the source."""


def affine(xx: float = 1, xy: float = 0, x: float = 0, yx: float = 0, yy: float = 1, y: float = 0) -> Matrix:
    return (float(xx), float(xy), float(x), float(yx), float(yy), float(y), 0.0, 0.0, 1.0)


def product(first: Matrix, *others: Matrix) -> Matrix:
    """The last acts first. Written out, since NumPy takes longer to make the arrays."""
    a, b, c, d, e, f, g, h, i = map(float, first)
    for m0, m1, m2, m3, m4, m5, m6, m7, m8 in others:
        a, b, c = a * m0 + b * m3 + c * m6, a * m1 + b * m4 + c * m7, a * m2 + b * m5 + c * m8
        d, e, f = d * m0 + e * m3 + f * m6, d * m1 + e * m4 + f * m7, d * m2 + e * m5 + f * m8
        g, h, i = g * m0 + h * m3 + i * m6, g * m1 + h * m4 + i * m7, g * m2 + h * m5 + i * m8
    return a, b, c, d, e, f, g, h, i


def backwards(matrix: Matrix) -> Matrix:
    """The inverse but for a factor, which changes nothing in what a matrix does: the adjugate."""
    a, b, c, d, e, f, g, h, i = matrix
    first, second = (e * i - f * h, c * h - b * i, b * f - c * e), (f * g - d * i, a * i - c * g, c * d - a * f)
    return *first, *second, d * h - e * g, b * g - a * h, a * e - b * d


def is_mirror(matrix: Matrix) -> bool:
    return matrix[0] * matrix[4] < matrix[1] * matrix[3]


@inner
def _project(y: float, x: float, m: Matrix, before: Size, after: Size) -> tuple[float, float]:
    y, x = y * before[0], x * before[1]
    depth = m[6] * x + m[7] * y + m[8]
    return (m[3] * x + m[4] * y + m[5]) / depth / after[0], (m[0] * x + m[1] * y + m[2]) / depth / after[1]


@kernel
def move_boxes(tracked: Array, matrix: Matrix, before: Size, after: Size, min_visible: float) -> Array:
    """Encloses each box's moved corners, cuts that to the picture, and drops what is too little."""
    out, count = np.empty_like(tracked), 0
    for box in tracked:
        if not (box[2] > box[0] and box[3] > box[1]):
            continue
        top, left, bottom, right = np.inf, np.inf, -np.inf, -np.inf
        for corner in range(4):
            y, x = _project(box[corner & 2], box[1 + 2 * (corner & 1)], matrix, before, after)
            top, left, bottom, right = min(top, y), min(left, x), max(bottom, y), max(right, x)
        cut = out[count]
        for side, edge in enumerate((top, left, bottom, right)):
            cut[side] = min(max(edge, 0.0), 1.0)
        cut[VISIBLE] = box[VISIBLE] * ((cut[2] - cut[0]) * (cut[3] - cut[1]) / ((bottom - top) * (right - left)))
        cut[ORIGIN] = box[ORIGIN]
        for side in range(4):
            cut[side] = np.float32(cut[side])
        if cut[VISIBLE] > min_visible and cut[2] > cut[0] and cut[3] > cut[1]:
            count += 1
    return out[:count]


def track(boxes: Array, min_visible: float) -> Array:
    """Source boxes, cut to the picture. Those with no area (inverted, NaN, outside) are left out."""
    if not (count := len(boxes)):
        return np.empty((0, 6))
    tracked = _FIRST_ROWS[:count].copy() if count <= len(_FIRST_ROWS) else _numbered_rows(count)
    tracked[:, :4] = boxes
    return move_boxes(tracked, _IDENTITY, (1, 1), (1, 1), min_visible)


def _numbered_rows(count: int) -> Array:
    rows = np.ones((count, 6))
    rows[:, ORIGIN] = np.arange(count)
    return rows


def move_points(points: Array, matrix: Matrix, before: Size, after: Size) -> Array:
    """Moves (y, x) and any further column, a visibility, becomes 0 outside the picture."""
    moved = np.array(points, np.float32, order="C")
    _move_rows(moved.reshape(-1, moved.shape[-1]), matrix, before, after)
    return moved


@kernel
def _move_rows(rows: Array, matrix: Matrix, before: Size, after: Size) -> None:
    for row in rows:
        row[0], row[1] = _project(np.float64(row[0]), np.float64(row[1]), matrix, before, after)
        if not (0 <= row[0] <= 1 and 0 <= row[1] <= 1):
            for column in range(2, len(row)):
                row[column] = 0


@kernel
def move_polygons(vertices: Array, ends: Array, matrix: Matrix, before: Size, after: Size) -> tuple[Array, Array]:
    """Moves polygons and cuts them to the picture. One with under three vertices left has none.

    `vertices` is K×2 float32 for them all, and `ends` says where each one's rows end.
    """
    moved = vertices.copy()
    _move_rows(moved, matrix, before, after)
    # Each of the four edges adds at most one vertex for every two.
    kept, kept_ends = np.empty((6 * len(moved), 2), np.float32), np.empty_like(ends)
    start = count = 0
    for number, end in enumerate(ends):
        cut, is_inside = moved[start:end], True
        for row in range(len(cut)):
            is_inside &= 0 <= cut[row, 0] <= 1 and 0 <= cut[row, 1] <= 1
        if not is_inside:
            cut = cut_polygon(cut, (0.0, 0.0, 1.0, 1.0))
        for row in range(len(cut) if len(cut) > 2 else 0):
            kept[count, 0], kept[count, 1] = cut[row, 0], cut[row, 1]
            count += 1
        kept_ends[number], start = count, end
    return kept[:count].copy(), kept_ends


@kernel
def cut_polygon(vertices: Array, edges: tuple[float, float, float, float]) -> Array:
    """Sutherland and Hodgman's method: against the top, left, bottom and right edge in turn."""
    points = vertices.astype(np.float64)
    for side in range(4):
        axis, edge, inward = side % 2, edges[side], 1 - 2 * (side // 2)
        kept, count = np.empty((2 * len(points), 2)), 0
        for number in range(len(points)):
            start, end = points[number], points[(number + 1) % len(points)]
            start_depth, end_depth = (start[axis] - edge) * inward, (end[axis] - edge) * inward
            if start_depth >= 0:
                kept[count, 0], kept[count, 1] = start[0], start[1]
                count += 1
            if start_depth * end_depth < 0:
                share = start_depth / (start_depth - end_depth)
                kept[count, axis] = edge
                kept[count, 1 - axis] = start[1 - axis] + (end[1 - axis] - start[1 - axis]) * share
                count += 1
        points = kept[:count]
    return points.astype(np.float32)


def overlaps(first: Array, second: Array) -> Array:
    """N×M: the area that each of the first boxes shares with each of the second."""
    sides = np.minimum(first[:, None, 2:4], second[:, 2:4]) - np.maximum(first[:, None, :2], second[:, :2])
    return np.asarray(np.maximum(sides, 0).prod(axis=2))


def corners_of(boxes: Array) -> Array:
    """Four points for each box, clockwise from its top left."""
    return boxes[..., [[0, 1], [0, 3], [2, 3], [2, 1]]]


def areas(boxes: Array) -> Array:
    return np.asarray((boxes[:, 2:4] - boxes[:, :2]).prod(axis=1))


def pixels_inside(boxes: Array, size: Size) -> tuple[Array, Array]:
    """N×H and N×W: whether the middle of each row, and of each column, lies in each box."""
    ys, xs = ((np.arange(n) + 0.5) / n for n in size)
    return (ys >= boxes[:, [0]]) & (ys < boxes[:, [2]]), (xs >= boxes[:, [1]]) & (xs < boxes[:, [3]])


@kernel
def count_seen(moves: Array, ends: Array, side: int) -> Array:
    """For a grid of points on the source, in how many runs each stays in the picture.

    A row of `moves` is a matrix and the sizes before and after it. `ends` says where each run's rows end.
    """
    counts, start = np.zeros(side * side, np.int64), 0
    centres = (np.arange(side * side) // side + 0.5) / side, (np.arange(side * side) % side + 0.5) / side
    for end in ends:
        ys, xs, inside = centres[0].copy(), centres[1].copy(), np.ones(side * side, np.int64)
        for m in moves[start:end]:
            matrix = m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8]
            before, after = (m[9], m[10]), (m[11], m[12])
            for i in range(len(ys)):
                y, x = _project(ys[i], xs[i], matrix, before, after)
                ys[i], xs[i] = y, x
                inside[i] &= (y >= 0) & (y <= 1) & (x >= 0) & (x <= 1)
        counts += inside
        start = end
    return counts.reshape(side, side)


_IDENTITY = affine()
_FIRST_ROWS = _numbered_rows(128)
