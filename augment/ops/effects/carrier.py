"""Taking planes through a move, whatever they hold and however much they have been reduced."""

from typing import Literal, NamedTuple

from augment.core.arrays import Array, Size
from augment.ops.effects.bend import Bend
from augment.ops.effects.moves import Mirror, Resample, Warp, Window, fitted

Move = Window | Resample | Mirror | Warp | Bend


class Carrier(NamedTuple):
    holds: Literal["pixels", "ids", "values"]
    fill: float = 0
    """For what comes from outside. Pixels get the move's own."""
    longest: int | None = None
    """Set if the planes are a reduced copy, and stay one."""

    def fitted(self, size: Size) -> Size:
        return fitted(size, self.longest) if self.longest else size

    def moved(self, planes: Array, move: Move, before: Size) -> Array:
        if self.longest:
            move = move.reduced((planes.shape[1] / before[0], planes.shape[2] / before[1]), self.longest)
        if self.holds == "pixels":
            return move.pixels(planes)
        return move.values(planes, self.fill) if self.holds == "values" else move.ids(planes, self.fill)
