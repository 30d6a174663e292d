"""Quick looks at a run. They are planned at full size, so every draw is the real one, and painted smaller."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from augment.core import codecs
from augment.core.arrays import Array
from augment.core.geometry import backwards, move_polygons
from augment.core.sample import Sample
from augment.core.wording import counted
from augment.ops import resampling
from augment.ops.effects import Mix, Recolor, Resample, Warp, Window, fitted
from augment.ops.lookup import op_named
from augment.ops.parameters import Between
from augment.pipeline.apply import each_stage, first_planes, paint_all, paint_partner, protected
from augment.pipeline.editing import with_step
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.plan import Moves, Plan, Stage
from augment.pipeline.steps import ChoiceStep, OrderStep, PolicyStep, clips, walk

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
        self._partners: dict[int, tuple[list[Any], Array | None]] = {}

    def render(self, plan: Plan) -> Array:
        """Its partners must have been loaded, as copies reduced alike."""
        names = _signatures(plan)
        last_names, start, kept = self._last
        shared = next(
            (n for n, (a, b) in enumerate(zip(names, last_names, strict=False)) if a != b),
            min(len(names), len(last_names)),
        )
        if kept is None or shared < start or not start:
            start, kept = 0, first_planes(plan, self._small)
        if shared > start:
            kept = self._paint(plan.stages[start:shared], kept)
        self._last = names, shared, kept
        return self._paint(plan.stages[shared:], kept).transpose(1, 2, 0)

    def _paint(self, stages: list[Stage], kept: Array) -> Array:
        first = next((effect for stage in stages for effect in stage.effects), None)
        only_reads = isinstance(first, Resample | Warp | Mix)
        return paint_all(stages, kept if only_reads else protected(kept), self.longest, self._partner)

    def _partner(self, plan: Plan, longest: int | None) -> Array | None:
        names = [plan.place, plan.decoded, *_signatures(plan)]
        if plan.key not in self._partners or self._partners[plan.key][0] != names:
            self._partners[plan.key] = names, paint_partner(plan, longest)
        return self._partners[plan.key][1]

    def thumbnail(self, plan: Plan, longest: int) -> Array:
        painted_at = self.longest if plan.is_mixed else longest  # The result may be a small part of the canvas.
        return reduced(paint_all(plan.stages, first_planes(plan, self._small), painted_at).transpose(1, 2, 0), longest)

    def stages(self, plan: Plan) -> Iterator[tuple[Stage, Array]]:
        return each_stage(plan, self._small, self.longest)


def _signatures(plan: Plan) -> list[Any]:
    """For each stage, all that decides what it paints."""
    return [
        (
            (plan.key, plan.settings, stage.step.id, stage.step.op, stage.ran, stage.values),
            stage.before.boxes.tobytes(),
            [(partner.place, partner.decoded, _signatures(partner)) for partner in stage.partners],
        )
        for stage in plan.stages
    ]


def without_colour(plan: Plan) -> Plan:
    """Only the moves, which gives a "before" that lies exactly under the result."""
    moved = (
        stage._replace(
            effects=tuple(effect for effect in stage.effects if not isinstance(effect, Recolor)),
            partners=tuple(map(without_colour, stage.partners)),
        )
        for stage in plan.stages
    )
    return plan._replace(stages=list(moved))


def used_part(moves: Moves) -> Array:
    """The part of a source picture that reaches the result, as (y, x) vertices. There are none if nothing does."""
    vertices = np.array([[0, 0], [0, 1], [1, 1], [1, 0]], np.float32)
    # Cut after every move: what a crop took away does not come back when a later step zooms out.
    for move, before in reversed(moves):
        vertices, _ = move_polygons(vertices, np.array([len(vertices)]), backwards(move.matrix), move.size, before)
    return vertices


def outline(moves: Moves) -> Array | None:
    """The used part, unless that is all of the picture, or nothing."""
    vertices = used_part(moves)
    y, x = vertices.T.astype(float)
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    return vertices if 0 < area < _WHOLE_AREA else None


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
        return "skipped this time" if stage.step.p < 1 else "skipped for this record's classes"
    if isinstance(stage.step, ChoiceStep):
        return f"branch {stage.values['branch']}"
    if isinstance(stage.step, OrderStep):
        return f"in the order {', '.join(map(str, stage.values['order']))}"
    words = [
        f"{name} {v:.3g}" if isinstance(v := stage.values[name], float) else f"{name} {v}" for name in stage.step.drawn
    ]
    for effect in stage.effects:
        if isinstance(effect, Window) and op_named(stage.step.op).wants_seed:
            size = f"{effect.size[1]}×{effect.size[0]} at x {effect.left}, y {effect.top}"
            words.append("the whole picture" if effect.fell_back and effect.size == stage.before.size else size)
        elif isinstance(effect, Resample) and stage.effects == (effect,) and op_named(stage.step.op).wants_seed:
            words.append(f"{effect.size[1]}×{effect.size[0]}")
        elif isinstance(effect, Mix):
            words.append(_mixed_in(effect))
    return ", ".join(words) or ("applied" if stage.step.p < 1 else "")


def _mixed_in(mix: Mix) -> str:
    last = mix.pieces[-1]
    if last.choose and mix.cover:
        return counted(len(mix.cover.boxes), "object")
    if mix.cover:
        return f"{last.size[1]}×{last.size[0]} at x {-last.place.left}, y {-last.place.top}"
    if len(mix.pieces) == 2:
        return f"{last.opacity:.0%} of the partner"
    return f"joined at x {-last.place.left}, y {-last.place.top}"
