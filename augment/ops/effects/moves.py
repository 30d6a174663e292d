"""The effects that move pixels by a matrix.

A move has the new `size` and the `matrix` that boxes and keypoints follow. `pixels` moves the picture,
`ids` moves a mask without blending, `values` moves a float32 layer with blending, and `reduced` is the
same move for a smaller copy of the picture.
"""

from typing import NamedTuple

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.geometry import Matrix, affine
from augment.core.pixels import as_float
from augment.ops import resampling
from augment.ops.kernels import warp as warp_kernels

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
        if self.line == "vertical":
            return warp_kernels.reverse_rows(as_float(planes))
        return self.ids(planes, 0)

    def ids(self, planes: Array, fill: float) -> Array:
        return planes.swapaxes(1, 2) if self.line == "diagonal" else np.flip(planes, 1 + (self.line == "vertical"))

    def values(self, planes: Array, fill: float) -> Array:
        return self.ids(planes, fill)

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
        border, fill = warp_kernels.BORDERS.index(self.border), per_channel(self.fill, len(planes))
        if self.method == "nearest":
            return self._nearest(as_float(planes), fill[:, None], border)
        return warp_kernels.bilinear(as_float(planes), self.size, self._coefficients(), border, fill)

    def ids(self, planes: Array, fill: float) -> Array:
        # Only the picture is mirrored into the border: no box marks what appears there, so no mask does.
        return self._nearest(planes, fill, border=0)

    def _nearest(self, planes: Array, fill: float | Array, border: int) -> Array:
        before = planes.shape[1], planes.shape[2]
        return picked(planes, warp_kernels.nearest_places(before, self.size, self._coefficients(), border), fill)

    def values(self, planes: Array, fill: float) -> Array:
        return self._replace(fill=fill, border="constant").pixels(planes)

    def reduced(self, scale: tuple[float, float], longest: int) -> "Warp":
        zoom = np.diag([scale[1], scale[0], 1])
        matrix = tuple((zoom @ np.reshape(self.matrix, (3, 3)) @ np.linalg.inv(zoom)).flat)
        return self._replace(size=scaled(self.size, scale), matrix=matrix)

    def _coefficients(self) -> Array:
        """TensorFlow maps from the result back to the source, between the centres of pixels."""
        inverse = _TO_CENTRES @ np.linalg.inv(np.reshape(self.matrix, (3, 3))) @ _FROM_CENTRES
        return np.asarray(inverse.ravel()[:8] / inverse[2, 2], np.float32)


_TO_CENTRES = np.reshape(affine(x=-0.5, y=-0.5), (3, 3))
_FROM_CENTRES = np.reshape(affine(x=0.5, y=0.5), (3, 3))


def fitted(size: Size, longest: int) -> Size:
    """`size`, shrunk in proportion until no side exceeds `longest`."""
    scale = min(1, longest / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def scaled(size: Size, scale: tuple[float, float]) -> Size:
    return max(1, round(size[0] * scale[0])), max(1, round(size[1] * scale[1]))


def picked(planes: Array, places: Array, fill: float | Array) -> Array:
    """`places` are those of pixels in a flattened plane, or -1 for the fill."""
    moved = planes.reshape(len(planes), planes.shape[1] * planes.shape[2]).take(places, axis=1)
    moved[:, places < 0] = fill
    return moved
