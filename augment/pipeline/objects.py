"""Making the objects of each source follow it into the result. The plan has moved the boxes, and says which stay."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, islice, pairwise

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.errors import AugscopeError
from augment.core.geometry import Matrix, affine, is_mirror, move_points, move_polygons
from augment.core.objects import DeferredMasks, Objects, Polygons, joined_objects
from augment.core.sample import objects_of
from augment.ops.effects import Bend, Cover, Move
from augment.pipeline.classes import class_lists, with_box_classes_swapped
from augment.pipeline.covering import uncovered_keypoints, uncovered_polygons
from augment.pipeline.instance_masks import move_masks
from augment.pipeline.plan import Plan
from augment.pipeline.routes import Event, Route, rows_of_each

Pairs = tuple[tuple[int, int], ...]


def moved_objects(plan: Plan, routes: list[Route], tracked: Array, rows: Array) -> Objects:
    """For these boxes at the end of the plan, which are these rows of its sources."""
    tables = [_follow(route, own) for route, own in zip(routes, rows_of_each(routes, rows), strict=True)]
    objects = tables[0] if len(tables) == 1 else joined_objects(tables, plan.end.size)
    return Objects(tracked[:, :4].astype(np.float32), *objects[1:])


def _follow(route: Route, rows: Array) -> Objects:
    plan = route.plan
    objects = objects_of(plan.source).select(rows)
    if swaps := route.swaps():
        objects = with_box_classes_swapped(objects, swaps, class_lists(plan)[1])
    corners, polygons, masks, keypoints = objects.oriented_boxes, objects.polygons, objects.masks, objects.keypoints
    if corners is None and polygons is None and masks is None and keypoints is None:
        return objects
    events = [event for event in route.events if isinstance(event[0], Move | Cover)]
    if isinstance(masks, DeferredMasks):
        masks = DeferredMasks(partial(_draw_and_move, masks, events), np.arange(len(rows)))
    elif masks is not None:
        require_size(masks, "A mask", plan)
        masks = move_masks(masks, events)
    if keypoints is not None:
        keypoints = move_keypoints(keypoints, events, plan.settings.flip_pairs or plan.source.flip_pairs)
    return objects._replace(
        oriented_boxes=None if corners is None else move_corners(corners, events),
        polygons=None if polygons is None else _move_polygons(polygons, events),
        masks=masks,
        keypoints=keypoints,
    )


def _moved_points(points: Array, move: Move, before: Size) -> Array:
    return move_points(move.points(points) if isinstance(move, Bend) else points, move.matrix, before, move.size)


def move_corners(corners: Array, events: Sequence[Event]) -> Array:
    for event, before in events:
        if isinstance(event, Move):
            corners = _moved_points(corners, event, before)
    return corners


def move_keypoints(points: Array, events: Sequence[Event], flip_pairs: Pairs) -> Array:
    pairs = np.array(flip_pairs, np.intp).reshape(-1, 2)
    if points.size and pairs.max(initial=0) >= points.shape[-2]:
        raise AugscopeError(
            f'"flip_pairs" names keypoint {pairs.max()}, but there are only {points.shape[-2]}. Count from 0.'
        )
    for event, before in events:
        if isinstance(event, Cover):
            points = uncovered_keypoints(points, event)
        elif isinstance(event, Move):
            points = _moved_points(points, event, before)
            if points.size and is_mirror(event.matrix):
                points[..., pairs, :] = points[..., pairs[:, ::-1], :]
    return points


def _move_polygons(polygons: tuple[Polygons, ...], events: Sequence[Event]) -> tuple[Polygons, ...]:
    """Cut after every move, as boxes are: what a crop took away does not come back with a later pad."""
    waiting = [(affine(), (1, 1), (1, 1))]
    for event, before in events:
        if isinstance(event, Cover):
            polygons, waiting = tuple(uncovered_polygons(own, event) for own in _by_matrices(polygons, waiting)), []
        elif isinstance(event, Bend):
            polygons, waiting = tuple(tuple(map(event.polygon, own)) for own in _by_matrices(polygons, waiting)), []
        if isinstance(event, Move):
            waiting.append((event.matrix, before, event.size))
    return _by_matrices(polygons, waiting)


def _by_matrices(polygons: tuple[Polygons, ...], moves: Sequence[tuple[Matrix, Size, Size]]) -> tuple[Polygons, ...]:
    pieces = [piece for own in polygons for piece in own]
    if not pieces:
        return polygons
    vertices, ends = np.ascontiguousarray(np.concatenate(pieces)), np.array(list(accumulate(map(len, pieces))))
    for matrix, before, after in moves:
        vertices, ends = move_polygons(vertices, ends, matrix, before, after)
    spans = pairwise([0, *ends.tolist()])
    return tuple(
        [tuple([vertices[start:end] for start, end in islice(spans, len(own)) if start < end]) for own in polygons]
    )


def _draw_and_move(masks: DeferredMasks, events: Sequence[Event], rows: Array) -> Array:
    return move_masks(np.asarray(masks.select(rows)), events)


def require_size(planes: Array, what: str, plan: Plan) -> None:
    if planes.shape[1:] != plan.start.size:
        raise AugscopeError(
            f"{what} of size {planes.shape[1:]} does not lie on a picture of size {plan.start.size}. "
            "Store both at one size."
        )
