"""The second half of a run: carrying a plan out on the pixels, masks and keypoints."""

from collections.abc import Iterator

import numpy as np

from augment.core.errors import AugscopeError, StepError
from augment.core.geometry import is_mirror, move_points
from augment.core.pixels import all_finite, as_float, with_channels
from augment.core.sample import Array, Sample
from augment.ops.effects import Move, Recolor
from augment.pipeline.plan import Plan, Stage


def apply(plan: Plan, sample: Sample) -> Sample:
    """The result's image is an H×W×C view of planes."""
    return finish(plan, sample, paint_all(plan.stages, first_planes(plan, sample)))


def first_planes(plan: Plan, sample: Sample) -> Array:
    """Planes that `paint` may change. Bytes stay bytes until a step needs floats, so only the crop is converted."""
    image = sample.image
    if image.dtype == np.uint16:
        image = image * np.float32(1 / 65535)
    elif image.dtype != np.uint8 and image.dtype.kind != "f":
        raise AugscopeError(f"An image must be uint8, uint16 or float, not {image.dtype}. Convert it first.")
    planes = with_channels(image, plan.settings.channels).transpose(2, 0, 1)
    return planes if planes.dtype == np.uint8 else np.array(planes, np.float32, order="C")


def paint(stage: Stage, planes: Array, longest: int | None = None) -> Array:
    """One stage. Float planes may be overwritten. With `longest`, they are a reduced copy and stay one."""
    size = stage.before.size
    for effect in stage.effects:
        if isinstance(effect, Recolor):
            planes = as_float(planes)
            painted = effect.paint(planes)
            planes = planes if painted is None else painted
        else:
            scale = planes.shape[1] / size[0], planes.shape[2] / size[1]
            planes = (effect.reduced(scale, longest) if longest else effect).pixels(planes)
            size = effect.size
    return planes


def paint_all(stages: list[Stage], planes: Array, longest: int | None = None) -> Array:
    with np.errstate(all="ignore"):
        for stage in stages:
            planes = paint(stage, planes, longest)
    return planes


def each_stage(plan: Plan, sample: Sample, longest: int | None = None) -> Iterator[tuple[Stage, Array]]:
    """Every stage with the planes after it, which later stages leave alone."""
    planes = first_planes(plan, sample)
    for stage in plan.stages:
        planes = paint_all([stage], protected(planes), longest) if stage.effects else planes
        yield stage, planes


def protected(planes: Array) -> Array:
    return planes if planes.dtype == np.uint8 else planes.copy()


def finish(plan: Plan, sample: Sample, planes: Array) -> Sample:
    """Joins the painted planes with the annotations, moved as the plan says."""
    planes = as_float(planes)
    if not all_finite(planes):
        raise _first_overflow(plan, sample)
    kept = plan.kept
    mask, instances, keypoints = sample.mask, sample.instance_masks, sample.keypoints
    if mask is not None:
        layers = _follow(plan, np.atleast_3d(mask).transpose(2, 0, 1), plan.settings.mask_fill)
        mask = layers[0] if mask.ndim == 2 else layers.transpose(1, 2, 0)
    if keypoints is not None:
        keypoints = _follow_points(plan, keypoints[kept] if keypoints.ndim == 3 else keypoints)
    return Sample(
        image=planes.transpose(1, 2, 0),
        boxes=plan.end.boxes[:, :4].astype(np.float32),
        box_labels=None if sample.box_labels is None else sample.box_labels[kept],
        box_names=None if sample.box_names is None else tuple(sample.box_names[i] for i in kept),
        label=sample.label,
        label_name=sample.label_name,
        mask=mask,
        instance_masks=None if instances is None else _follow(plan, instances[kept], 0),
        keypoints=keypoints,
        name=sample.name,
        index=sample.index,
    )


def moves(plan: Plan) -> Iterator[tuple[Move, tuple[int, int]]]:
    """Each move, with the size of the picture before it."""
    size = plan.start.size
    for stage in plan.stages:
        for effect in stage.effects:
            if not isinstance(effect, Recolor):
                yield effect, size
                size = effect.size


def _follow(plan: Plan, layers: Array, fill: int) -> Array:
    if layers.shape[1:] != plan.start.size:
        raise AugscopeError(
            f"A mask of size {layers.shape[1:]} does not lie on a picture of size {plan.start.size}. "
            "Store both at one size."
        )
    for move, _ in moves(plan):
        layers = move.ids(layers, fill)
    return np.array(layers, order="C")


def _follow_points(plan: Plan, points: Array) -> Array:
    pairs = np.array(plan.settings.flip_pairs, np.intp).reshape(-1, 2)
    if points.size and pairs.max(initial=0) >= points.shape[-2]:
        raise AugscopeError(
            f'"flip_pairs" names keypoint {pairs.max()}, but there are only {points.shape[-2]}. Count from 0.'
        )
    for move, before in moves(plan):
        points = move_points(points, move.matrix, before, move.size)
        if points.size and is_mirror(move.matrix):
            points[..., pairs, :] = points[..., pairs[:, ::-1], :]
    return points


def _first_overflow(plan: Plan, sample: Sample) -> AugscopeError:
    if np.isfinite(sample.image).all():
        for stage, planes in each_stage(plan, sample):
            if not np.isfinite(planes).all():
                reason = "the result would hold NaN or infinity. Use smaller values, or put clip before this step."
                return StepError(stage.step.where, reason, stage.step.id)
    return AugscopeError(f"{sample.name or 'The picture'} holds NaN or infinity. Replace those values first.")
