"""Making everything that lies on a picture follow the moves of a plan."""

from collections.abc import Mapping
from functools import partial
from itertools import islice, pairwise
from typing import Any

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.errors import AugscopeError
from augment.core.geometry import affine, is_mirror, move_points, move_polygons
from augment.core.objects import DeferredMasks, Objects, Polygons
from augment.core.sample import Sample, objects_of, with_objects
from augment.ops.effects import Move
from augment.pipeline.plan import Plan
from augment.pipeline.settings import Settings

Moves = list[tuple[Move, Size]]
Pairs = tuple[tuple[int, int], ...]
_ID_TYPES = (np.uint8, np.int32, np.int64)
"""A layer of another type gets no mask's fill: 16 bits are usually depth, in which 255 would be a distance."""


def transform(plan: Plan, sample: Sample, image: Array) -> Sample:
    """The sample with this image, and with its annotations moved onto it."""
    moves, pairs = plan.moves(), plan.settings.flip_pairs or sample.flip_pairs
    changes: dict[str, Any] = {"image": image}
    if sample.mask is not None:
        changes["mask"] = _move_map(
            remapped(sample.mask, plan.settings.mask_map), "A mask", plan, plan.settings.mask_fill
        )
    if sample.layers:
        changes["layers"] = {name: _move_layer(name, layer, plan) for name, layer in sample.layers.items()}
    if sample.keypoints is not None and sample.keypoints.ndim != 3:
        changes["keypoints"] = _move_keypoints(sample.keypoints, moves, pairs)
    return with_objects(sample, _transform_objects(objects_of(sample), plan, moves, pairs), **changes)


def remapped(mask: Array, new_ids: Mapping[int, int]) -> Array:
    """All at once, so that two ids can change places."""
    result = mask.copy() if new_ids else mask
    for old, new in new_ids.items():
        result[mask == old] = new
    return result


def _transform_objects(objects: Objects, plan: Plan, moves: Moves, pairs: Pairs) -> Objects:
    """The plan has moved the boxes already, and decided which objects stay."""
    kept = objects.select(plan.kept)
    corners, polygons, masks, keypoints = kept.oriented_boxes, kept.polygons, kept.masks, kept.keypoints
    if corners is not None:
        for move, before in moves:
            corners = move_points(corners, move.matrix, before, move.size)
    if polygons is not None:
        polygons = _move_polygons(polygons, moves)
    if isinstance(masks, DeferredMasks):
        masks = DeferredMasks(partial(_draw_and_move, masks, moves), np.arange(len(kept.boxes)))
    elif masks is not None:
        _require_size(masks, "A mask", plan)
        masks = _move_ids(masks, moves, 0)
    if keypoints is not None:
        keypoints = _move_keypoints(keypoints, moves, pairs)
    boxes = plan.end.boxes[:, :4].astype(np.float32)
    return Objects(boxes, kept.labels, kept.names, corners, polygons, masks, keypoints, kept.fields)


def _move_polygons(polygons: tuple[Polygons, ...], moves: Moves) -> tuple[Polygons, ...]:
    """Cut after every move, as boxes are: what a crop took away does not come back with a later pad."""
    pieces = [piece for own in polygons for piece in own]
    if not pieces:
        return polygons
    vertices, ends = np.ascontiguousarray(np.concatenate(pieces)), np.cumsum([len(piece) for piece in pieces])
    vertices, ends = move_polygons(vertices, ends, affine(), (1, 1), (1, 1))
    for move, before in moves:
        vertices, ends = move_polygons(vertices, ends, move.matrix, before, move.size)
    moved = (vertices[start:end] for start, end in pairwise([0, *ends.tolist()]))
    return tuple(tuple(piece for piece in islice(moved, len(own)) if len(piece)) for own in polygons)


def _move_keypoints(points: Array, moves: Moves, flip_pairs: Pairs) -> Array:
    pairs = np.array(flip_pairs, np.intp).reshape(-1, 2)
    if points.size and pairs.max(initial=0) >= points.shape[-2]:
        raise AugscopeError(
            f'"flip_pairs" names keypoint {pairs.max()}, but there are only {points.shape[-2]}. Count from 0.'
        )
    for move, before in moves:
        points = move_points(points, move.matrix, before, move.size)
        if points.size and is_mirror(move.matrix):
            points[..., pairs, :] = points[..., pairs[:, ::-1], :]
    return points


def _move_layer(name: str, layer: Array, plan: Plan) -> Array:
    """Unless the settings say otherwise, floats are measurements and blend, and ids move as the mask does."""
    what, floats, chosen = f'The layer "{name}"', layer.dtype.kind == "f", plan.settings.layers.get(name, {})
    if layer.dtype.kind not in "biuf" or layer.ndim not in (2, 3):
        raise AugscopeError(f"{what} is {layer.dtype} of shape {layer.shape}. Give H×W or H×W×C numbers.")
    fill = layer_fill(name, layer.dtype, plan.settings)
    low, high = _limits(layer.dtype)
    if not (low <= fill <= high and (floats or fill == int(fill))):
        raise AugscopeError(
            f'{what} is {layer.dtype}, which cannot hold the fill {fill:.10g}. Under "layers" in the pipeline\'s '
            f"config, give it a fill that is a {'number' if floats else 'whole number'} from {low:.10g} to {high:.10g}."
        )
    smooth = chosen.get("interpolation", "smooth" if floats else "nearest") == "smooth"
    return _move_map(layer, what, plan, fill, smooth)


def layer_fill(name: str, dtype: np.dtype[Any], settings: Settings) -> float:
    usual = settings.mask_fill if dtype in _ID_TYPES else 0
    fill: float = settings.layers.get(name, {}).get("fill", usual)
    return fill


def _limits(dtype: np.dtype[Any]) -> tuple[float, float]:
    if dtype.kind == "b":
        return 0, 1
    info = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    return float(info.min), float(info.max)


def _move_map(values: Array, what: str, plan: Plan, fill: float, smooth: bool = False) -> Array:
    """H×W or H×W×C values, which keep their rank and dtype."""
    planes = np.atleast_3d(values).transpose(2, 0, 1)
    _require_size(planes, what, plan)
    planes = (_move_smoothly if smooth else _move_ids)(planes, plan.moves(), fill)
    return planes[0] if values.ndim == 2 else planes.transpose(1, 2, 0)


def _move_ids(planes: Array, moves: Moves, fill: float) -> Array:
    for move, _ in moves:
        planes = move.ids(planes, fill)
    return np.array(planes, order="C")


def _move_smoothly(planes: Array, moves: Moves, fill: float) -> Array:
    moved = planes.astype(np.float32)
    for move, _ in moves:
        moved = move.values(moved, fill)
    if planes.dtype.kind != "f":  # Bicubic and Lanczos overshoot, and a cast would wrap around.
        moved = np.clip(np.rint(moved, dtype=np.float64), *_limits(planes.dtype))
    return np.array(moved, planes.dtype, order="C")


def _draw_and_move(masks: DeferredMasks, moves: Moves, rows: Array) -> Array:
    return _move_ids(np.asarray(masks.select(rows)), moves, 0)


def _require_size(planes: Array, what: str, plan: Plan) -> None:
    if planes.shape[1:] != plan.start.size:
        raise AugscopeError(
            f"{what} of size {planes.shape[1:]} does not lie on a picture of size {plan.start.size}. "
            "Store both at one size."
        )
