"""Laying one sample over another of its size, as `effects.Mix` and `pipeline.covering` do."""

from typing import TYPE_CHECKING, Any

from augment.ops.tensorflow.cutting import (
    cut_polygons,
    keep_objects,
    object_columns,
    overlap_of,
    piece_of_each_vertex,
)
from augment.ops.tensorflow.refitting import bounds_of_vertices, fit_to_outlines, span_of
from augment.ops.tensorflow.settings import MIN_VISIBLE
from augment.ops.tensorflow.tensors import Tensor, Tensors, size_of, to_double

if TYPE_CHECKING:
    import tensorflow as tf


def pixels_inside(boxes: Tensor, image: Tensor) -> tuple[Tensor, Tensor]:
    """NxH and NxW: whether the middle of each row, and of each column, lies in each box."""
    ys, xs = ((to_double(tf.range(n)) + 0.5) / to_double(n) for n in size_of(image))
    top, left, bottom, right = tf.split(to_double(boxes), 4, 1)
    return (ys >= top) & (ys < bottom), (xs >= left) & (xs < right)


def rectangle(box: Tensor, image: Tensor) -> Tensor:
    rows, columns = pixels_inside(box, image)
    return rows[0, :, None] & columns[0]


def pasted_shapes(s: Tensors) -> Tensor:
    """NxHxW."""
    if "instance_masks" in s:
        return tf.cast(s["instance_masks"], tf.bool)
    if "polygons" in s:
        raise ValueError('TensorFlow cannot fill polygons. To paste their objects, give "instance_masks" too.')
    rows, columns = pixels_inside(s["boxes"], s["image"])
    return rows[:, :, None] & columns[:, None]


def stacked(first: Tensor, second: Tensor) -> Tensor:
    """Rows below rows. Where those of one are longer, as with more keypoints, the others are padded."""

    def padded(rows: Tensor) -> Tensor:
        more = tf.pad(tf.maximum(tf.shape(first), tf.shape(second))[1:] - tf.shape(rows)[1:], [[1, 0]])
        return tf.pad(rows, tf.stack([0 * more, more], 1), constant_values=tf.zeros([], rows.dtype))

    if isinstance(first, tf.RaggedTensor) or first.shape.rank == 1:
        return tf.concat([first, second], 0)
    return tf.ensure_shape(tf.concat([padded(first), padded(second)], 0), [None, *first.shape[1:]])


def overlay(s: Tensors, other: Tensors, cover: Tensor) -> Tensors:
    """`cover` is how much of the other shows at each pixel. The objects of both stay."""

    def blended(own: Tensor, theirs: Tensor) -> Tensor:
        weights = cover if own.shape.rank == 2 else cover[..., None]
        return tf.ensure_shape(own * (1 - weights) + theirs * weights, own.shape)

    def chosen(own: Tensor, theirs: Tensor) -> Tensor:
        return tf.ensure_shape(
            tf.where((cover if own.shape.rank == 2 else cover[..., None]) > 0.5, theirs, own), own.shape
        )

    def joined(own: Tensors, theirs: Tensors, join: Tensor) -> Tensors:
        return {key: joined(own[key], theirs[key], join) for key in own} if isinstance(own, dict) else join(own, theirs)

    if "keypoints" in s and s["keypoints"].shape.rank != 3:
        raise ValueError("Keypoints that belong to the whole picture cannot be mixed. Leave them out.")
    joins: dict[str, Any] = {"image": blended, "smooth_layers": blended, "mask": chosen, "layers": chosen}
    joins |= dict.fromkeys(["source_labels", "source_vectors", *object_columns(s)], stacked)
    result = {key: joined(value, other[key], joins[key]) if key in joins else value for key, value in s.items()}
    if "shares" in s:
        result["shares"] = tf.concat([s["shares"] * (1 - cover[..., None]), other["shares"] * cover[..., None]], 2)
    return result


def cover_with(s: Tensors, other: Tensors, boxes: Tensor, hidden: Tensor, is_rectangle: bool) -> Tensors:
    """The other sample hides this one where `hidden` is set, which is within `boxes`."""
    if "boxes" not in s:
        return overlay(s, other, tf.cast(hidden, tf.float32))
    s = uncovered_boxes(s, hidden)
    if "instance_masks" in s:
        s["instance_masks"] = tf.where(hidden, tf.zeros_like(s["instance_masks"]), s["instance_masks"])
    if "keypoints" in s:
        size = tf.stack(size_of(hidden))
        places = tf.clip_by_value(tf.cast(to_double(s["keypoints"][..., :2]) * to_double(size), tf.int32), 0, size - 1)
        seen = tf.where(tf.gather_nd(hidden, places)[..., None], 0.0, s["keypoints"][..., 2:])
        s["keypoints"] = tf.concat([s["keypoints"][..., :2], seen], -1)
    if "polygons" in s:
        s["polygons"] = uncovered_polygons(s["polygons"], boxes, is_rectangle)
    s = overlay(s, other, tf.cast(hidden, tf.float32))
    return fit_to_outlines(s, tf.reduce_any(overlap_of(to_double(s["boxes"]), boxes) > 0, 1))


def uncovered_boxes(s: Tensors, hidden: Tensor) -> Tensors:
    """Each shrinks to the pixels of it that still show."""
    rows, columns = (to_double(inside) for inside in pixels_inside(s["boxes"], hidden))
    clear = to_double(~hidden)
    in_rows, in_columns = rows * tf.matmul(columns, clear, transpose_b=True), columns * (rows @ clear)
    pixels, showing = tf.reduce_sum(rows, 1) * tf.reduce_sum(columns, 1), tf.reduce_sum(in_rows, 1)
    before, after = (
        tf.gather(tf.stack([*span_of(down > 0), *span_of(across > 0)], 1), [0, 2, 1, 3], axis=1)
        for down, across in ((rows, columns), (in_rows, in_columns))
    )
    boxes = tf.where((before != after) & (pixels > 0)[:, None], tf.cast(after, tf.float32), s["boxes"])
    share = s["box_share"] * tf.where(pixels > 0, showing / pixels, 1)
    return keep_objects(dict(s, boxes=boxes, box_share=share), share > MIN_VISIBLE)


def uncovered_polygons(polygons: Tensor, boxes: Tensor, is_rectangle: bool) -> Tensor:
    """A piece that meets a rectangle is split around it. Where one meets a pasted object, only the mask is left."""
    pieces, owners = polygons.values, polygons.value_rowids()
    bounds = to_double(bounds_of_vertices(polygons, piece_of_each_vertex(polygons), pieces.nrows()))
    meets = tf.reduce_any(overlap_of(bounds, boxes) > 0, 1)
    if not is_rectangle:
        hits = tf.math.unsorted_segment_sum(tf.cast(meets, tf.int32), owners, polygons.nrows())
        kept = tf.where(tf.gather(hits, owners) == 0)[:, 0]
        return tf.RaggedTensor.from_value_rowids(tf.gather(pieces, kept), tf.gather(owners, kept), polygons.nrows())
    top, left, bottom, right = tf.unstack(boxes[0], 4)
    frames = to_double(
        [[0, 0, 1, 1], [0, 0, top, 1], [top, 0, bottom, left], [top, right, bottom, 1], [bottom, 0, 1, 1]]
    )
    pairs = tf.where(tf.where(meets[:, None], overlap_of(bounds, frames) * [0, 1, 1, 1, 1] > 0, tf.range(5) == 0))
    parts = tf.RaggedTensor.from_value_rowids(
        tf.gather(pieces, pairs[:, 0]), tf.gather(owners, pairs[:, 0]), polygons.nrows()
    )
    return cut_polygons(parts, tf.gather(frames, pairs[:, 1]))
