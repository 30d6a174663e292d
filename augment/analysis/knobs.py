"""Varying a pipeline: one number at a time for a sweep, or all together by a strength."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from augment.ops import OPS
from augment.ops.parameters import Between, Choice, Number, Pair, Vector
from augment.pipeline.editing import with_step, with_steps
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.steps import ChoiceStep, Step, walk

_LEAST_AREA = 0.01
"""However great the strength, a sampled crop keeps this share of the picture."""


class Knob(NamedTuple):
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
        if isinstance(step, ChoiceStep):
            for number, branch in enumerate(step.branches, 1):
                yield from _titled(branch, f" in branch {number}")
        else:
            yield step.title + where, step


def knobs(pipeline: Pipeline) -> list[Knob]:
    found, seen = [], Counter[str]()
    for title, step in _titled(pipeline.steps):
        seen[title] += 1
        title += f" {seen[title]}" if seen[title] > 1 else ""
        area = sampler.area if (sampler := OPS[step.op].sampler) else None
        for name, declared in OPS[step.op].parameters.items():
            if isinstance(declared, Number) and not isinstance(declared, Vector):
                label = f"{title}: {name}".replace("_", " ")
                ranged = isinstance(step.values[name], Between | tuple)
                ends = [(0, f"{label}, low"), (1, f"{label}, high")] if ranged else [(None, label)]
                found += [Knob(step.id, name, end, text, declared, name == area) for end, text in ends]
    return found


def at_strength(pipeline: Pipeline, strength: float) -> Pipeline:
    """1 is the pipeline itself, and 0 changes nothing but sizes and scaling."""
    return pipeline if strength == 1 else with_steps(pipeline, _scaled_steps(pipeline.steps, strength))


def _scaled_steps(steps: tuple[Step, ...], strength: float) -> tuple[Step, ...]:
    return tuple(_scaled(step, after, strength) for step, after in zip(steps, (*steps[1:], None), strict=False))


def _scaled(step: Step, after: Step | None, strength: float) -> Step:
    if isinstance(step, ChoiceStep):
        return replace(step, branches=tuple(_scaled_steps(branch, strength) for branch in step.branches))
    declared = OPS[step.op]
    values = {
        name: _towards(step.values[name], rest, strength, declared.parameters[name])
        for name, rest in _weakest(step, after).items()
    }
    if sampler := declared.sampler:
        low, high = step.values[sampler.area]
        values[sampler.area] = min(max(1 - strength * (1 - low), _LEAST_AREA), high), high
    chance = step.p
    if strength == 0 and (declared.sampler or declared.discontinuous):  # Even their weakest values change the picture.
        chance = 0
    elif not (values or declared.crops_or_resizes or declared.sets_range):  # With no number to weaken, it runs less.
        chance = min(step.p * strength, 1)
    return replace(step, values=step.values | values, p=chance)


def _weakest(step: Step, after: Step | None) -> dict[str, float]:
    """The values that the step has at strength 0."""
    declared = OPS[step.op]
    if after and after.op == declared.margin_for and not after.drawn:
        return {name: value for name, value in after.values.items() if name in declared.parameters}
    return declared.neutral if declared.weakest is None else declared.weakest


def _towards(value: Any, rest: float, strength: float, declared: Any) -> Any:
    if isinstance(value, Between):
        return Between(*(_towards(end, rest, strength, declared) for end in (value.low, value.high)))
    if isinstance(value, Choice):
        return Choice(tuple(_towards(option, rest, strength, declared) for option in value.options))
    number = min(max(rest + strength * (value - rest), declared.limits[0]), declared.limits[1])
    return round(number) if declared.whole else round(number, 6)
