"""The numbers of a pipeline that a sweep can vary, one at a time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from augment.ops.lookup import op_named
from augment.ops.parameters import Between, Number, Pair
from augment.pipeline.editing import with_step, with_steps
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.steps import BranchStep, Step, walk


class SweepParameter(NamedTuple):
    step_id: str
    parameter: str
    end: int | None
    """0 or 1 for one end of a range."""
    label: str
    declared: Number
    is_crop_area: bool

    def values(self, low: float, high: float, count: int) -> list[float]:
        spaced = np.clip(np.linspace(low, high, count), *self.declared.limits).tolist()
        return list(dict.fromkeys(round(v) if self.declared.whole else float(f"{v:.3g}") for v in spaced))

    def span(self, pipeline: Pipeline) -> tuple[float, float]:
        """A first range to sweep: the slider's, or around the present value where the slider reaches far."""
        value = self._step(pipeline).values[self.parameter]
        present = max(map(abs, _ends(value) if self.end is not None else getattr(value, "options", [value])))
        low, high = self.declared.slider
        return (max(low, min(present, 1) / 4), min(high, 2 * max(present, 1))) if self.declared.curved else (low, high)

    def set(self, pipeline: Pipeline, number: float) -> Pipeline:
        """The other end of a range gives way, as it does on the slider."""
        step = self._step(pipeline)
        value: Any = number
        if self.end is not None:
            low, high = _ends(step.values[self.parameter])
            ends = (number, max(number, high)) if self.end == 0 else (min(number, low), number)
            value = ends if isinstance(self.declared, Pair) else Between(*ends)
        return with_steps(
            pipeline, with_step(pipeline.steps, replace(step, values=step.values | {self.parameter: value}))
        )

    def _step(self, pipeline: Pipeline) -> Step:
        return next(step for step in walk(pipeline.steps) if step.id == self.step_id)


def _ends(value: Any) -> tuple[float, float]:
    return (value.low, value.high) if isinstance(value, Between) else (value[0], value[1])


def _titled(steps: tuple[Step, ...], where: str = "") -> Iterator[tuple[str, Step]]:
    for step in (step for step in steps if step.enabled):
        if isinstance(step, BranchStep):
            for number, branch in enumerate(step.branches, 1):
                yield from _titled(branch, f" in branch {number}")
        else:
            yield step.title + where, step


def sweep_parameters(pipeline: Pipeline) -> list[SweepParameter]:
    found, seen = [], Counter[str]()
    for title, step in _titled(pipeline.steps):
        seen[title] += 1
        title += f" {seen[title]}" if seen[title] > 1 else ""
        area = sampler.area if (sampler := op_named(step.op).sampler) else None
        for name, declared in op_named(step.op).parameters.items():
            is_a_colour = isinstance(step.values[name], tuple) and not isinstance(declared, Pair)
            if isinstance(declared, Number) and not is_a_colour:
                label = f"{title}: {name}".replace("_", " ")
                ranged = isinstance(step.values[name], Between | tuple)
                ends = [(0, f"{label}, low"), (1, f"{label}, high")] if ranged else [(None, label)]
                found += [SweepParameter(step.id, name, end, text, declared, name == area) for end, text in ends]
    return found
