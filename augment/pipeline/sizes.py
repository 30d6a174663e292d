"""The size of a pipeline's results, as far as its steps alone tell."""

from dataclasses import replace

import numpy as np

from augment.core.sample import Size
from augment.ops import OPS
from augment.ops.declaration import Family, Frame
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
    if step.op in ("transpose", "quarter_turn"):
        return size if size and size[0] == size[1] else None
    if declared.family not in (Family.CROP, Family.RESIZE):
        return size
    if height is not None:
        return (height, width) if isinstance(height, int) and isinstance(width, int) else None
    if size is None or declared.wants_seed or step.drawn.keys() - {"method"}:
        return None
    found: Size = declared.function(Frame(*size, 3, np.empty((0, 6))), **step.values).size
    return found


def training_size(steps: tuple[Step, ...]) -> Size | None:
    """The usual size: with rare steps left out, and the largest of those that are drawn."""
    size = None
    for step in (step for step in steps if step.enabled and (step.p >= 0.5 or (step.p > 0 and size is None))):
        if step.branches:
            size = max(filter(None, map(training_size, step.branches)), default=size)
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
