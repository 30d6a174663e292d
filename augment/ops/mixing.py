"""Ops that make one record of several. The plan draws the partners, and takes them through the earlier steps."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.geometry import areas, overlaps
from augment.core.random import Seed, units, wide_units
from augment.ops.crop import Ground
from augment.ops.declaration import Canvas, Entry, Family, op, tensorflow_form
from augment.ops.effects import Cover, Mix, Move, Piece, Resample, Window
from augment.ops.parameters import Number, Pair
from augment.ops.resize import resize_longer, resize_with_pad, tf_resize, tf_resize_longer, tf_resize_with_pad
from augment.ops.tensorflow.cutting import area_of, keep_objects, overlap_of
from augment.ops.tensorflow.mixing import cover_with, overlay, pasted_shapes, rectangle
from augment.ops.tensorflow.moves import window
from augment.ops.tensorflow.tensors import Tensor, Tensors, size_of, to_double, wide_uniform

if TYPE_CHECKING:
    import tensorflow as tf

Alpha = Annotated[
    float,
    Number("Of the Beta distribution. Small values favour one picture.", (0.1, 32), limits=(0.01, 1e4), curved=True),
]
_USUAL_TILE = 640
YOLO_GREY = 0.447059
"""114 of 255. With a fill that is so exact a level, a mosaic of bytes stays bytes, which is quicker."""


def own_share(draws: Array, alpha: float) -> float:
    """From Beta(alpha, alpha), by way of Bailey's formula for Student's t. It takes two draws, and rejects none."""
    power, cos = (1 - draws[0]) ** (1 / alpha), math.cos(2 * math.pi * draws[1])
    return min(max(0.5 + cos * math.sqrt((1 - power) / (power + (1 - power) * cos * cos)) / 2, 0), 1)


def tf_own_share(draws: Tensor, alpha: Tensor) -> Tensor:
    power, cos = (1 - draws[0]) ** (1 / to_double(alpha)), tf.cos(6.283185307179586 * draws[1])
    return tf.clip_by_value(0.5 + cos * tf.sqrt((1 - power) / (power + (1 - power) * cos * cos)) / 2, 0, 1)


def _whole(canvas: Canvas) -> Piece:
    return Piece(canvas.size, (), Window(0, 0, canvas.size))


def _if_it_changes(resample: Resample) -> tuple[Resample, ...]:
    return () if resample.before == resample.size else (resample,)


def _stretched(partner: Canvas, size: Size) -> tuple[Resample, ...]:
    return _if_it_changes(Resample(partner.size, size, antialias=True))


@op(Family.MIXING, aliases=("blend",), partners=1)
def mixup(canvas: Canvas, seed: Seed, partners: Sequence[Canvas], alpha: Alpha = 1) -> Mix:
    """Blend the picture with another, and their labels alike. The boxes of both stay."""
    opacity = float(np.float32(1 - own_share(wide_units(seed, 2), alpha)))
    other = Piece(partners[0].size, _stretched(partners[0], canvas.size), Window(0, 0, canvas.size), opacity)
    return Mix(canvas.size, (_whole(canvas), other))


@tensorflow_form(mixup)
def tf_mixup(s: Tensors, seed: Tensor, partners: list[Tensors], alpha: Tensor) -> Tensors:
    height, width = size_of(s["image"])
    other = tf_resize(partners[0], height, width, antialias=True)
    return overlay(s, other, tf.cast(1 - tf_own_share(wide_uniform(seed, [2]), alpha), tf.float32)[None, None])


@op(Family.MIXING, aliases=("patch mix",), partners=1, reads_outlines=True)
def cutmix(canvas: Canvas, seed: Seed, partners: Sequence[Canvas], alpha: Alpha = 1) -> Mix | tuple[()]:
    """Replace a rectangle with the same part of another picture. Labels mix by their areas."""
    size, draws = np.array(canvas.size), wide_units(seed, 4)
    centre, reach = np.floor(draws[2:] * size), np.floor(size * (math.sqrt(1 - own_share(draws, alpha)) / 2))
    start, end = np.maximum(centre - reach, 0).astype(int), np.minimum(centre + reach, size).astype(int)
    (top, left), (height, width) = start.tolist(), (end - start).tolist()
    if not (height and width):
        return ()
    moves: tuple[Move, ...] = *_stretched(partners[0], canvas.size), Window(top, left, (height, width))
    other = Piece(partners[0].size, moves, Window(-top, -left, canvas.size))
    return Mix(
        canvas.size, (_whole(canvas), other), cover=Cover(canvas.size, np.hstack([start / size, end / size])[None])
    )


@tensorflow_form(cutmix)
def tf_cutmix(s: Tensors, seed: Tensor, partners: list[Tensors], alpha: Tensor) -> Tensors:
    def patched() -> Tensors:
        top, left, bottom, right = tf.unstack(tf.cast(tf.concat([start, end], 0), tf.int32), 4)
        other = window(tf_resize(partners[0], height, width, antialias=True), top, left, bottom - top, right - left)
        box = tf.concat([start / size, end / size], 0)[None]
        return cover_with(s, window(other, -top, -left, height, width), box, rectangle(box, s["image"]), True)

    height, width = size_of(s["image"])
    size, draws = to_double([height, width]), wide_uniform(seed, [4])
    centre, reach = tf.floor(draws[2:] * size), tf.floor(size * (tf.sqrt(1 - tf_own_share(draws, alpha)) / 2))
    start, end = tf.maximum(centre - reach, 0), tf.minimum(centre + reach, size)
    return tf.cond(tf.reduce_all(end > start), patched, lambda: s)


def _tile_for(size: Size, channels: int) -> Entry:
    return {"size": min(max(size), _USUAL_TILE)}


@op(Family.MIXING, aliases=("Mosaic4", "collage"), partners=3, suit=_tile_for)
def mosaic(
    canvas: Canvas,
    seed: Seed,
    partners: Sequence[Canvas],
    size: Annotated[
        int,
        Number(
            "Each picture's longer side, and half the result's. 0 takes this picture's.",
            (0, 2048),
            limits=(0, 32750),
            whole=True,
            curved=True,
        ),
    ] = 0,
    centre_range: Annotated[
        tuple[float, float], Pair("Where the four meet, as a share of each side.", (0, 1), limits=(0, 1))
    ] = (0.25, 0.75),
    fill: Ground = YOLO_GREY,
) -> Mix:
    """Join four pictures at a random point, with this one at the top left, as YOLO does."""
    size, (low, high) = size or max(canvas.size), centre_range
    shares = (low + (high - low) * draw for draw in wide_units(seed, 2).tolist())
    y, x = (int(min(max(share * 2 * size, 1), 2 * size - 1)) for share in shares)
    pieces = []
    for number, picture in enumerate((canvas, *partners)):
        resample = resize_longer(picture, size, antialias=True)
        top, left = y - resample.size[0] * (number < 2), x - resample.size[1] * (number % 2 == 0)
        pieces.append(Piece(picture.size, _if_it_changes(resample), Window(-top, -left, (2 * size, 2 * size))))
    return Mix((2 * size, 2 * size), tuple(pieces), fill)


@tensorflow_form(mosaic)
def tf_mosaic(
    s: Tensors, seed: Tensor, partners: list[Tensors], size: Tensor, centre_range: Tensor, fill: Tensor
) -> Tensors:
    longer, (low, high) = tf.reduce_max(size_of(s["image"])), centre_range
    size = tf.where(size > 0, size, longer) if tf.is_tensor(size) else size or longer
    centre = tf.cast((low + (high - low) * wide_uniform(seed, [2])) * 2 * to_double(size), tf.int32)
    y, x = tf.unstack(tf.clip_by_value(centre, 1, 2 * size - 1), 2)
    for number, picture in enumerate([s, *partners]):
        tile = tf_resize_longer(picture, size, antialias=True)
        height, width = size_of(tile["image"])
        top, left = y - height * int(number < 2), x - width * int(number % 2 == 0)
        tile = window(tile, -top, -left, 2 * size, 2 * size, fill)
        box = to_double([[top, left, top + height, left + width]]) / to_double(2 * size)
        s = overlay(s, tile, tf.cast(rectangle(box, tile["image"]), tf.float32)) if number else tile
    return s


@op(Family.MIXING, aliases=("SimpleCopyPaste", "paste objects"), partners=1, reads_outlines=True)
def copy_paste(
    canvas: Canvas,
    seed: Seed,
    partners: Sequence[Canvas],
    share: Annotated[float, Number("Each object's chance of being pasted.", (0, 1), neutral=0, limits=(0, 1))] = 1,
    max_overlap: Annotated[
        float, Number("An object stays behind if its box hides more of any box than this.", (0, 1), 0.8, limits=(0, 1))
    ] = 0.3,
) -> Mix:
    """Paste another picture's objects, cut out by their masks, or by their boxes if the data has no masks."""

    def choose(beneath: Array, boxes: Array) -> Array:
        hides_little = (overlaps(boxes, beneath) <= max_overlap * areas(beneath)).all(axis=1)
        return np.asarray(hides_little & (units(seed, len(boxes)) < np.float32(share)))

    resample, padding = resize_with_pad(partners[0], *canvas.size, antialias=True)
    other = Piece(partners[0].size, (*_if_it_changes(resample), padding), Window(0, 0, canvas.size), choose=choose)
    return Mix(canvas.size, (_whole(canvas), other))


@tensorflow_form(copy_paste)
def tf_copy_paste(s: Tensors, seed: Tensor, partners: list[Tensors], share: Tensor, max_overlap: Tensor) -> Tensors:
    height, width = size_of(s["image"])
    other = tf_resize_with_pad(partners[0], height, width, antialias=True)
    if "boxes" not in s:
        return overlay(s, other, tf.zeros([1, 1]))
    beneath, boxes = to_double(s["boxes"]), to_double(other["boxes"])
    hides_little = tf.reduce_all(overlap_of(boxes, beneath) <= to_double(max_overlap) * area_of(beneath), 1)
    other = keep_objects(other, hides_little & (tf.random.stateless_uniform(tf.shape(boxes)[:1], seed) < share))
    shapes = pasted_shapes(other)
    other = keep_objects(other, tf.reduce_any(shapes, [1, 2]))
    return cover_with(s, other, to_double(other["boxes"]), tf.reduce_any(shapes, 0), False)
