"""Conversions and filters."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import tensorflow as tf

Tensor = Any
"""A tensor, or whatever TensorFlow converts to one."""
Tensors = Any
"""A sample: a dict of tensors, and of further dicts. It comes out of `tf.cond` untyped."""


def to_float(image: Tensor) -> Tensor:
    return tf.image.convert_image_dtype(image, tf.float32)


def to_uint8(image: Tensor) -> Tensor:
    return tf.image.convert_image_dtype(image, tf.uint8, saturate=True)


def to_double(value: Tensor) -> Tensor:
    if isinstance(value, (list, tuple)):
        return tf.stack([to_double(item) for item in value])
    return tf.cast(tf.convert_to_tensor(value, dtype_hint=tf.float64), tf.float64)


def wide_uniform(seed: Tensor, shape: Tensor) -> Tensor:
    """The usual draws in 0..1, as float64, so that what is made of them rounds as it does in the preview."""
    return to_double(tf.random.stateless_uniform(shape, seed))


def random_places(seed: Tensor, count: Tensor) -> Tensor:
    return tf.argsort(tf.random.stateless_uniform([count], seed), stable=True)


def size_of(image: Tensor) -> Tensor:
    return tf.shape(image)[0], tf.shape(image)[1]


def convolve(image: Tensor, weights: Tensor) -> Tensor:
    """The same weights down the columns, then along the rows, with the edges repeated."""
    radius, planes = tf.size(weights) // 2, tf.transpose(image, [2, 0, 1])[..., None]
    for axis, shape in ((1, [-1, 1, 1, 1]), (2, [1, -1, 1, 1])):
        count = tf.shape(planes)[axis]
        padded = tf.gather(planes, tf.clip_by_value(tf.range(-radius, count + radius), 0, count - 1), axis=axis)
        planes = tf.nn.conv2d(padded, tf.reshape(weights, shape), 1, "VALID")
    return tf.ensure_shape(tf.transpose(planes[..., 0], [1, 2, 0]), image.shape)
