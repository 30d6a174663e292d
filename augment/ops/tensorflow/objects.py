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
    columns = "boxes", "box_share", "box_labels", "oriented_boxes", "polygons", "instance_masks", "box_fields"
    for key in (*columns, "keypoints") if "keypoints" in s and s["keypoints"].shape.rank == 3 else columns:
        if key in s:
            s[key] = tf.nest.map_structure(lambda column: tf.gather(column, rows), s[key])
    return s


def cut_polygons(polygons: Tensor) -> Tensor:
    """Sutherland and Hodgman's method, on all pieces at once. A piece with under three vertices left is dropped."""
    points, owners = to_double(polygons.flat_values), polygons.values.value_rowids()
    count = polygons.values.nrows()
    for axis, edge, inward in ((0, 0, 1), (1, 0, 1), (0, 1, -1), (1, 1, -1)):
        splits = tf.ragged.segment_ids_to_row_splits(owners, count)
        following = tf.range(tf.size(owners, tf.int64)) + 1
        following = tf.where(following < tf.gather(splits, owners + 1), following, tf.gather(splits, owners))
        depth = (points[:, axis] - edge) * inward
        next_depth = tf.gather(depth, following)
        crossings = points + (tf.gather(points, following) - points) * (depth / (depth - next_depth))[:, None]
        crossings = tf.where([axis == 0, axis == 1], to_double(edge), crossings)
        kept = tf.stack([depth >= 0, depth * next_depth < 0], 1)
        points = tf.boolean_mask(tf.stack([points, crossings], 1), kept)
        owners = tf.boolean_mask(tf.stack([owners, owners], 1), kept)
    pieces = tf.RaggedTensor.from_value_rowids(tf.cast(points, tf.float32), owners, count, validate=False)
    left = tf.where(pieces.row_lengths() > 2)[:, 0]
    boxes = tf.gather(polygons.value_rowids(), left)
    return tf.RaggedTensor.from_value_rowids(tf.gather(pieces, left), boxes, polygons.nrows(), validate=False)
