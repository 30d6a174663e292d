"""Steps that name classes, as `pipeline.classes` runs them. Here a class is known by its id."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from augment.ops.tensorflow.tensors import Tensor, Tensors, to_double

if TYPE_CHECKING:
    import tensorflow as tf


def when(s: Tensors, condition: Tensor, step: Callable[[Tensors], Tensors]) -> Tensors:
    return tf.cond(condition, lambda: step(s), lambda: s)


def require_class_ids(s: Tensors) -> None:
    if any(s[key].dtype == tf.string for key in s.keys() & {"label", "box_labels"}):
        raise ValueError('These steps know classes by their ids. Give "label" and "box_labels" as numbers.')


def has_class(s: Tensors, of_pictures: list[int], of_boxes: list[int]) -> Tensor:
    def is_among(ids: Tensor, wanted: list[int]) -> Tensor:
        return tf.reduce_any(tf.reshape(to_double(ids), [-1, 1]) == tf.constant(wanted, tf.float64))

    if not s.keys() & {"label", "label_vector", "box_labels"}:
        raise ValueError('A step names classes, and the sample has no "label", "label_vector" or "box_labels".')
    require_class_ids(s)
    found = is_among(s.get("box_labels", tf.zeros([0])), of_boxes)
    if "label" in s and s["label"].dtype.is_integer:
        found |= is_among(s.get("source_labels", s["label"]), of_pictures)
    if "label_vector" in s:
        found |= is_among(tf.where(s.get("source_vectors", s["label_vector"]) > 0)[:, -1], of_pictures)
    return found


def swap_classes(
    s: Tensors, of_pictures: list[list[int]], of_boxes: list[list[int]], of_masks: list[list[int]]
) -> Tensors:
    def swapped(ids: Tensor, pairs: list[list[int]]) -> Tensor:
        result = ids
        for old, new in pairs + [pair[::-1] for pair in pairs]:
            result = tf.where(to_double(ids) == old, tf.cast(new, ids.dtype), result)
        return result

    require_class_ids(s)
    s = dict(s)
    for key, pairs in (("label", of_pictures), ("source_labels", of_pictures), ("box_labels", of_boxes)):
        if key in s and s[key].dtype.is_integer:
            s[key] = swapped(s[key], pairs)
    for key in sorted(s.keys() & {"label_vector", "source_vectors"}):
        places = tf.range(tf.shape(s[key])[-1])
        s[key] = tf.ensure_shape(tf.gather(s[key], swapped(places, of_pictures), axis=-1), s[key].shape)
    if "mask" in s and not s.keys() & {"label", "label_vector", "box_labels"}:
        if s["mask"].dtype.is_integer and any(max(pair) > s["mask"].dtype.max for pair in of_masks):
            raise ValueError('"swap_classes" names an id that the mask\'s dtype cannot hold.')
        s["mask"] = swapped(s["mask"], of_masks)
    return s
