"""Painting a plan with the least work. The values are those that `apply.paint` gives, one step at a time.

Going backwards, each effect says which region of its input it needs. Going forwards, only that is painted. So a crop
or a flip costs nothing, a mosaic has only what the warp after it shows, and colour formulas run in one pass.
"""

from typing import NamedTuple

import numpy as np

from augment.core.arrays import Array, Size, blank
from augment.core.errors import AugscopeError, StepError
from augment.core.pixels import planes_of
from augment.core.regions import Region, whole
from augment.ops.effects import Formula, Mix, Move, Recolor
from augment.ops.effects.color import Layout, recolored
from augment.pipeline.plan import Plan, Stage


class _Link(NamedTuple):
    """One effect on the way from a source's picture to the result."""

    stage: Stage
    effect: Recolor | Move | Mix
    before: Size


class _Painted(NamedTuple):
    planes: Array
    """Floats may be overwritten."""
    pending: tuple[Formula, ...] = ()
    """They have yet to run on the planes."""

    def finished(self) -> Array:
        return recolored(self.planes, self.pending)[0].transpose(2, 0, 1) if self.pending else self.planes


def paint_fused(plan: Plan, image: Array, layout: Layout) -> tuple[Array, bool]:
    """The H×W×C result, and whether all its values were finite."""
    with np.errstate(all="ignore"):
        return recolored(*_paint(plan, image, _links(plan), whole(plan.end.size)), layout)


def _links(plan: Plan) -> list[_Link]:
    return [_Link(*link) for link in plan.effects() if isinstance(link[1], Recolor | Move | Mix)]


def needed_by(effect: Recolor | Move, region: Region, before: Size) -> Region:
    if isinstance(effect, Recolor):
        return region if effect.is_local else whole(before)
    return effect.source_of(region, before)


def _paint(plan: Plan, image: Array, links: list[_Link], region: Region) -> _Painted:
    """This region of the picture as it is after these links."""
    todo: list[tuple[Stage, Recolor | Move, Region, Region]] = []
    for number in reversed(range(len(links))):
        stage, effect, before = links[number]
        if isinstance(effect, Mix):
            painted = _Painted(_paint_mix(plan, image, links[:number], stage, effect, region))
            break
        todo.append((stage, effect, source := needed_by(effect, region, before), region))
        if (region := source).is_empty:
            painted = _Painted(blank((plan.start.channels, *region.size)))
            break
    else:
        painted = _Painted(planes_of(region.of(image.transpose(2, 0, 1)), plan.settings.channels))
    for stage, effect, source, region in reversed(todo):
        painted = _step(painted, stage, effect, source, region)
    return painted


def _step(painted: _Painted, stage: Stage, effect: Recolor | Move, source: Region, region: Region) -> _Painted:
    if not isinstance(effect, Recolor):
        if effect.only_selects(source, region):
            return painted
        return _Painted(effect.part(painted.finished(), source, region))
    if isinstance(effect.paint, tuple):
        painted = _Painted(painted.planes, painted.pending + effect.paint)
    else:
        painted = _Painted(recolor(stage, effect, painted.finished()))
    return painted if source == region else _Painted(region.of(painted.finished()))


def recolor(stage: Stage, effect: Recolor, planes: Array) -> Array:
    try:
        return effect.pixels(planes)
    except AugscopeError as error:  # Code that is not ours can fail on any picture.
        raise StepError(stage.step.where, str(error), stage.step.id) from error.__cause__


def _paint_mix(plan: Plan, image: Array, earlier: list[_Link], stage: Stage, mix: Mix, region: Region) -> Array:
    def paint_piece(number: int, part: Region) -> Array:
        own, picture, links = plan, image, earlier
        if number:
            own = stage.partners[number - 1]
            picture, links = own.picture(), _links(own)
        moves = [_Link(stage, move, before) for move, before in mix.pieces[number].all_moves()[:-1]]
        return _paint(own, picture, links + moves, part).finished()

    return mix.part(paint_piece, region, plan.start.channels)
