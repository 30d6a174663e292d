"""Following the picture's size and its boxes through one step's effects, while a plan is being made."""

import numpy as np

from augment.core import limits
from augment.core.arrays import Array
from augment.core.errors import AugscopeError
from augment.core.geometry import ORIGIN, move_boxes, overlaps
from augment.core.sample import objects_of
from augment.ops.declaration import Canvas
from augment.ops.effects import Bend, Effect, KeepBoxes, Mix, Move, Recolor, Refit
from augment.pipeline.covering import uncovered_boxes
from augment.pipeline.plan import Plan, Stage
from augment.pipeline.refitting import cut_out, fitted_to_ellipses, fitted_to_outlines

_HARMLESS_PIXELS = 1 << 20


def add_stage(plan: Plan, stage: Stage) -> None:
    """Appends it, with the canvas that its effects leave. A mix or a refit is its step's only effect."""
    step, values, effects, before, _, ran, partners = stage
    only = effects[0] if len(effects) == 1 else None
    if isinstance(only, Recolor):
        plan.stages.append(stage)
    elif isinstance(only, Mix):
        _add_mix(plan, stage, only)
    elif isinstance(only, Refit):
        _append(plan, stage, fitted_to_ellipses(plan) if only.shape == "ellipse" else fitted_to_outlines(plan))
    else:
        after = _after(before, effects, plan.settings.min_visible)
        plan.stages.append(Stage(step, values, effects, before, after, ran, partners))


def _append(plan: Plan, stage: Stage, boxes: Array) -> None:
    step, values, effects, before, (height, width, channels, _), ran, partners = stage
    plan.stages.append(Stage(step, values, effects, before, Canvas(height, width, channels, boxes), ran, partners))


def _after(canvas: Canvas, effects: tuple[Effect, ...], min_visible: float) -> Canvas:
    for effect in effects:
        height, width, channels, boxes = canvas
        if isinstance(effect, Move):
            size = effect.size
            if (area := size[0] * size[1]) > _HARMLESS_PIXELS and area > height * width:
                limits.OUTPUT_PIXELS.check(area, "the result")
            if len(boxes):
                boxes = effect.boxes(boxes) if isinstance(effect, Bend) else boxes
                boxes = move_boxes(boxes, effect.matrix, (height, width), size, min_visible)
            canvas = Canvas(size[0], size[1], channels, boxes)
        elif isinstance(effect, KeepBoxes):
            canvas = Canvas(height, width, channels, boxes[effect.keeps(boxes)])
    return canvas


def _add_mix(plan: Plan, stage: Stage, mix: Mix) -> None:
    _require_mixable(plan, stage)
    sources, moves = (plan, *stage.partners), [(*piece.moves, piece.place) for piece in mix.pieces]
    ends = [_after(own.end, its, plan.settings.min_visible) for own, its in zip(sources, moves, strict=True)]
    boxes = [end.boxes for end in ends]
    if choose := mix.pieces[-1].choose:
        last = sources[-1]
        placed = last._replace(stages=[*last.stages, Stage(stage.step, {}, moves[-1], last.end, ends[-1])])
        boxes[-1], cover = cut_out(placed, choose(boxes[0], boxes[-1]) & _may_cover(plan, boxes[0], boxes[-1]))
        mix = mix._replace(cover=cover)
    if mix.cover:
        boxes[0] = uncovered_boxes(boxes[0], mix.cover, plan.settings.min_visible)
    stage, joined = stage._replace(effects=(mix,), after=ends[0]), _numbered_through(sources, boxes)
    if mix.cover and len(joined):
        _append(so_far := plan._replace(stages=list(plan.stages)), stage, joined)
        joined = fitted_to_outlines(so_far, overlaps(joined, mix.cover.boxes).sum(axis=1) > 0)
    _append(plan, stage, joined)


def _may_cover(plan: Plan, beneath: Array, boxes: Array) -> Array:
    """A covered polygon is given up for its mask. Where there is none, nothing may be covered."""
    if any(own.source.polygons and objects_of(own.source).masks is None for own in plan.sources()):
        return np.asarray(~overlaps(boxes, beneath).any(axis=1))
    return np.ones(len(boxes), bool)


def _numbered_through(sources: tuple[Plan, ...], boxes: list[Array]) -> Array:
    """Each source's tracked boxes in one table, whose origins count on from those of the source before."""
    joined, first, start = np.concatenate(boxes), 0, 0
    for own, its in zip(sources, boxes, strict=True):
        if first and len(its):
            joined[start : start + len(its), ORIGIN] += first
        first, start = first + sum(len(inner.source.boxes) for inner in own.sources()), start + len(its)
    return joined


def _require_mixable(plan: Plan, stage: Stage) -> None:
    if (points := plan.source.keypoints) is not None and points.ndim != 3:
        raise AugscopeError(
            "these keypoints belong to the whole picture, so those of two pictures cannot be kept apart. "
            "Give each set of them a box, or remove the step."
        )
    for partner in stage.partners:
        if partner.end.channels != stage.before.channels:
            raise AugscopeError(
                f"this picture has {stage.before.channels} channels, and its partner has {partner.end.channels}. "
                'Set "channels: 3" in the pipeline\'s config.'
            )
