"""Rectangles of pixels, which let a step paint only what a later one will show."""

from functools import lru_cache
from typing import NamedTuple

from augment.core.arrays import Array, Size


class Region(NamedTuple):
    """Rows and columns in the order in which they are wanted, so a flip is a range that runs backwards."""

    rows: range
    columns: range

    @property
    def size(self) -> Size:
        return len(self.rows), len(self.columns)

    @property
    def is_empty(self) -> bool:
        return not (self.rows and self.columns)

    def shifted(self, down: int, across: int) -> "Region":
        rows, columns = self
        return Region(
            range(rows.start + down, rows.stop + down, rows.step),
            range(columns.start + across, columns.stop + across, columns.step),
        )

    def ascending(self) -> "Region":
        return Region(self.rows[:: self.rows.step], self.columns[:: self.columns.step])

    def inside(self, size: Size) -> "Region":
        """What of it lies in a picture of this size, ascending."""
        rows, columns = self.ascending()
        return Region(
            range(max(rows.start, 0), min(rows.stop, size[0])), range(max(columns.start, 0), min(columns.stop, size[1]))
        )

    def of(self, planes: Array) -> Array:
        """A view. The region must lie inside the planes."""
        return planes[:, as_slice(self.rows), as_slice(self.columns)]

    def in_its_order(self, planes: Array) -> Array:
        """A view of planes that hold this region ascending."""
        return planes[:, :: self.rows.step, :: self.columns.step]


@lru_cache(maxsize=256)
def whole(size: Size) -> Region:
    return Region(range(size[0]), range(size[1]))


def as_slice(numbers: range) -> slice:
    return slice(numbers.start, numbers.stop if numbers.stop >= 0 else None, numbers.step) if numbers else slice(0)
