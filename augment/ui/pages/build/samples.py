"""Build, first tab: many draws at once."""

from functools import partial

import streamlit as st

from augment.analysis.contact_sheet import Draw, contact_sheet
from augment.pipeline.pipeline import Pipeline
from augment.ui.components.download import download
from augment.ui.components.fields import fields
from augment.ui.components.figure.draws import Draws, draw_card
from augment.ui.components.grid import grid
from augment.ui.components.text import text
from augment.ui.state.workspace import Workspace


def show(space: Workspace, draws: Draws) -> None:
    settings, state = space.settings.build, space.state
    with st.container(horizontal=True, vertical_alignment="center"):
        hint = "Copies of this record, one draw of many records, or each range pinned at its ends."
        fields.segments("Show", settings.samples, ["Copies", "Records", "Extremes"], hint)
        fields.segments("How many", settings.sample_count, [6, 24, 60], "Pictures in the grid.")
        download.button(
            "Download contact sheet", partial(_sheet, space), "contact-sheet.png", "These draws as one PNG."
        )
    chosen = draws.many()
    if not chosen:
        text.notice("No step of this draw has a range. Give a slider two ends with its ↔ button.")
    cards = [draw_card(space, draw) for draw in chosen]
    if settings.samples.value == "Extremes":
        grid.show(cards, "samples", size=112, wrap=True, legend=False)
        return
    for card, draw in zip(cards, chosen, strict=True):
        card["selected"] = (draw.address, draw.copy) == (state.address, state.copy)
    options = {"size": 112, "wrap": True, "legend": settings.samples.value == "Records"}
    grid.show(cards, "samples", lambda n: space.go(chosen[n].address, chosen[n].copy), **options)


def _sheet(space: Workspace) -> bytes:
    chosen = Draws(space).many()
    if space.settings.build.samples.value != "Records":
        chosen.insert(0, Draw("Original", Pipeline(), space.state.address, 0))
    return contact_sheet(space.dataset, chosen, space.state.pipeline)
