"""The elastic warp, as `effects.Bend` makes it."""

from typing import TYPE_CHECKING

from augment.ops.effects.bend import JUST_UNDER, POINTS_PER_CELL, ROUNDS
from augment.ops.tensorflow.cutting import next_vertex, piece_of_each_vertex
from augment.ops.tensorflow.moves import move
from augment.ops.tensorflow.tensors import Tensor, Tensors, size_of, to_double

if TYPE_CHECKING:
    import tensorflow as tf


def bend(s: Tensors, nodes: Tensor, cells: int, fill: Tensor) -> Tensors:
    """Each pixel is taken from nearby, by offsets that a cubic B-spline spreads between the nodes of a grid."""

    def pixels_at(image: Tensor, rows: Tensor, columns: Tensor, fill: Tensor) -> Tensor:
        rows, columns = tf.cast(rows, tf.int32), tf.cast(columns, tf.int32)
        inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        found = tf.gather(tf.reshape(image, [height * width, -1]), tf.where(inside, rows * width + columns, 0))
        return tf.ensure_shape(tf.where(inside[..., None], found, fill), image.shape)

    def nearest(ids: Tensor) -> Tensor:
        return pixels_at(ids, tf.floor(ys + 0.5), tf.floor(xs + 0.5), 0)

    def blend(image: Tensor, fill: Tensor) -> Tensor:
        top, left = tf.floor(ys), tf.floor(xs)
        down, across = (ys - top)[..., None], (xs - left)[..., None]
        upper, lower = (
            (1 - across) * pixels_at(image, row, left, fill) + across * pixels_at(image, row, left + 1, fill)
            for row in (top, top + 1)
        )
        return tf.ensure_shape((1 - down) * upper + down * lower, image.shape)

    height, width = size_of(s["image"])
    rows, columns = to_double(tf.range(height)), to_double(tf.range(width))
    down, across = (spline_weights((places + 0.5) / to_double(tf.size(places)), cells) for places in (rows, columns))
    offsets = down @ nodes @ tf.transpose(across)
    ys = tf.cast(rows[:, None] + offsets[0] * to_double(height), tf.float32)
    xs = tf.cast(columns + offsets[1] * to_double(width), tf.float32)
    return move(bend_annotations(s, nodes, cells), blend(s["image"], fill), tf.eye(3), nearest, blend)


def spline_weights(places: Tensor, cells: int) -> Tensor:
    distances = tf.abs(tf.clip_by_value(places, 0, 1)[:, None] * cells - to_double(tf.range(-1, cells + 2)))
    return (tf.maximum(2 - distances, 0) ** 3 - 4 * tf.maximum(1 - distances, 0) ** 3) / 6


def bend_annotations(s: Tensors, nodes: Tensor, cells: int) -> Tensors:
    def follow(points: Tensor) -> Tensor:
        def nearer(moved: Tensor) -> list[Tensor]:
            offsets = spline_weights(moved[:, 0], cells) @ nodes * spline_weights(moved[:, 1], cells)
            return [tf.ensure_shape(start - tf.transpose(tf.reduce_sum(offsets, 2)), start.shape)]

        start = tf.reshape(to_double(points), [-1, 2])
        (moved,) = tf.while_loop(lambda _: True, nearer, [start], maximum_iterations=ROUNDS)
        return tf.reshape(moved, tf.shape(points))

    s, count = dict(s), POINTS_PER_CELL * cells
    if "boxes" in s:
        corners = to_double(tf.gather(s["boxes"], [[0, 1], [0, 3], [2, 3], [2, 1]], axis=1))
        shares = to_double(tf.range(count))[:, None, None, None] / count
        sides = follow(corners + (tf.roll(corners, -1, 1) - corners) * shares)
        s["boxes"] = tf.concat([tf.reduce_min(sides, [0, 2]), tf.reduce_max(sides, [0, 2])], 1)
    for key in sorted(s.keys() & {"oriented_boxes", "first_corners"}):
        s[key] = tf.cast(follow(s[key]), tf.float32)
    if "keypoints" in s:
        s["keypoints"] = tf.concat([tf.cast(follow(s["keypoints"][..., :2]), tf.float32), s["keypoints"][..., 2:]], -1)
    if "polygons" in s:  # Long edges get further vertices, so that they bend too.
        start, (box_splits, piece_splits) = to_double(s["polygons"].flat_values), s["polygons"].nested_row_splits
        steps = tf.gather(start, next_vertex(piece_of_each_vertex(s["polygons"]))) - start
        parts = 1 + tf.cast(tf.norm(steps, axis=1) * count * JUST_UNDER, tf.int64)
        firsts, edges = tf.pad(tf.cumsum(parts), [[1, 0]]), tf.repeat(tf.range(tf.size(parts)), parts)
        shares = (tf.range(firsts[-1]) - tf.gather(firsts, edges)) / tf.gather(parts, edges)
        vertices = tf.cast(follow(tf.gather(start, edges) + tf.gather(steps, edges) * shares[:, None]), tf.float32)
        splits = box_splits, tf.gather(firsts, piece_splits)
        s["polygons"] = tf.RaggedTensor.from_nested_row_splits(vertices, splits, validate=False)
    return s
