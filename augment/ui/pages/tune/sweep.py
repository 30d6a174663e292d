"""Tune, third tab: one or two parameters over a range, as pictures and as a statistic."""

import streamlit as st

from augment.analysis.contact_sheet import Draw
from augment.analysis.figures import Plot
from augment.analysis.knobs import Knob, knobs
from augment.analysis.sweep import STATISTICS, sweep_pipelines, sweep_plot
from augment.ui.components import component as widgets
from augment.ui.components.figure.draws import draw_card
from augment.ui.pages.tune import statistics_cache as measuring
from augment.ui.state import caches
from augment.ui.state.workspace import Workspace

_ACROSS, _DOWN = 6, 3
_plots: caches.Cache[Plot] = caches.Cache(64)


def show(space: Workspace) -> None:
    state, choices = space.state, {knob.label: knob for knob in knobs(space.state.pipeline)}
    if not choices:
        widgets.notice("No step has a number to sweep. Add one on the left.")
        return
    first, second, third = st.columns(3)
    # The area changes the picture at every value, where the coverage often does not.
    usual = next((n for n, knob in enumerate(choices.values()) if knob.parameter == "area_range"), 0)
    across = choices[first.selectbox("Parameter", choices, usual, help="It changes from left to right.")]
    down = second.selectbox(
        "Second parameter",
        [c for c in choices if c != across.label],
        None,
        placeholder="None",
        help="It changes from row to row.",
    )
    statistic = third.selectbox(
        "Statistic",
        STATISTICS,
        0 if space.stored.schema.boxes else len(STATISTICS) - 1,
        help="Measured over the dataset at each value.",
    )
    with first:
        axes = [(across, _values(space, across, _ACROSS))]
    with second:
        axes += [(choices[down], _values(space, choices[down], _DOWN))] if down else []
    swept = sweep_pipelines(state.pipeline, axes)
    draws = [
        Draw(", ".join(f"{value:g}" for value in values), pipeline, state.address, state.copy)
        for values, pipeline in swept.items()
    ]
    widgets.line("The current record and copy. Click a picture to adopt its value.")
    shown = [draw_card(space, draw) | {"selected": draw.pipeline == state.pipeline} for draw in draws]
    widgets.grid(shown, "swept", lambda n: space.change(pipeline=draws[n].pipeline), size=80, columns=len(axes[0][1]))
    with st.spinner("Measuring"):
        about = space.stored, state.edits, repr(swept), statistic
        plot = _plots.get(about, lambda: sweep_plot(space.dataset, measuring.records_of(space), axes, swept, statistic))
    measuring.show_plots([plot], about, "sweep-plot", size=600)


def _values(space: Workspace, knob: Knob, count: int) -> list[float]:
    low, high = st.session_state.setdefault(f"span {knob.label}", tuple(map(float, knob.span(space.state.pipeline))))
    with st.container(horizontal=True, wrap=False):
        low = st.number_input("From", value=low, key=f"from {knob.label}", format="%g", help="The first value.")
        high = st.number_input("To", value=high, key=f"to {knob.label}", format="%g", help="The last value.")
    return knob.values(low, high, count)
