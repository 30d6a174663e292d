"""The size of a pipeline's results, as far as its steps alone tell."""

from dataclasses import replace
from typing import Any

import numpy as np

from augment.core.arrays import Size
from augment.core.errors import AugscopeError
from augment.ops import OPS
from augment.ops.declaration import Family, Frame, Op
from augment.ops.effects import Recolor
from augment.ops.parameters import Between, Choice
from augment.pipeline.steps import Step


def possible_sizes(steps: tuple[Step, ...], sizes: set[Size | None]) -> set[Size | None]:
    """None stands for a size that is not known."""
    for step in (step for step in steps if step.enabled and step.p > 0):
        if step.branches:
            after = set().union(*(possible_sizes(branch, sizes) for branch in step.branches))
        else:
            after = {_after(step, size) for size in sizes}
        sizes = after if step.p == 1 else after | sizes
    return sizes


def _after(step: Step, size: Size | None) -> Size | None:
    declared, height, width = OPS[step.op], step.values.get("height"), step.values.get("width")
    if not declared.family.moves_pixels:
        return size
    if declared.family is not Family.GEOMETRY and None not in (height, width):
        return (height, width) if isinstance(height, int) and isinstance(width, int) else None
    if size is None or (declared.wants_seed and declared.family is not Family.GEOMETRY):
        return None
    first = step.values | {name: _telling(value)[0] for name, value in step.drawn.items()}
    tried = [first, *(first | {name: one} for name, value in step.drawn.items() for one in _telling(value))]
    sizes = {_planned(declared, values, size) for values in tried}
    return sizes.pop() if len(sizes) == 1 else None


def _telling(value: Between | Choice) -> list[Any]:
    """Values that show whether a draw changes the size: the ends, and an odd number beside an even one."""
    return list(value.options) if isinstance(value, Choice) else [value.low, min(value.low + 1, value.high), value.high]


def _planned(declared: Op, values: dict[str, Any], size: Size) -> Size | None:
    try:
        effects = declared.effects(Frame(*size, 3, np.empty((0, 6))), (0, 0), values)
    except AugscopeError:
        return None
    return next((effect.size for effect in reversed(effects) if not isinstance(effect, Recolor)), size)


def training_size(steps: tuple[Step, ...]) -> Size | None:
    """The usual size: with rare steps left out, and the largest of those that are drawn."""
    size = None
    for step in (step for step in steps if step.enabled and (step.p >= 0.5 or (step.p > 0 and size is None))):
        if step.branches:
            size = max(filter(None, map(training_size, step.branches)), default=size)
        elif OPS[step.op].family is Family.GEOMETRY:
            size = (step.p == 1 and _after(step, size)) or size
        else:
            largest = {name: _largest(value) for name, value in step.drawn.items()}
            size = _after(replace(step, values=step.values | largest), size) or size
    return size


def _largest(value: Between | Choice) -> object:
    return value.high if isinstance(value, Between) else max(value.options)


def output_size(steps: tuple[Step, ...], size: Size | None) -> Size | None:
    """The size of every result for pictures of `size` (None for any), or None if it can vary."""
    sizes = possible_sizes(steps, {size})
    return sizes.pop() if len(sizes) == 1 else None
