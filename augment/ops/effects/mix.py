"""The effect that lays several pictures on one canvas."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.geometry import pixels_inside
from augment.core.pixels import as_float, copy_as_float, is_packed
from augment.core.regions import Region
from augment.ops import resampling
from augment.ops.effects.carrier import Carrier, Move
from augment.ops.effects.moves import Fill, Resample, Window, per_channel, scaled


class Piece(NamedTuple):
    """What becomes of one of the pictures."""

    before: Size
    moves: tuple[Move, ...]
    place: Window
    """Takes the moved picture onto the canvas."""
    opacity: float = 1
    choose: Callable[[Array, Array], Array] | None = None
    """If only some of its objects are pasted: which, given the boxes beneath and its own."""

    @property
    def size(self) -> Size:
        return self.moves[-1].size if self.moves else self.before

    def all_moves(self) -> list[tuple[Move, Size]]:
        """Each, with the size of the picture before it."""
        moves = (*self.moves, self.place)
        return list(zip(moves, (self.before, *(move.size for move in self.moves)), strict=True))


class Cover(NamedTuple):
    """The part of the canvas in which the last piece hides the first."""

    size: Size
    boxes: Array
    """N×4, in 0..1."""
    stencil: Array | None = None
    """H×W booleans, for pasted objects. Without it, the cover is its one box."""

    def hidden(self) -> Array:
        if self.stencil is not None:
            return self.stencil
        rows, columns = pixels_inside(self.boxes, self.size)
        return np.outer(rows, columns)


class Mix(NamedTuple):
    size: Size
    pieces: tuple[Piece, ...]
    """The record's own, and then one for each partner."""
    fill: Fill = 0
    cover: Cover | None = None
    """The plan finds that of pasted objects."""

    def lay(self, inputs: Sequence[Array | None], carrier: Carrier) -> Array:
        """`inputs` are the planes of each piece, or None for one that has none."""
        given = [planes for planes in inputs if planes is not None]
        scale = min(1, carrier.longest / max(self.pieces[0].size)) if carrier.longest else 1
        dtype = np.result_type(*given) if carrier.holds == "ids" else np.float32
        canvas = np.empty((len(given[0]), *scaled(self.size, (scale, scale))), dtype)
        canvas[:] = self._colour(len(canvas))[:, None, None] if carrier.holds == "pixels" else carrier.fill
        for piece, planes in zip(self.pieces, inputs, strict=True):
            if planes is not None:
                self._lay_piece(canvas, piece, planes, carrier, scale)
        return canvas

    def part(self, paint: Callable[[int, Region], Array], region: Region, channels: int) -> Array:
        """One region of the picture that `lay` gives. `paint` gives a region of a piece, by its number."""
        wanted = region.ascending()
        shown = [piece.place.source_of(wanted, piece.size) for piece in self.pieces]
        tiles = [(self.pieces[n], part, paint(n, part)) for n, part in enumerate(shown) if not part.is_empty]
        if shown[0].size == wanted.size:
            canvas = as_float(tiles.pop(0)[2])
        else:
            keeps_bytes = all(is_packed(tile) and piece.opacity == 1 and not piece.choose for piece, _, tile in tiles)
            canvas = self._ground(channels, wanted.size, keeps_bytes)
        for piece, part, tile in tiles:
            place = part.shifted(-piece.place.top, -piece.place.left)
            beneath = place.shifted(-wanted.rows.start, -wanted.columns.start).of(canvas)
            if piece.choose and self.cover:
                np.copyto(beneath, as_float(tile), where=place.of(self.cover.hidden()[None]))
            elif piece.opacity < 1:
                _blend(beneath, as_float(tile), piece.opacity)
            elif canvas.dtype == np.uint8:
                beneath[:] = tile
            else:
                copy_as_float(tile, beneath)
        return region.in_its_order(canvas)

    def _ground(self, channels: int, size: Size, may_be_bytes: bool) -> Array:
        if may_be_bytes and (level := self._fill_as_byte) is not None:
            return np.full((*size, channels), level, np.uint8).transpose(2, 0, 1)
        return np.full((channels, *size), self._colour(channels)[:, None, None])

    @property
    def _fill_as_byte(self) -> int | None:
        """The byte that the fill stands for, if it is one to six decimals."""
        if isinstance(self.fill, tuple) or not 0 <= self.fill <= 1:
            return None
        level = round(self.fill * 255)
        return level if abs(level / 255 - self.fill) < 5e-7 else None

    def _colour(self, channels: int) -> Array:
        level = self._fill_as_byte
        return per_channel(self.fill, channels) if level is None else per_channel(level, channels) * np.float32(1 / 255)

    def lay_with_plain(self, inputs: Sequence[Array | None], plain: Sequence[Array], carrier: Carrier) -> Array:
        """A piece that has no planes still hides what is beneath it, with its `plain` value for each plane."""
        pieces, stacks = [], []
        for piece, planes, values in zip(self.pieces, inputs, plain, strict=True):
            if planes is None:  # No move would change them.
                piece = piece._replace(before=piece.size, moves=())
                planes = np.broadcast_to(values[:, None, None], (len(values), *carrier.fitted(piece.size)))
            pieces.append(piece)
            stacks.append(planes)
        return self._replace(pieces=tuple(pieces)).lay(stacks, carrier)

    def _lay_piece(self, canvas: Array, piece: Piece, planes: Array, carrier: Carrier, scale: float) -> None:
        for move, before in piece.all_moves()[:-1]:
            planes = carrier.moved(planes, move, before)
        top, left = round(-piece.place.top * scale), round(-piece.place.left * scale)
        bottom = round((piece.size[0] - piece.place.top) * scale)
        right = round((piece.size[1] - piece.place.left) * scale)
        region = canvas[:, max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
        if not region.size:
            return
        if (shape := (planes.shape[1], planes.shape[2])) != (size := (bottom - top, right - left)):  # In a preview.
            planes = carrier._replace(longest=None).moved(planes, Resample(shape, size), shape)
        tile = planes[:, max(-top, 0) :, max(-left, 0) :][:, : region.shape[1], : region.shape[2]]
        tile = as_float(tile) if carrier.holds == "pixels" and tile.dtype == np.uint8 else tile
        if piece.choose and self.cover:
            stencil = resampling.nearest(self.cover.hidden()[None], (region.shape[1], region.shape[2]))
            np.copyto(region, tile, where=stencil)
        elif piece.opacity < 1 and carrier.holds != "ids":
            _blend(region, tile, piece.opacity)
        elif piece.opacity > 0.5:
            region[:] = tile


def _blend(beneath: Array, tile: Array, opacity: float) -> None:
    beneath *= np.float32(1) - np.float32(opacity)
    beneath += tile * np.float32(opacity)
