"""What a plan learns from the objects' outlines: tight boxes, and the shapes to paste."""

import numpy as np

from augment.core.arrays import Array
from augment.core.geometry import ORIGIN, corners_of
from augment.core.objects import Objects, mask_rows
from augment.core.sample import has_instance_masks, objects_of
from augment.formats.image_files.object_masks import fill_polygons
from augment.ops.effects import Cover
from augment.pipeline.covering import bounds_of_marks, bounds_of_vertices
from augment.pipeline.objects import move_corners, moved_objects
from augment.pipeline.plan import Plan
from augment.pipeline.routes import Route, routes_of, rows_of_each


def _objects_at_end(plan: Plan, routes: list[Route], tracked: Array) -> Objects:
    return moved_objects(plan, routes, tracked, tracked[:, ORIGIN].astype(np.intp))


def _outline_bounds(objects: Objects, row: int) -> Array | None:
    """Around its polygons, or else around its mask."""
    if objects.polygons and objects.polygons[row]:
        return bounds_of_vertices(np.concatenate(objects.polygons[row]))
    if objects.masks is not None and (mask := mask_rows(objects.masks, np.array([row]))).any():
        return np.asarray(bounds_of_marks(*(np.asarray(mask.any(axis=axis)) for axis in (2, 1)))[0], np.float32)
    return None


def had_an_outline(plan: Plan, origin: int) -> bool:
    """Before any step. `origin` is a row of the plan's sources."""
    for source in (own.source for own in plan.sources()):
        if origin < len(source.boxes):
            return _outline_bounds(objects_of(source), origin) is not None
        origin -= len(source.boxes)
    return False


def fitted_to_outlines(plan: Plan, chosen: Array | None = None) -> Array:
    """The plan's last boxes, of which the `chosen`, or all, are refitted. One that never had an outline stays."""
    if not any(own.source.polygons is not None or has_instance_masks(own.source) for own in plan.sources()):
        return plan.end.boxes
    tracked = plan.end.boxes.copy()
    rows = np.arange(len(tracked)) if chosen is None else np.flatnonzero(chosen)
    objects = _objects_at_end(plan, routes_of(plan), tracked[rows])
    for number, row in enumerate(rows.tolist()):
        has_polygons = bool(objects.polygons and objects.polygons[number])
        # Asked first, since moving a mask only to find it empty takes milliseconds.
        if has_polygons or had_an_outline(plan, int(tracked[row, ORIGIN])):
            bounds = _outline_bounds(objects, number)
            tracked[row, :4] = 0 if bounds is None else bounds
    return _with_an_area(tracked)


def fitted_to_ellipses(plan: Plan) -> Array:
    """A box's moved corners tell where the ellipse inside it has gone, however many steps moved it."""
    routes, moved = routes_of(plan), []
    for route, rows in zip(routes, rows_of_each(routes, plan.kept), strict=True):
        corners = corners_of(np.clip(route.plan.source.boxes[rows], 0, 1))
        moved.append(move_corners(corners, route.events))
    a, b, c, d = np.concatenate(moved).astype(np.float64).transpose(1, 0, 2)
    centres, reach = (a + b + c + d) / 4, np.sqrt((b + c - a - d) ** 2 + (c + d - a - b) ** 2) / 4
    tracked = plan.end.boxes.copy()
    tracked[:, :2] = np.maximum((centres - reach).astype(np.float32), tracked[:, :2])
    tracked[:, 2:4] = np.minimum((centres + reach).astype(np.float32), tracked[:, 2:4])
    return _with_an_area(tracked)


def _with_an_area(tracked: Array) -> Array:
    return np.asarray(tracked[(tracked[:, 2:4] > tracked[:, :2]).all(axis=1)])


def cut_out(partner: Plan, chosen: Array) -> tuple[Array, Cover]:
    """Of these last boxes of a plan, those that have a shape to paste, and what those shapes cover together."""
    tracked, size = partner.end.boxes[chosen], partner.end.size
    objects, stencil = _objects_at_end(partner, routes_of(partner), tracked), np.zeros(size, bool)
    has_shape = np.zeros(len(tracked), bool)
    for row in range(len(tracked)):
        if objects.masks is not None:
            shape = mask_rows(objects.masks, np.array([row]))[0] != 0
        elif objects.polygons is None:
            shape = Cover(size, tracked[[row], :4]).hidden()
        elif pieces := [piece * size for piece in objects.polygons[row]]:
            shape = fill_polygons(pieces, size) != 0
        else:
            continue
        has_shape[row] = shape.any()
        stencil |= shape
    return tracked[has_shape], Cover(size, tracked[has_shape, :4], stencil)
