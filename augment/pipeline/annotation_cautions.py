"""Where a pipeline gives a sample wrong annotations, which no picture of the result would give away."""

from collections.abc import Iterator

import numpy as np

from augment.core.arrays import Array
from augment.core.geometry import is_mirror, overlaps
from augment.core.sample import Sample
from augment.ops.effects import Mix, Move, Swap, pads
from augment.pipeline.cautions import Caution
from augment.pipeline.classes import swaps_mask_ids
from augment.pipeline.labels import changes_classes, has_a_class
from augment.pipeline.maps import remapped
from augment.pipeline.plan import Plan, Stage

_USUALLY_IGNORED = 255
_FAINT = 0.1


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
    for stage, effect, _ in plan.effects() if changes_classes(plan) else ():
        if isinstance(effect, Mix):
            yield from _of_blending(stage, effect, sample)
            yield from _of_covering(stage, effect, sample)
            yield from _of_unlike_records(stage, sample)
        elif isinstance(effect, Swap):
            yield from _of_swapping(stage, effect, sample)


def _of_swapping(stage: Stage, swap: Swap, sample: Sample) -> Iterator[Caution]:
    if len(stage.effects) == 1:
        message = "Classes change places in a draw that leaves the picture as it is."
        yield Caution(stage.step.id, message, 'Give the step one fixed value, and a chance "p".')
    if sample.mask is not None and not swaps_mask_ids(sample, swap):
        message = "Classes change places, and the ids in the mask do not."
        yield Caution(stage.step.id, message, "If the mask tells those classes apart, do without this step.")


def _of_unlike_records(stage: Stage, sample: Sample) -> Iterator[Caution]:
    samples = [sample, *(partner.source for partner in stage.partners)]
    if len(set(map(has_a_class, samples))) > 1:
        message = "A record with no label is mixed with a labelled one, so the shares add up to less than 1."
        yield Caution(stage.step.id, message, "Label those records, or leave them out.")
    if len({own.box_labels is None for own in samples if len(own.boxes)}) > 1:
        message = "Boxes with no class are mixed with some that have one, and get the id 0."
        yield Caution(stage.step.id, message, "Label those boxes, or leave their records out.")


def _of_covering(stage: Stage, mix: Mix, sample: Sample) -> Iterator[Caution]:
    has_only_a_class = has_a_class(sample) and sample.box_labels is None and not len(sample.boxes)
    if mix.pieces[-1].choose and has_only_a_class and not len(stage.partners[0].source.boxes):
        message = "Nothing is pasted between records that have no boxes."
        yield Caution(stage.step.id, message, "To mix whole pictures, use cutmix.")
    if mix.cover and sample.oriented_boxes is not None and overlaps(stage.before.boxes, mix.cover.boxes).any():
        message = "An oriented box keeps all its corners, though part of its object is covered."
        yield Caution(stage.step.id, message, 'Raise "min_visible" in the config, or mix with mosaic.')


def _of_blending(stage: Stage, mix: Mix, sample: Sample) -> Iterator[Caution]:
    if (opacity := mix.pieces[-1].opacity) == 1:
        return
    if sample.mask is not None:
        message = "Masks cannot be blended, so a blend gets the mask of its stronger picture."
        yield Caution(stage.step.id, message, "To keep both, mix pictures side by side.")
    fainter = stage.partners[0].end if opacity < 0.5 else stage.before
    # A picture with a class of its own is mixed for that, and its label tells how faint it is.
    if len(fainter.boxes) and min(opacity, 1 - opacity) < _FAINT and not has_a_class(sample):
        message = "A blend keeps the boxes of a picture that can hardly be seen."
        yield Caution(stage.step.id, message, "Raise alpha. YOLO's is 32.")


def _is_an_objects(fill: int, ids: Array) -> bool:
    """Beside other ids, 255 marks what to ignore, as in Pascal VOC. Beside 0 alone, it marks the object."""
    has_fill = ids == fill
    return bool(has_fill.any() and (fill != _USUALLY_IGNORED or np.all(has_fill | (ids == 0))))


def _mirroring_step(plan: Plan) -> str | None:
    """Two mirrors make a turn."""
    moves = ((stage, effect) for stage, effect, _ in plan.effects() if isinstance(effect, Move))
    mirrors = [stage.step.id for stage, move in moves if is_mirror(move.matrix)]
    return mirrors[0] if len(mirrors) % 2 else None


def _padding_step(plan: Plan) -> str | None:
    return next((stage.step.id for stage, effect, size in plan.effects() if pads(effect, size)), None)
