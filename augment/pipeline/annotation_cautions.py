"""Where a pipeline gives a sample wrong annotations, which no picture of the result would give away."""

from collections.abc import Iterator

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.geometry import is_mirror
from augment.core.sample import Sample
from augment.ops.effects import Effect, Recolor, Warp, Window
from augment.pipeline.cautions import Caution
from augment.pipeline.plan import Plan
from augment.pipeline.transform import remapped

_USUALLY_IGNORED = 255


def annotation_cautions(plan: Plan, sample: Sample) -> Iterator[Caution]:
    settings, points = plan.settings, sample.keypoints
    has_sides = points is not None and points.size and points.shape[-2] > 1
    if has_sides and not (settings.flip_pairs or sample.flip_pairs) and (step := _mirroring_step(plan)):
        message = "Keypoints are mirrored with no pairs, so a left eye becomes a right one and keeps its name."
        yield Caution(step, message, 'If any have sides, list them under "flip_pairs" in the config.')
    if sample.mask is not None and (fill := settings.mask_fill) and (step := _padding_step(plan)):
        ids = remapped(sample.mask[::2, ::2], settings.mask_map)
        if _is_an_objects(fill, ids):
            message = f"Masks are padded with {fill}, which is also the id of the objects in them."
            yield Caution(step, message, f'Add "mask_map: {{{fill}: 1}}" to the config, or change its "mask_fill".')


def _is_an_objects(fill: int, ids: Array) -> bool:
    """Beside other ids, 255 marks what to ignore, as in Pascal VOC. Beside 0 alone, it marks the object."""
    has_fill = ids == fill
    return bool(has_fill.any() and (fill != _USUALLY_IGNORED or np.all(has_fill | (ids == 0))))


def _mirroring_step(plan: Plan) -> str | None:
    """Two mirrors make a turn."""
    moves = ((stage, effect) for stage in plan.stages for effect in stage.effects if not isinstance(effect, Recolor))
    mirrors = [stage.step.id for stage, move in moves if is_mirror(move.matrix)]
    return mirrors[0] if len(mirrors) % 2 else None


def _padding_step(plan: Plan) -> str | None:
    for stage in plan.stages:
        size = stage.before.size
        for effect in stage.effects:
            if _pads(effect, size):
                return stage.step.id
            size = size if isinstance(effect, Recolor) else effect.size
    return None


def _pads(effect: Effect, before: Size) -> bool:
    if isinstance(effect, Window):
        bottom, right = effect.top + effect.size[0], effect.left + effect.size[1]
        return min(effect.top, effect.left) < 0 or bottom > before[0] or right > before[1]
    return isinstance(effect, Warp)
