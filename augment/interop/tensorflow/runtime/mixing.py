"""Drawing partners, and the mixed label, as `pipeline.planner` and `pipeline.labels` do."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from augment.interop.tensorflow.runtime.classes import require_class_ids
from augment.interop.tensorflow.runtime.draws import integer
from augment.interop.tensorflow.runtime.samples import to_gray, to_rgb
from augment.ops.tensorflow.tensors import Tensor, Tensors, to_double

if TYPE_CHECKING:
    import tensorflow as tf

Pool = dict[str, Any]


def require_pool(pool: Pool | None) -> None:
    if pool is None:
        raise ValueError(
            'These steps mix records. Pass pool={"size": N, "fetch": F, "classes": C}, where F(i) gives sample i of N, '
            "and C is the greatest label plus 1. A module that reads a source has pool_of(split) for that."
        )


def with_label_vector(s: Tensors, classes: int) -> Tensors:
    if "label_vector" in s or "label" not in s or not s["label"].dtype.is_integer:
        return s
    return dict(s, label_vector=tf.one_hot(s["label"], classes))


def ready_to_mix(s: Tensors, pool: Pool) -> Tensors:
    """From here on, a sample has each source's label, and a map of each one's share of every pixel."""
    if not s.keys() & {"label", "label_vector"}:
        return s
    require_class_ids(s)
    s = with_label_vector(s, pool["classes"])
    own = {"source_labels": "label", "source_vectors": "label_vector"}
    shares = tf.ones([*tf.unstack(tf.shape(s["image"])[:2]), 1])
    return dict(s, shares=shares, **{key: s[name][None] for key, name in own.items() if name in s})


def partner(s: Tensors, seed: Tensor, index: Tensor, pool: Pool, earlier_steps: Callable[..., Tensors]) -> Tensors:
    """Any record but the one with this index, after the earlier steps, with draws of its own."""
    key, size = tf.random.stateless_uniform([], seed, None, None, tf.int64), pool["size"]
    place = (tf.cast(index, tf.int64) + 1 + tf.cast(integer([key, 0], 0, max(size - 2, 0)), tf.int64)) % size
    sample = pool["fetch"](place)
    image, channels = tf.convert_to_tensor(sample["image"]), tf.shape(s["image"])[2]
    cases = [(channels == 3, lambda: to_rgb(image)), (channels == 1, lambda: to_gray(image))]
    image = tf.ensure_shape(tf.case(cases, lambda: image), [None, None, s["image"].shape[2]])
    return earlier_steps(dict(sample, image=image), key, place)


def with_mixed_label(s: Tensors) -> Tensors:
    """The one label is the class with the greatest share, or the mean of measurements."""
    result = {key: value for key, value in s.items() if key not in ("shares", "source_labels", "source_vectors")}
    if "shares" not in s:
        return result
    totals = tf.maximum(tf.reduce_sum(to_double(s["shares"]), [0, 1]), 0)
    total = tf.reduce_sum(totals)
    shares = tf.where(total > 0, totals / total, tf.one_hot(0, tf.size(totals), dtype=tf.float64))
    if (labels := s.get("source_labels")) is not None and labels.dtype.is_integer:
        by_class = tf.reduce_sum(shares * to_double(labels[:, None] == labels), 1)
        result["label"] = labels[tf.argmax(tf.round(by_class * 1e4))]  # Of equal shares, the first.
    elif labels is not None:
        result["label"] = tf.cast(tf.reduce_sum(shares * to_double(labels)), labels.dtype)
    if "source_vectors" in s:
        result["label_vector"] = tf.cast(tf.tensordot(shares, to_double(s["source_vectors"]), 1), tf.float32)
    return result
