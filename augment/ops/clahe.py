"""Adaptive equalisation, as OpenCV does it. Colours go through CIE Lab, in float64, so that levels round alike."""

from typing import TYPE_CHECKING, Annotated

import numpy as np

from augment.core.arrays import Array
from augment.core.pixels import as_uint8
from augment.ops.declaration import Canvas, Family, op, tensorflow_form
from augment.ops.effects import Recolor
from augment.ops.parameters import Number
from augment.ops.tensorflow.tensors import Tensor, size_of, to_double, to_uint8

if TYPE_CHECKING:
    import tensorflow as tf

TO_XYZ = [[0.433953, 0.376219, 0.189828], [0.212671, 0.715160, 0.072169], [0.017758, 0.109477, 0.872765]]
"""From linear sRGB, with white at 1, 1, 1."""
_BYTES = np.arange(256) / 255
_LINEAR = np.where(_BYTES > 0.04045, ((_BYTES + 0.055) / 1.055) ** 2.4, _BYTES / 12.92)


@op(Family.COLOR, aliases=("adaptive histogram equalization", "equalize_adapthist"), discontinuous=True)
def clahe(
    canvas: Canvas,
    clip_limit: Annotated[
        float, Number("How many times the contrast may grow.", (1, 16), [1, 4], 1, (0.01, 256), curved=True)
    ] = 4,
    tiles: Annotated[int, Number("Along each side.", (1, 16), limits=(1, 64), whole=True, drawn=False)] = 8,
) -> Recolor:
    """Equalise the lightness tile by tile, with a limit on the contrast."""
    canvas.require_channels(1, 3)

    def paint(planes: Array) -> Array:
        levels = as_uint8(planes.transpose(1, 2, 0))
        if len(planes) == 1:
            return (_equalized(levels[..., 0], clip_limit, tiles) / 255).astype(np.float32)[None]
        xyz = _LINEAR[levels] @ np.transpose(TO_XYZ)
        roots = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
        lightness = np.rint((116 * roots[..., 1] - 16) * 2.55).astype(np.intp)
        # In Lab, a and b are differences between the roots, so moving all three alike keeps the colour.
        roots += ((_equalized(lightness, clip_limit, tiles) / 2.55 + 16) / 116 - roots[..., 1])[..., None]
        xyz = np.where(roots > 0.206893, roots * roots * roots, (roots - 16 / 116) / 7.787)
        linear = np.clip(xyz @ np.linalg.inv(TO_XYZ).T, 0, 1).astype(np.float32)
        colours = np.where(linear > 0.0031308, 1.055 * linear ** np.float32(1 / 2.4) - 0.055, 12.92 * linear)
        return np.ascontiguousarray(colours.transpose(2, 0, 1))

    return Recolor(paint)


def _equalized(levels: Array, clip_limit: float, tiles: int) -> Array:
    """H×W levels of 255, each looked up in the tables of the four nearest tiles."""
    # If either side does not divide, OpenCV pads both.
    sides = [n // tiles + bool(levels.shape[0] % tiles or levels.shape[1] % tiles) for n in levels.shape]
    padded = np.pad(levels, [(0, side * tiles - n) for side, n in zip(sides, levels.shape, strict=True)], "reflect")
    tile_of = np.add.outer(np.arange(tiles).repeat(sides[0]) * tiles, np.arange(tiles).repeat(sides[1]))
    counts = np.bincount((tile_of * 256 + padded).ravel(), minlength=tiles * tiles * 256).reshape(-1, 256)
    cut = np.minimum(counts, max(int(clip_limit * sides[0] * sides[1] / 256), 1))
    each, rest = np.divmod((counts - cut).sum(axis=1, keepdims=True), 256)
    turn, offset = np.divmod(np.arange(256), 256 // np.maximum(rest, 1))
    spread = cut + each + ((offset == 0) & (turn < rest))
    tables = np.rint(spread.cumsum(axis=1) * 255 / (sides[0] * sides[1])).ravel()
    rows, columns = (_neighbours(n, side, tiles) for n, side in zip(levels.shape, sides, strict=True))
    parts = (
        tables[np.add.outer(row * tiles, column) * 256 + levels] * np.outer(down, across)
        for row, down in rows
        for column, across in columns
    )
    return np.asarray(sum(parts))


def _neighbours(count: int, side: int, tiles: int) -> list[tuple[Array, Array]]:
    """For each pixel along an axis: the tile before it and the one after it, with their weights."""
    first, weight = np.divmod(np.arange(count) / side - 0.5, 1)
    return [(np.clip(first + n, 0, tiles - 1).astype(np.intp), weight if n else 1 - weight) for n in (0, 1)]


@tensorflow_form(clahe)
def tf_clahe(image: Tensor, clip_limit: Tensor, tiles: int) -> Tensor:
    def of_grey() -> Tensor:
        return tf.cast(equalize_tiles(tf.cast(levels[..., 0], tf.int32), clip_limit, tiles) / 255, tf.float32)[
            ..., None
        ]

    def of_colours() -> Tensor:
        values = to_double(levels) / 255 * to_double([1, 1, 1])
        linear = tf.where(values > 0.04045, ((values + 0.055) / 1.055) ** 2.4, values / 12.92)
        xyz = tf.tensordot(linear, to_double(TO_XYZ), [[2], [1]])
        roots = tf.where(xyz > 0.008856, xyz ** (1 / 3), 7.787 * xyz + 16 / 116)
        lightness = tf.cast(tf.round((116 * roots[..., 1] - 16) * 2.55), tf.int32)
        roots += ((equalize_tiles(lightness, clip_limit, tiles) / 2.55 + 16) / 116 - roots[..., 1])[..., None]
        xyz = tf.where(roots > 0.206893, roots**3, (roots - 16 / 116) / 7.787)
        linear = tf.clip_by_value(tf.tensordot(xyz, tf.linalg.inv(to_double(TO_XYZ)), [[2], [1]]), 0, 1)
        return tf.cast(tf.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear), tf.float32)

    levels = to_uint8(image)
    return tf.ensure_shape(tf.cond(tf.shape(image)[2] == 1, of_grey, of_colours), image.shape)


def equalize_tiles(levels: Tensor, clip_limit: Tensor, tiles: int) -> Tensor:
    def mirrored(axis: int) -> Tensor:
        last = size[axis] - 1
        return last - tf.abs(tf.range(sides[axis] * tiles) % tf.maximum(2 * last, 1) - last)

    def neighbours(axis: int) -> list[tuple[Tensor, Tensor]]:
        places = to_double(tf.range(size[axis])) / to_double(sides[axis]) - 0.5
        first, weight = tf.cast(tf.floor(places), tf.int32), places % 1
        return [(tf.clip_by_value(first + n, 0, tiles - 1), weight if n else 1 - weight) for n in (0, 1)]

    size = tf.stack(size_of(levels))
    sides = size // tiles + tf.cast(tf.reduce_any(size % tiles > 0), tf.int32)
    padded = tf.gather(tf.gather(levels, mirrored(0)), mirrored(1), axis=1)
    tile_of = tf.repeat(tf.range(tiles), sides[0])[:, None] * tiles + tf.repeat(tf.range(tiles), sides[1])
    counts = tf.reshape(tf.math.bincount(tile_of * 256 + padded, minlength=tiles * tiles * 256), [-1, 256])
    area = to_double(sides[0] * sides[1])
    cut = tf.minimum(counts, tf.maximum(tf.cast(to_double(clip_limit) * area / 256, tf.int32), 1))
    excess = tf.reduce_sum(counts - cut, 1, keepdims=True)
    step = 256 // tf.maximum(excess % 256, 1)
    gets_one_more = (tf.range(256) % step == 0) & (tf.range(256) // step < excess % 256)
    spread = cut + excess // 256 + tf.cast(gets_one_more, tf.int32)
    tables = tf.reshape(tf.round(to_double(tf.cumsum(spread, 1)) * 255 / area), [-1])
    return sum(
        tf.gather(tables, (row[:, None] * tiles + column) * 256 + levels) * down[:, None] * across
        for row, down in neighbours(0)
        for column, across in neighbours(1)
    )
