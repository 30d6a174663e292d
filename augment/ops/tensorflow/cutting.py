"""Cutting boxes and polygons to the picture, as `core.geometry` does."""

from typing import TYPE_CHECKING

from augment.ops.tensorflow.settings import MIN_VISIBLE
from augment.ops.tensorflow.tensors import Tensor, Tensors, to_double

if TYPE_CHECKING:
    import tensorflow as tf


def cut_boxes(s: Tensors, boxes: Tensor) -> Tensors:
    """Cuts boxes to the picture, and drops those with too little left, with all that belongs to them."""

    def sides(boxes: Tensor) -> Tensor:
        return boxes[:, 2:] - boxes[:, :2]

    cut = tf.clip_by_value(boxes, 0, 1)
    share = tf.reduce_prod(sides(cut), 1) / tf.reduce_prod(sides(boxes), 1)
    s = dict(s, boxes=tf.cast(cut, tf.float32), box_share=s.get("box_share", 1.0) * share)
    kept = (s["box_share"] > MIN_VISIBLE) & tf.reduce_all(sides(s["boxes"]) > 0, 1)
    rows = tf.where(kept)[:, 0]
    columns = {"boxes", "box_share", "box_labels", "oriented_boxes", "polygons", "instance_masks", "box_fields"}
    if "keypoints" in s and s["keypoints"].shape.rank == 3:  # Otherwise they belong to the whole picture.
        columns.add("keypoints")
    for key in sorted(columns & s.keys()):
        s[key] = tf.nest.map_structure(lambda column: tf.gather(column, rows), s[key])
    return s


def cut_polygons(polygons: Tensor) -> Tensor:
    """Sutherland and Hodgman's method, on all pieces at once. A piece with under three vertices left is dropped."""
    box_splits, piece_splits = polygons.nested_row_splits
    points, count = to_double(polygons.flat_values), tf.size(piece_splits) - 1
    # Each point has the number of its piece. Ragged ops would do as well, but make a much larger graph.
    pieces = tf.searchsorted(tf.cast(piece_splits, tf.int32), tf.range(tf.shape(points)[0]), "right") - 1
    for axis, edge, inward in ((0, 0, 1), (1, 0, 1), (0, 1, -1), (1, 1, -1)):
        following = tf.range(tf.size(pieces)) + 1
        is_last = following == tf.searchsorted(pieces, pieces, "right")
        following = tf.where(is_last, tf.searchsorted(pieces, pieces), following)
        depth = (tf.gather(points, [axis], axis=1) - edge) * inward
        next_depth = tf.gather(depth, following)
        crossings = points + (tf.gather(points, following) - points) * (depth / (depth - next_depth))
        crossings = tf.where([axis == 0, axis == 1], to_double(edge), crossings)
        kept = tf.where(tf.concat([depth >= 0, depth * next_depth < 0], 1))
        points, pieces = tf.gather_nd(tf.stack([points, crossings], 1), kept), tf.gather(pieces, kept[:, 0])
    lengths = tf.math.unsorted_segment_sum(tf.ones_like(pieces, tf.int64), pieces, count)
    left = tf.where(lengths > 2)[:, 0]
    points = tf.boolean_mask(tf.cast(points, tf.float32), tf.gather(lengths > 2, pieces))
    outlines = tf.RaggedTensor.from_row_lengths(points, tf.gather(lengths, left), validate=False)
    return tf.RaggedTensor.from_row_splits(
        outlines, tf.searchsorted(left, box_splits, out_type=tf.int64), validate=False
    )
