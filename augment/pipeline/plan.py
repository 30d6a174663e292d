"""The first half of a run: every draw and each step's effect, from the picture's size and boxes alone."""

from typing import Any, NamedTuple

import numpy as np

from augment.core import limits
from augment.core.arrays import Array, Size
from augment.core.errors import AugscopeError, StepError
from augment.core.geometry import ORIGIN, move_boxes, track
from augment.core.pixels import check_convertible
from augment.core.random import below, record_key, salt, uniform
from augment.core.sample import Sample
from augment.ops import OPS
from augment.ops.declaration import Canvas
from augment.ops.effects import Effect, Move, Recolor
from augment.ops.parameters import Between, Choice
from augment.pipeline.settings import Settings
from augment.pipeline.steps import ChoiceStep, OpStep, PolicyStep, Step


class Stage(NamedTuple):
    """One step, as drawn. A branch's steps follow their `one_of`."""

    step: Step
    values: dict[str, Any]
    effects: tuple[Effect, ...]
    before: Canvas
    after: Canvas
    ran: bool = True
    """False if the draw for `p` skipped it."""


class Plan(NamedTuple):
    key: int
    settings: Settings
    start: Canvas
    stages: list[Stage]

    @property
    def end(self) -> Canvas:
        return self.stages[-1].after if self.stages else self.start

    @property
    def kept(self) -> Array:
        """Which of the source's boxes are left at the end."""
        return self.end.boxes[:, ORIGIN].astype(np.intp)

    def moves(self) -> list[tuple[Move, Size]]:
        """Each move, with the size of the picture before it."""
        found, size = [], self.start.size
        for stage in self.stages:
            for effect in stage.effects:
                if not isinstance(effect, Recolor):
                    found.append((effect, size))
                    size = effect.size
        return found

    def for_boxes(self, boxes: Array) -> "Plan":
        """The same effects on other boxes, such as those of the next frame of a video."""
        start = canvas = self.start._replace(boxes=track(boxes, self.settings.min_visible))
        stages = []
        for stage in self.stages:
            stages.append(stage._replace(before=canvas, after=_after(canvas, stage.effects, self.settings)))
            canvas = stages[-1].after
        return self._replace(start=start, stages=stages)


def make_plan(steps: tuple[Step, ...], settings: Settings, sample: Sample, seed: int, copy: int) -> Plan:
    if sample.image.ndim != 3 or not sample.image.size:
        raise AugscopeError(
            f"{sample.name or 'The sample'} has no H×W×C image (its shape is {sample.image.shape}). "
            "For a grey picture, pass image[..., None]."
        )
    height, width, channels = sample.image.shape
    check_convertible(channels, settings.channels)
    start = Canvas(height, width, settings.channels or channels, track(sample.boxes, settings.min_visible))
    plan = Plan(record_key(seed, int(sample.index), int(copy)), settings, start, [])
    _plan_steps(steps, plan, start)
    return plan


def _plan_steps(steps: tuple[Step, ...], plan: Plan, canvas: Canvas) -> Canvas:
    for step in steps:
        if not step.enabled:
            continue
        if step.p < 1 and not uniform(plan.key, salt(step.id, "p"), 0.0, 1.0) < np.float32(step.p):
            plan.stages.append(Stage(step, {}, (), canvas, canvas, ran=False))
        elif isinstance(step, OpStep):
            plan.stages.append(_plan_op(step, plan, canvas))
            canvas = plan.stages[-1].after
        elif isinstance(step, ChoiceStep):
            branch = below(plan.key, salt(step.id, "branches"), len(step.branches))
            plan.stages.append(Stage(step, {"branch": branch + 1}, (), canvas, canvas))
            canvas = _plan_steps(step.branches[branch], plan, canvas)
        elif isinstance(step, PolicyStep):
            plan.stages.append(Stage(step, step.values, (), canvas, canvas))
            canvas = _plan_steps(step.expansion, plan, canvas)
    return canvas


def _plan_op(step: Step, plan: Plan, canvas: Canvas) -> Stage:
    declared, values = OPS[step.op], dict(step.values)
    for name, value in step.drawn.items():
        values[name] = _draw(value, plan.key, salt(step.id, name))
    try:
        effects = declared.effects(canvas, (plan.key, salt(step.id, "seed")), values)
        return Stage(step, values, effects, canvas, _after(canvas, effects, plan.settings))
    except AugscopeError as error:
        raise StepError(step.where, str(error), step.id) from None


def _draw(value: Between | Choice, key: int, salted: int) -> Any:
    if isinstance(value, Choice):
        option = value.options[below(key, salted, len(value.options))]
        return float(np.float32(option)) if isinstance(option, float) else option
    if isinstance(value.low, int):
        return value.low + below(key, salted, int(value.high - value.low + 1))
    return uniform(key, salted, value.low, value.high)


def _after(canvas: Canvas, effects: tuple[Effect, ...], settings: Settings) -> Canvas:
    for effect in effects:
        if not isinstance(effect, Recolor):
            (height, width), boxes = effect.size, canvas.boxes
            if height * width > max(canvas.height * canvas.width, 1 << 20):
                limits.OUTPUT_PIXELS.check(height * width, "the result")
            if len(boxes):
                boxes = move_boxes(boxes, effect.matrix, canvas.size, effect.size, settings.min_visible)
            canvas = Canvas(height, width, canvas.channels, boxes)
    return canvas
