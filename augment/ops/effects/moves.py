"""The effects that move pixels by a matrix.

A move has the new `size` and the `matrix` that boxes and keypoints follow. `pixels` moves the picture,
`ids` moves a mask without blending, `values` moves a float32 layer with blending, and `reduced` is the
same move for a smaller copy of the picture.

`part` gives one region of what `pixels` gives, from planes that hold only what `source_of` says that it needs.
If the move `only_selects`, those planes are that region already.
"""

from typing import NamedTuple

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.geometry import Matrix, affine, product
from augment.core.pixels import as_float
from augment.core.regions import Region, whole
from augment.ops import resampling, warping

Fill = float | tuple[float, ...]
"""One value for all channels, or one for each."""


def per_channel(fill: Fill, channels: int) -> Array:
    return np.full(channels, fill, np.float32)


class Window(NamedTuple):
    """Cuts out a rectangle. Where it reaches past the picture, it pads."""

    top: int
    left: int
    size: Size
    fell_back: bool = False
    """A sampler found no crop, and took the whole picture or its middle."""
    fill: Fill = 0

    @property
    def matrix(self) -> Matrix:
        return affine(x=-self.left, y=-self.top)

    def cuts(self, before: Size) -> bool:
        """Whether it leaves out any of a picture of this size, and does not only pad it."""
        bottom, right = self.top + self.size[0], self.left + self.size[1]
        return self.top > 0 or self.left > 0 or bottom < before[0] or right < before[1]

    def pixels(self, planes: Array) -> Array:
        if self.fill == 0:
            return self.ids(planes, 0)
        return self.ids(as_float(planes), per_channel(self.fill, len(planes))[:, None, None])

    def ids(self, planes: Array, fill: float | Array) -> Array:
        top, left, (height, width) = self.top, self.left, self.size
        inside = planes[:, max(top, 0) : top + height, max(left, 0) : left + width]
        if inside.shape[1:] == self.size:
            return inside
        padded = np.full((len(planes), height, width), fill, planes.dtype)
        padded[:, max(-top, 0) :, max(-left, 0) :][:, : inside.shape[1], : inside.shape[2]] = inside
        return padded

    def values(self, planes: Array, fill: float) -> Array:
        return self.ids(planes, fill)

    def source_of(self, region: Region, before: Size) -> Region:
        source = region.shifted(self.top, self.left)
        inside = source.inside(before)
        return source if inside.size == source.size else inside

    def only_selects(self, source: Region, region: Region) -> bool:
        return source.size == region.size

    def part(self, planes: Array, source: Region, region: Region) -> Array:
        rows, columns = region.ascending().shifted(self.top - source.rows.start, self.left - source.columns.start)
        return region.in_its_order(Window(rows.start, columns.start, region.size, fill=self.fill).pixels(planes))

    def reduced(self, scale: tuple[float, float], longest: int) -> "Window":
        return self._replace(
            top=int(self.top * scale[0]), left=int(self.left * scale[1]), size=scaled(self.size, scale)
        )


class Resample(NamedTuple):
    before: Size
    size: Size
    method: str = "bilinear"
    antialias: bool = False
    legacy: bool = False

    @property
    def matrix(self) -> Matrix:
        return affine(xx=self.size[1] / self.before[1], yy=self.size[0] / self.before[0])

    def pixels(self, planes: Array) -> Array:
        return resampling.resize(planes, self.size, self.method, self.antialias, self.legacy)

    def ids(self, planes: Array, fill: float) -> Array:
        return resampling.nearest(planes, self.size, self.legacy)

    def values(self, planes: Array, fill: float) -> Array:
        return self.pixels(planes)

    def source_of(self, region: Region, before: Size) -> Region:
        if self._changes_nothing:
            return region
        if region.size == self.size:
            return whole(before)
        rows, columns = self._taps()
        return Region(rows.sources_of(region.rows), columns.sources_of(region.columns))

    def only_selects(self, source: Region, region: Region) -> bool:
        return self._changes_nothing

    def part(self, planes: Array, source: Region, region: Region) -> Array:
        rows, columns = self._taps()
        if region != whole(self.size):
            rows, columns = rows.part(region.rows, source.rows), columns.part(region.columns, source.columns)
        return resampling.resampled(planes, rows, columns, shrinks=self.size[0] < self.before[0])

    @property
    def _changes_nothing(self) -> bool:
        """The other methods blur, or ring."""
        return self.before == self.size and self.method in resampling.LEGACY_METHODS

    def _taps(self) -> tuple[resampling.Taps, resampling.Taps]:
        (old_height, old_width), (height, width), how = self.before, self.size, self[2:]
        return resampling.taps_for(old_height, height, *how), resampling.taps_for(old_width, width, *how)

    def reduced(self, scale: tuple[float, float], longest: int) -> "Resample":
        return self._replace(size=fitted(self.size, longest))


class Mirror(NamedTuple):
    before: Size
    line: str
    """The line mirrored about: vertical, horizontal or diagonal."""

    @property
    def size(self) -> Size:
        return (self.before[1], self.before[0]) if self.line == "diagonal" else self.before

    @property
    def matrix(self) -> Matrix:
        if self.line == "diagonal":
            return affine(xx=0, xy=1, yx=1, yy=0)
        return affine(xx=-1, x=self.before[1]) if self.line == "vertical" else affine(yy=-1, y=self.before[0])

    def pixels(self, planes: Array) -> Array:
        return self.ids(planes, 0)

    def ids(self, planes: Array, fill: float) -> Array:
        return planes.swapaxes(1, 2) if self.line == "diagonal" else np.flip(planes, 1 + (self.line == "vertical"))

    def values(self, planes: Array, fill: float) -> Array:
        return self.ids(planes, fill)

    def source_of(self, region: Region, before: Size) -> Region:
        rows, columns = region
        if self.line == "diagonal":
            return Region(columns, rows)
        if self.line == "vertical":
            return Region(rows, _mirrored(columns, before[1]))
        return Region(_mirrored(rows, before[0]), columns)

    def only_selects(self, source: Region, region: Region) -> bool:
        return self.line != "diagonal"

    def part(self, planes: Array, source: Region, region: Region) -> Array:
        return planes.swapaxes(1, 2)

    def reduced(self, scale: tuple[float, float], longest: int) -> "Mirror":
        return self


class Warp(NamedTuple):
    """A projective transform."""

    size: Size
    matrix: Matrix
    fill: Fill
    border: str
    method: str = "bilinear"
    """Or nearest."""

    def pixels(self, planes: Array) -> Array:
        return self.part(planes, whole((planes.shape[1], planes.shape[2])), whole(self.size))

    def ids(self, planes: Array, fill: float) -> Array:
        # Only the picture is mirrored into the border: no box marks what appears there, so no mask does.
        return warping.nearest(planes, self.matrix, self.size, "constant", fill)

    def source_of(self, region: Region, before: Size) -> Region:
        if self.border != "constant":
            return whole(before)
        source = warping.source_of(self.matrix, region, before)
        return whole(before) if self.method == "nearest" and not source.is_empty else source

    def only_selects(self, source: Region, region: Region) -> bool:
        return False

    def part(self, planes: Array, source: Region, region: Region) -> Array:
        fill = per_channel(self.fill, len(planes))
        if source.is_empty:
            return np.full((len(planes), *region.size), fill[:, None, None])
        if self.method == "nearest":
            return region.of(warping.nearest(as_float(planes), self.matrix, self.size, self.border, fill[:, None]))
        return warping.bilinear(planes, source, self.matrix, region, self.border, fill)

    def values(self, planes: Array, fill: float) -> Array:
        return self._replace(fill=fill, border="constant").pixels(planes)

    def reduced(self, scale: tuple[float, float], longest: int) -> "Warp":
        matrix = product(affine(xx=scale[1], yy=scale[0]), self.matrix, affine(xx=1 / scale[1], yy=1 / scale[0]))
        return self._replace(size=scaled(self.size, scale), matrix=matrix)


def _mirrored(numbers: range, count: int) -> range:
    return range(count - 1 - numbers.start, count - 1 - numbers.stop, -numbers.step)


def fitted(size: Size, longest: int) -> Size:
    """`size`, shrunk in proportion until no side exceeds `longest`."""
    scale = min(1, longest / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def scaled(size: Size, scale: tuple[float, float]) -> Size:
    return max(1, round(size[0] * scale[0])), max(1, round(size[1] * scale[1]))
