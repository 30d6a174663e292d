"""The one move that no matrix describes."""

from typing import NamedTuple

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.geometry import Matrix, affine, corners_of
from augment.core.pixels import as_float
from augment.core.regions import Region, whole
from augment.ops.effects.moves import Fill, per_channel, scaled
from augment.ops.kernels import warp as warp_kernels
from augment.ops.warping import picked

ROUNDS = 16
"""Of the search for where a point goes. Each makes its error several times smaller."""
POINTS_PER_CELL = 4
"""So many points of a straight line follow the bend in each cell."""
JUST_UNDER = 0.999
"""Keeps an edge of a round length, such as a whole side, away from where rounding would decide its vertices."""


class Bend(NamedTuple):
    """Each pixel is taken from nearby, by offsets that a cubic B-spline spreads between the nodes of a grid.

    Annotations are bent first, and then follow `matrix`, which only cuts them to the picture.
    """

    size: Size
    nodes: Array
    """2×N×N offsets down and across, as shares of the sides. The outer nodes lie one cell outside the picture."""
    fill: Fill = 0

    @property
    def matrix(self) -> Matrix:
        return affine()

    @property
    def cells(self) -> int:
        return len(self.nodes[0]) - 3

    def pixels(self, planes: Array) -> Array:
        (ys, xs), out = self.sources(), np.empty((len(planes), *self.size), np.float32)
        warp_kernels.bilinear_at(as_float(planes), ys, xs, per_channel(self.fill, len(planes)), out)
        return out

    def ids(self, planes: Array, fill: float) -> Array:
        (height, width), (ys, xs) = self.size, np.floor(self.sources() + np.float32(0.5)).astype(np.int64)
        is_inside = (ys >= 0) & (ys < height) & (xs >= 0) & (xs < width)
        return picked(planes, np.where(is_inside, ys * width + xs, -1), fill)

    def values(self, planes: Array, fill: float) -> Array:
        return self._replace(fill=fill).pixels(planes)

    def source_of(self, region: Region, before: Size) -> Region:
        return whole(before)

    def only_selects(self, source: Region, region: Region) -> bool:
        return False

    def part(self, planes: Array, source: Region, region: Region) -> Array:
        return region.of(self.pixels(planes))

    def reduced(self, scale: tuple[float, float], longest: int) -> "Bend":
        return self._replace(size=scaled(self.size, scale))

    def sources(self) -> Array:
        """2×H×W: the row and the column that each pixel is taken from."""
        down, across = (self._weights((np.arange(n) + 0.5) / n) for n in self.size)
        offsets = down @ self.nodes @ across.T * np.reshape(self.size, (2, 1, 1))
        return np.asarray(np.indices(self.size) + offsets, np.float32)

    def points(self, points: Array) -> Array:
        """Where these go. The last axis begins with y and x, in 0..1."""
        start = moved = points[..., :2].reshape(-1, 2).astype(np.float64)
        for _ in range(ROUNDS):
            moved = start - (self._weights(moved[:, 0]) @ self.nodes * self._weights(moved[:, 1])).sum(axis=2).T
        return np.concatenate([moved.reshape(*points.shape[:-1], 2), points[..., 2:]], axis=-1)

    def boxes(self, tracked: Array) -> Array:
        """Each is the box around its bent sides."""
        corners = corners_of(tracked)
        shares = np.arange(count := POINTS_PER_CELL * self.cells)[:, None, None, None] / count
        sides = self.points(corners + (np.roll(corners, -1, axis=1) - corners) * shares)
        return np.hstack([sides.min(axis=(0, 2)), sides.max(axis=(0, 2)), tracked[:, 4:]])

    def polygon(self, vertices: Array) -> Array:
        """Long edges get further vertices, so that they bend too."""
        start = vertices.astype(np.float64)
        steps = np.roll(start, -1, axis=0) - start
        parts = 1 + (np.hypot(*steps.T) * POINTS_PER_CELL * self.cells * JUST_UNDER).astype(np.intp)
        edges = np.repeat(np.arange(len(start)), parts)
        shares = (np.arange(len(edges)) - (parts.cumsum() - parts)[edges]) / parts[edges]
        return self.points(start[edges] + steps[edges] * shares[:, None]).astype(np.float32)

    def _weights(self, places: Array) -> Array:
        """For each place along one axis, the weight of each node."""
        distances = np.abs(np.clip(places, 0, 1)[:, None] * self.cells - np.arange(-1, self.cells + 2))
        far, near = np.maximum(2 - distances, 0), np.maximum(1 - distances, 0)
        return np.asarray((far * far * far - 4 * near * near * near) / 6)
