"""Ops that destroy detail, as cameras, compression and obstacles do."""

import math
from typing import TYPE_CHECKING, Annotated

import numpy as np

from augment.core import codecs
from augment.core.arrays import Array
from augment.core.pixels import as_float, as_uint8
from augment.core.random import Seed, normals, words
from augment.ops.declaration import Canvas, Family, Probe, op, tensorflow_form
from augment.ops.effects import Recolor
from augment.ops.kernels import filter as filter_kernels
from augment.ops.parameters import Number
from augment.ops.tensorflow.tensors import Tensor, convolve, size_of, to_double

if TYPE_CHECKING:
    import tensorflow as tf


@op(
    Family.DAMAGE,
    aliases=("ImageCompression", "JPEG", "compression"),
    weakest={"quality": 100},
    probe=Probe("quality", (5, 15, 30, 60, 100)),
    discontinuous=True,
)
def jpeg_quality(
    canvas: Canvas,
    quality: Annotated[int, Number("100 loses least.", (0, 100), [5, 40], None, (0, 100), whole=True)],
) -> Recolor:
    """Encode as JPEG and decode again. Values are cut to 0..1."""
    canvas.require_channels(1, 3)

    def paint(planes: Array) -> Array:
        data = codecs.encode_jpeg_as_tensorflow(as_uint8(planes.transpose(1, 2, 0)), quality)
        return as_float(codecs.decode(data).transpose(2, 0, 1))

    return Recolor(paint)


@tensorflow_form(jpeg_quality)
def tf_jpeg_quality(image: Tensor, quality: Tensor) -> Tensor:
    rough = tf.image.adjust_jpeg_quality(image, quality, dct_method="INTEGER_ACCURATE")
    return tf.ensure_shape(rough, image.shape)


@op(Family.DAMAGE, aliases=("Blur", "smoothing"), probe=Probe("sigma", (0, 1, 2, 4, 8)))
def gaussian_blur(
    canvas: Canvas,
    sigma: Annotated[float, Number("Radius of the blur, in pixels.", (0, 20), [1, 4], 0, (0, 200), curved=True)],
) -> Recolor:
    """Blur with a Gaussian, three sigmas to each side."""

    def paint(planes: Array) -> Array:
        spread = max(sigma * (planes.shape[1] / canvas.height), 1e-3)  # A preview may be smaller than planned.
        radius = math.ceil(3 * spread)
        weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / spread) ** 2)
        return filter_kernels.convolve(planes, (weights / weights.sum()).astype(np.float32))

    return Recolor(paint)


@tensorflow_form(gaussian_blur)
def tf_gaussian_blur(image: Tensor, sigma: Tensor) -> Tensor:
    sigma = tf.maximum(to_double(sigma), 1e-3)
    radius = tf.math.ceil(3 * sigma)
    weights = tf.exp(-0.5 * (tf.range(-radius, radius + 1) / sigma) ** 2)
    return convolve(image, tf.cast(weights / tf.reduce_sum(weights), tf.float32))


@op(Family.DAMAGE, aliases=("GaussNoise", "noise", "grain"), probe=Probe("stddev", (0, 0.05, 0.1, 0.2, 0.4)))
def gaussian_noise(
    seed: Seed,
    stddev: Annotated[float, Number("Strength of the noise.", (0, 0.5), [0.05, 0.15], 0, (0, 100))],
) -> Recolor:
    """Add normally distributed noise to every value."""

    def paint(planes: Array) -> None:
        noise = normals(*seed, planes.size).reshape(*planes.shape[1:], len(planes))
        noise *= np.float32(stddev)
        planes += noise.transpose(2, 0, 1)

    return Recolor(paint)


@tensorflow_form(gaussian_noise)
def tf_gaussian_noise(image: Tensor, seed: Tensor, stddev: Tensor) -> Tensor:
    return image + tf.random.stateless_normal(tf.shape(image), seed, stddev=stddev)


@op(
    Family.DAMAGE, aliases=("CoarseDropout", "RandomErasing", "occlusion"), probe=Probe("size", (0, 0.2, 0.4, 0.6, 0.8))
)
def cutout(
    canvas: Canvas,
    seed: Seed,
    size: Annotated[float, Number("Side of the square, as a share of the shorter side.", (0, 1), 0.4, 0, (0, 1))],
    fill: Annotated[float, Number("The value painted.", (0, 1))] = 0,
) -> Recolor:
    """Paint over a square centred on a random pixel. Boxes and masks stay as they are."""

    def paint(planes: Array) -> None:
        side, scale = int(size * min(canvas.size)), planes.shape[1] / canvas.height
        starts = (int(word) % (2**31 - 1) % n - side // 2 for word, n in zip(words(*seed, 2), canvas.size, strict=True))
        rows, columns = (slice(max(0, round(start * scale)), round((start + side) * scale)) for start in starts)
        planes[:, rows, columns] = fill

    return Recolor(paint)


@tensorflow_form(cutout)
def tf_cutout(image: Tensor, seed: Tensor, size: Tensor, fill: Tensor) -> Tensor:
    height, width = size_of(image)
    side = tf.cast(to_double(size) * to_double(tf.minimum(height, width)), tf.int32)
    start = tf.random.stateless_uniform([2], seed, 0, 2**31 - 1, tf.int32) % [height, width] - side // 2
    rows, columns = tf.range(height)[:, None, None] - start[0], tf.range(width)[:, None] - start[1]
    hidden = (rows >= 0) & (rows < side) & (columns >= 0) & (columns < side)
    return tf.ensure_shape(tf.where(hidden, fill, image), image.shape)
