"""Quick looks at a run. They are planned at full size, so every draw is the real one, and painted smaller."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from augment.core import codecs
from augment.core.arrays import Array
from augment.core.geometry import move_polygons
from augment.core.sample import Sample
from augment.ops import OPS, resampling
from augment.ops.effects import Recolor, Window, fitted
from augment.ops.parameters import Between
from augment.pipeline.apply import each_stage, first_planes, paint_all, protected
from augment.pipeline.editing import with_step
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.plan import Plan, Stage
from augment.pipeline.steps import ChoiceStep, PolicyStep, clips, walk

_WHOLE_AREA = 0.9999


def reduced(image: Array, longest: int) -> Array:
    """An H×W×C picture with no side over `longest`."""
    size = fitted((image.shape[0], image.shape[1]), longest)
    if size == image.shape[:2]:
        return image
    if image.dtype == np.uint8 and image.shape[2] in (1, 3):
        return np.atleast_3d(np.array(codecs.to_pillow(image).resize(size[::-1], 2, reducing_gap=1.5)))
    return resampling.resize(image.transpose(2, 0, 1), size, "area").transpose(1, 2, 0)


class PreviewRenderer:
    """Paints plans on a reduced copy of one sample, going on from where the last plan began to differ."""

    def __init__(self, sample: Sample, small: Sample, longest: int) -> None:
        self.sample, self.longest = sample, longest
        self._small = small
        self._last: tuple[list[Any], int, Array | None] = [], 0, None

    def render(self, plan: Plan) -> Array:
        names = [
            (plan.key, plan.settings, s.step.id, s.step.op, s.ran, s.values, s.before.boxes.tobytes())
            for s in plan.stages
        ]
        last_names, start, kept = self._last
        shared = next(
            (n for n, (a, b) in enumerate(zip(names, last_names, strict=False)) if a != b),
            min(len(names), len(last_names)),
        )
        if kept is None or shared < start or not start:
            start, kept = 0, first_planes(plan, self._small)
        if shared > start:
            kept = paint_all(plan.stages[start:shared], protected(kept), self.longest)
        self._last = names, shared, kept
        return paint_all(plan.stages[shared:], protected(kept), self.longest).transpose(1, 2, 0)

    def thumbnail(self, plan: Plan, longest: int) -> Array:
        return reduced(paint_all(plan.stages, first_planes(plan, self._small), longest).transpose(1, 2, 0), longest)

    def stages(self, plan: Plan) -> Iterator[tuple[Stage, Array]]:
        return each_stage(plan, self._small, self.longest)


def without_colour(plan: Plan) -> Plan:
    """Only the moves, which gives a "before" that lies exactly under the result."""
    moved = (s._replace(effects=tuple(e for e in s.effects if not isinstance(e, Recolor))) for s in plan.stages)
    return plan._replace(stages=list(moved))


def outline(plan: Plan) -> Array | None:
    """The part of the source picture that reaches the result, as (y, x) vertices. None if that is all, or nothing."""
    vertices = np.array([[0, 0], [0, 1], [1, 1], [1, 0]], np.float32)
    # Cut after every move: what a crop took away does not come back when a later step zooms out.
    for move, before in reversed(plan.moves()):
        backwards = tuple(np.linalg.inv(np.reshape(move.matrix, (3, 3))).ravel().tolist())
        vertices, _ = move_polygons(vertices, np.array([len(vertices)]), backwards, move.size, before)
    y, x = vertices.T.astype(float)
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    return vertices if 0 < area < _WHOLE_AREA else None


def moved_reduced(ids: Array, plan: Plan, longest: int, fill: float) -> Array:
    """Moves a reduced H×W copy of a mask as `PreviewRenderer` moves the picture."""
    planes = ids[None]
    for move, before in plan.moves():
        scale = planes.shape[1] / before[0], planes.shape[2] / before[1]
        planes = move.reduced(scale, longest).ids(planes, fill)
    return np.asarray(planes[0])


def fell_back(plan: Plan) -> bool:
    return any(isinstance(effect, Window) and effect.fell_back for stage in plan.stages for effect in stage.effects)


def extremes(pipeline: Pipeline, plan: Plan) -> Iterator[tuple[str, Pipeline]]:
    """For each range that this draw used, the pipeline with that value pinned at either end."""
    used = {stage.step.id for stage in plan.stages if stage.ran or stage.step.p > 0}
    for step in walk(pipeline.steps):
        for name, value in step.drawn.items():
            for end in (value.low, value.high) if isinstance(value, Between) and step.id in used else ():
                pinned = replace(step, values=step.values | {name: end}, p=1)
                yield (
                    f"{step.title}: {name} {end:.4g}",
                    replace(pipeline, steps=with_step(pipeline.steps, pinned)),
                )


def drew_by_step(plan: Plan) -> dict[str, str]:
    """What each step drew, by its id. For a policy, that is the ops which it chose."""
    found = {stage.step.id: drew(stage) for stage in plan.stages}
    ops = [stage.step for stage in plan.stages if stage.effects and not clips(stage.step)]
    for policy in (stage.step for stage in plan.stages if stage.ran and isinstance(stage.step, PolicyStep)):
        found[policy.id] = ", ".join(step.op for step in ops if step.id.startswith(f"{policy.id}.")) or "nothing"
    return found


def drew(stage: Stage) -> str:
    """What a step drew, in words."""
    if not stage.ran:
        return "skipped this time"
    if isinstance(stage.step, ChoiceStep):
        return f"branch {stage.values['branch']}"
    words = [
        f"{name} {v:.3g}" if isinstance(v := stage.values[name], float) else f"{name} {v}" for name in stage.step.drawn
    ]
    for effect in stage.effects:
        if isinstance(effect, Window) and OPS[stage.step.op].wants_seed:
            size = f"{effect.size[1]}×{effect.size[0]} at x {effect.left}, y {effect.top}"
            words.append("the whole picture" if effect.fell_back else size)
    return ", ".join(words) or ("applied" if stage.step.p < 1 else "")
