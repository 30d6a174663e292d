"""A plan's tree, taken apart into what happens to each source record on its way into the result."""

import bisect
from collections.abc import Sequence
from typing import NamedTuple

from augment.core.arrays import Array, Size
from augment.core.regions import whole
from augment.ops.effects import Cover, Effect, Mix, Move, Recolor, Swap
from augment.pipeline.fusing import needed_by
from augment.pipeline.plan import Moves, Plan

Event = tuple[Effect | Cover, Size]
"""With the size of the picture before it. A mix stands here as the moves of one piece, and what covers that."""


class Route(NamedTuple):
    plan: Plan
    """The source's own."""
    events: list[Event]
    is_cut_out: bool = False
    """Only some of its objects were pasted."""

    def moves(self) -> Moves:
        return [(event, size) for event, size in self.events if isinstance(event, Move)]

    def swaps(self) -> list[Swap]:
        return [event for event, _ in self.events if isinstance(event, Swap)]


def routes_of(plan: Plan) -> list[Route]:
    """In the order of `Plan.sources`."""
    routes = [Route(plan, [])]
    for stage, effect, size in plan.effects():
        if not isinstance(effect, Mix):
            for route in routes:
                route.events.append((effect, size))
            continue
        _extend(routes, effect.pieces[0].all_moves())
        _extend(routes, [(effect.cover, effect.size)] if effect.cover else [])
        for partner, piece in zip(stage.partners, effect.pieces[1:], strict=True):
            _extend(theirs := routes_of(partner), piece.all_moves())
            routes += [route._replace(is_cut_out=True) for route in theirs] if piece.choose else theirs
    return routes


def _extend(routes: list[Route], events: Sequence[Event]) -> None:
    for route in routes:
        route.events.extend(events)


def rows_of_each(routes: list[Route], rows: Array) -> list[Array]:
    """Splits rows that are numbered through all sources, and in order, into each source's own."""
    if len(routes) == 1:
        return [rows]
    listed, found, first, start = rows.tolist(), [], 0, 0
    for route in routes:
        following = first + len(route.plan.source.boxes)
        stop = bisect.bisect_left(listed, following)
        found.append(rows[start:stop] - first)
        first, start = following, stop
    return found


def is_in_sight(route: Route, size: Size) -> bool:
    """Whether any pixel of the source can bear on a result of this size. In doubt, it can."""
    needed = whole(size)
    for event, before in reversed(route.events):
        if isinstance(event, Move | Recolor) and (needed := needed_by(event, needed, before)).is_empty:
            return False
    return True
