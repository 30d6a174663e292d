"""What went into a mixed result: each partner with the part of it that was used, and the mixed label."""

from collections import defaultdict
from typing import Any

from augment.analysis.colours import as_hex, class_colour
from augment.core.geometry import corners_of
from augment.core.sample import Sample, caption
from augment.pipeline import preview
from augment.pipeline.classes import has_class_id
from augment.pipeline.labels import is_labelled, labelled_sources, shares_of
from augment.pipeline.plan import Plan
from augment.pipeline.routes import Route, routes_of, rows_of_each
from augment.ui.components.figure import cards
from augment.ui.components.figure.boxes import as_vertices
from augment.ui.state.caches import MEGABYTE, RecordKey, remembered, sample_of
from augment.ui.state.pools import partner_key


def describe_mix(plan: Plan, record: RecordKey, longest: int | None = None) -> dict[str, Any] | None:
    """Its partners must have been loaded. With `longest`, the shares are found on a reduced copy."""
    if not plan.is_mixed:
        return None
    routes = routes_of(plan)
    kept = rows_of_each(routes, plan.kept)
    partners = [_partner(plan, route, rows.tolist()) for route, rows in zip(routes[1:], kept[1:], strict=True)]
    sources = labelled_sources(routes)
    shares = shares_of(plan, longest).tolist() if any(map(is_labelled, sources)) else []
    return {"partners": partners, "label": _label(record, sources, shares) if shares else []}


def _partner(plan: Plan, route: Route, kept: list[int]) -> dict[str, Any]:
    key, source, moves = partner_key(plan, route.plan.place), route.plan.source, route.moves()
    if route.is_cut_out:
        corners = corners_of(source.boxes)
        used = [piece for row in kept for piece in (source.polygons and source.polygons[row]) or [corners[row]]]
    else:
        used = [vertices] if len(vertices := preview.used_part(moves)) else []
    picture = (
        _thumbnail(key) if route.plan.decoded else {"height": route.plan.start.height, "width": route.plan.start.width}
    )
    words = f"Record {key.stored.number(key.address)}", caption(source, key.stored.classes)
    return picture | {"title": " · ".join(filter(None, words)), "used": list(map(as_vertices, used))}


@remembered(4 * MEGABYTE, cards.weight_of)
def _thumbnail(record: RecordKey) -> cards.Card:
    return cards.picture_card(sample_of(record).image)


def _label(record: RecordKey, sources: list[Sample], shares: list[float]) -> list[dict[str, Any]]:
    totals, colours = defaultdict[str, float](float), {}
    for source, share in zip(sources, shares, strict=True):
        name = caption(source, record.stored.classes) or "no label"
        totals[name] += share
        colours[name] = as_hex(class_colour(int(source.label or 0) if has_class_id(source) else None, name))
    return [{"name": name, "share": share, "colour": colours[name]} for name, share in totals.items() if share]
