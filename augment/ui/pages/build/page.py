"""Build: the steps on the left, and what they do to the picture on the right."""

from functools import partial
from typing import Any

import streamlit as st

from augment.analysis.contact_sheet import Draw, contact_sheet
from augment.core.errors import AugscopeError, explain
from augment.pipeline.pipeline import Pipeline
from augment.ui.components import component as widgets
from augment.ui.components.figure.draws import Draws, draw_card
from augment.ui.components.layout import compiling
from augment.ui.components.steps import panel as step_panel
from augment.ui.components.viewer import viewer
from augment.ui.pages.build import code as build_code
from augment.ui.server.messages import for_page
from augment.ui.server.socket import describe_error
from augment.ui.state.workspace import Workspace


def show(space: Workspace) -> None:
    left, right = widgets.steps_and_pictures()
    notes: dict[str, Any] = {}
    with right:
        if sample := viewer.picture_or_notice(space):
            if compiling.still_compiling():
                viewer.show(space, sample, waiting=compiling.COMPILING)
                compiling.rerun_when_compiled()
            else:
                notes = _pictures(space, Draws(space, sample))
    with left:
        step_panel.show(space, notes, "steps")


def _pictures(space: Workspace, draws: Draws) -> dict[str, Any]:
    space.scene.answer = draws.answer
    try:
        shown, notes = draws.exact(st.session_state.get("wipe", False))
    except AugscopeError as error:
        shown, notes = {"error": for_page(explain(error))}, describe_error(error)
    viewer.show(space, draws.sample, **shown)
    samples, steps, histogram, code = st.tabs(
        ["Samples", "Step by step", "Histogram", "Code"], key="below", on_change="rerun"
    )
    if code.open:
        with code:
            build_code.show(space)
    elif "error" in notes:
        pass  # There is no result to show more of.
    elif steps.open:
        with steps:
            widgets.grid(draws.step_cards(), "step-cards", size=150)
    elif histogram.open:
        with histogram:
            widgets.grid(draws.histogram_cards(), "histograms", layout="charts")
    else:
        with samples:
            _samples(space, draws)
    return notes


def _samples(space: Workspace, draws: Draws) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        hint = "Copies of this record, one draw of many records, or each range pinned at its ends."
        kind = st.segmented_control(
            "Show",
            ["Copies", "Records", "Extremes"],
            default="Copies",
            required=True,
            help=hint,
            label_visibility="collapsed",
        )
        count = st.segmented_control(
            "How many",
            [6, 24, 60],
            default=6,
            required=True,
            help="Pictures in the grid.",
            label_visibility="collapsed",
        )
        chosen = draws.many(kind, count)
        original = [] if kind == "Records" else [Draw("Original", Pipeline(), space.state.address, 0)]
        sheet = partial(contact_sheet, space.dataset, [*original, *chosen], space.state.pipeline)
        widgets.download("Download contact sheet", sheet, "contact-sheet.png", "These draws as one PNG.")
    if not chosen:
        widgets.notice("No step of this draw has a range. Give a slider two ends with its ↔ button.")
    here = space.state.address, space.state.copy
    found = [
        draw_card(space, draw) | {"selected": kind != "Extremes" and (draw.address, draw.copy) == here}
        for draw in chosen
    ]
    pick = None if kind == "Extremes" else lambda n: space.go(chosen[n].address, chosen[n].copy)
    widgets.grid(found, "samples", pick, size=112, wrap=True)
