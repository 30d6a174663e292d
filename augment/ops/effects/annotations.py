"""The effects that change annotations, and leave the pixels alone."""

from collections.abc import Callable
from typing import NamedTuple

from augment.core.arrays import Array

ClassName = int | str
"""A class as a config gives it: by its name, or by its id."""


class KeepBoxes(NamedTuple):
    keeps: Callable[[Array], Array]
    """Takes the tracked boxes, and says of each whether it stays."""


class Refit(NamedTuple):
    """Draws each box anew, around what is left of its object."""

    shape: str
    """The object's outline, or the ellipse inside the box that the source gave it."""


class Swap(NamedTuple):
    """Classes that change places."""

    pairs: tuple[tuple[ClassName, ClassName], ...]
