"""Draws on Tune. A click opens that very draw on Build."""

from typing import Any

from augment.analysis.contact_sheet import Draw
from augment.ui.components.figure.draws import draw_card
from augment.ui.components.grid import grid
from augment.ui.state.workspace import Workspace


def show(space: Workspace, draws: list[Draw], key: str, **options: Any) -> None:
    def open_on_build(number: int) -> None:
        if draws[number].pipeline != space.state.pipeline:
            space.load(draws[number].pipeline, "")
            space.tell("These are the other pipeline's steps. Undo brings your own back.")
        space.go(draws[number].address, draws[number].copy)
        space.next_page = "Build"

    grid.show([draw_card(space, draw) for draw in draws], key, open_on_build, size=112, **options)
