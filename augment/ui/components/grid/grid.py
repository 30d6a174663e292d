"""A grid of cards, which may be clicked."""

from collections.abc import Callable
from typing import Any

from augment.ui.components.base.component import Component, Event
from augment.ui.components.figure.cards import Card

_GRID = Component("grid", ("figure/figure.css", "grid/histogram.css", "grid/grid.css"))


def show(cards: list[Card], key: str, on_pick: Callable[[int], None] | None = None, **options: Any) -> None:
    """`options` are those that grid.js lists."""

    def handle(event: Event) -> None:
        if on_pick and 0 <= event["number"] < len(cards):
            on_pick(event["number"])

    _GRID.show({"cards": cards, "pickable": on_pick is not None, **options}, handle, key)
