"""Drawing boxes anew around their objects, as `pipeline.refitting` does."""

from typing import TYPE_CHECKING

from augment.ops.tensorflow.cutting import keep_objects, piece_of_each_vertex
from augment.ops.tensorflow.tensors import Tensor, Tensors, to_double

if TYPE_CHECKING:
    import tensorflow as tf


def ready_to_refit(s: Tensors) -> Tensors:
    """Notes what the boxes were before any step."""
    if "boxes" not in s:
        return s
    corners = tf.gather(s["boxes"], [[0, 1], [0, 3], [2, 3], [2, 1]], axis=1)
    return dict(s, first_corners=corners, had_outline=outline_bounds(s)[1])


def bounds_of_vertices(polygons: Tensor, groups: Tensor, count: Tensor) -> Tensor:
    """`groups` says to which of `count` boxes each vertex belongs."""
    first = tf.math.unsorted_segment_min(polygons.flat_values, groups, count)
    return tf.concat([first, tf.math.unsorted_segment_max(polygons.flat_values, groups, count)], 1)


def span_of(marked: Tensor) -> tuple[Tensor, Tensor]:
    """Where the marks of each row begin and end, in 0..1."""
    count = tf.shape(marked)[1]
    first = tf.reduce_min(tf.where(marked, tf.range(count), count), 1)
    return first / count, tf.reduce_max(tf.where(marked, tf.range(count) + 1, 0), 1) / count


def outline_bounds(s: Tensors) -> tuple[Tensor, Tensor]:
    """The box around each object's polygons, or else around its mask, and whether it has either."""
    bounds, found = s["boxes"], tf.zeros(tf.shape(s["boxes"])[:1], tf.bool)
    if "instance_masks" in s:
        masks = tf.cast(s["instance_masks"], tf.bool)
        (top, bottom), (left, right) = span_of(tf.reduce_any(masks, 2)), span_of(tf.reduce_any(masks, 1))
        bounds, found = tf.cast(tf.stack([top, left, bottom, right], 1), tf.float32), tf.reduce_any(masks, [1, 2])
    if "polygons" in s:
        polygons = s["polygons"]
        owners = tf.gather(polygons.value_rowids(), piece_of_each_vertex(polygons))
        has_polygons = polygons.row_lengths() > 0
        bounds = tf.where(has_polygons[:, None], bounds_of_vertices(polygons, owners, polygons.nrows()), bounds)
        found |= has_polygons
    return bounds, found


def fit_to_outlines(s: Tensors, chosen: Tensor = True) -> Tensors:
    bounds, found = outline_bounds(s)
    boxes = tf.where((found & chosen)[:, None], bounds, s["boxes"])
    is_gone = s["had_outline"] & ~found & chosen
    return keep_objects(dict(s, boxes=boxes), ~is_gone & tf.reduce_all(boxes[:, 2:] > boxes[:, :2], 1))


def fit_to_ellipses(s: Tensors) -> Tensors:
    a, b, c, d = tf.unstack(to_double(s["first_corners"]), 4, axis=1)
    centres, reach = (a + b + c + d) / 4, tf.sqrt((b + c - a - d) ** 2 + (c + d - a - b) ** 2) / 4
    first = tf.maximum(tf.cast(centres - reach, tf.float32), s["boxes"][:, :2])
    last = tf.minimum(tf.cast(centres + reach, tf.float32), s["boxes"][:, 2:])
    return keep_objects(dict(s, boxes=tf.concat([first, last], 1)), tf.reduce_all(last > first, 1))
