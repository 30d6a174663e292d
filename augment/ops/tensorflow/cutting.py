"""Cutting boxes and polygons to the picture, as `core.geometry` does."""

from typing import TYPE_CHECKING

from augment.ops.tensorflow.settings import MIN_VISIBLE
from augment.ops.tensorflow.tensors import Tensor, Tensors, to_double

if TYPE_CHECKING:
    import tensorflow as tf


def area_of(boxes: Tensor) -> Tensor:
    return tf.reduce_prod(boxes[:, 2:] - boxes[:, :2], 1)


def overlap_of(first: Tensor, second: Tensor) -> Tensor:
    """NxM: the area that each of the first boxes shares with each of the second."""
    sides = tf.minimum(first[:, None, 2:], second[:, 2:]) - tf.maximum(first[:, None, :2], second[:, :2])
    return tf.reduce_prod(tf.maximum(sides, 0), 2)


def object_columns(s: Tensors) -> list[str]:
    """The keys that have a row for each box."""
    columns = {"boxes", "box_labels", "oriented_boxes", "polygons", "instance_masks", "box_fields"}
    if "keypoints" in s and s["keypoints"].shape.rank == 3:  # Otherwise they belong to the whole picture.
        columns.add("keypoints")
    return sorted((columns | {"box_share", "first_corners", "had_outline"}) & s.keys())


def keep_objects(s: Tensors, kept: Tensor) -> Tensors:
    rows = tf.where(kept)[:, 0]
    columns = {key: s[key] for key in object_columns(s)}
    return {**s, **tf.nest.map_structure(lambda column: tf.gather(column, rows), columns)}


def cut_boxes(s: Tensors, boxes: Tensor) -> Tensors:
    """Cuts boxes to the picture, and drops those with too little left, with all that belongs to them."""
    cut = tf.clip_by_value(boxes, 0, 1)
    s = dict(s, boxes=tf.cast(cut, tf.float32), box_share=s.get("box_share", 1.0) * (area_of(cut) / area_of(boxes)))
    return keep_objects(s, (s["box_share"] > MIN_VISIBLE) & tf.reduce_all(s["boxes"][:, 2:] > s["boxes"][:, :2], 1))


def piece_of_each_vertex(polygons: Tensor) -> Tensor:
    """Ragged ops would do as well, but make a much larger graph."""
    splits = tf.cast(polygons.nested_row_splits[1], tf.int32)
    return tf.searchsorted(splits, tf.range(tf.shape(polygons.flat_values)[0]), "right") - 1


def next_vertex(pieces: Tensor) -> Tensor:
    following = tf.range(tf.size(pieces)) + 1
    is_last = following == tf.searchsorted(pieces, pieces, "right")
    return tf.where(is_last, tf.searchsorted(pieces, pieces), following)


def cut_polygons(polygons: Tensor, frames: Tensor = None) -> Tensor:
    """Sutherland and Hodgman's method, on all pieces at once. A piece with under three vertices left is dropped.

    They are cut to the picture, unless `frames` has a box for each piece.
    """
    box_splits, piece_splits = polygons.nested_row_splits
    points, count = to_double(polygons.flat_values), tf.size(piece_splits) - 1
    pieces = piece_of_each_vertex(polygons)
    for side in range(4):
        axis, inward, following = side % 2, 1 - 2 * (side // 2), next_vertex(pieces)
        edge = to_double(side // 2) if frames is None else tf.gather(frames[:, side : side + 1], pieces)
        depth = (tf.gather(points, [axis], axis=1) - edge) * inward
        next_depth = tf.gather(depth, following)
        crossings = points + (tf.gather(points, following) - points) * (depth / (depth - next_depth))
        crossings = tf.where([axis == 0, axis == 1], edge, crossings)
        kept = tf.where(tf.concat([depth >= 0, depth * next_depth < 0], 1))
        points, pieces = tf.gather_nd(tf.stack([points, crossings], 1), kept), tf.gather(pieces, kept[:, 0])
    lengths = tf.math.unsorted_segment_sum(tf.ones_like(pieces, tf.int64), pieces, count)
    left = tf.where(lengths > 2)[:, 0]
    points = tf.boolean_mask(tf.cast(points, tf.float32), tf.gather(lengths > 2, pieces))
    outlines = tf.RaggedTensor.from_row_lengths(points, tf.gather(lengths, left), validate=False)
    return tf.RaggedTensor.from_row_splits(
        outlines, tf.searchsorted(left, box_splits, out_type=tf.int64), validate=False
    )
