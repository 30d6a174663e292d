"""Tune, third tab: one or two parameters over a range, as pictures and as a statistic."""

from collections.abc import Callable, Hashable

import streamlit as st

from augment.analysis.contact_sheet import Draw
from augment.analysis.figures import Plot
from augment.analysis.sweep import STATISTICS, sweep_pipelines, sweep_plot
from augment.analysis.sweep_parameters import SweepParameter, sweep_parameters
from augment.ui.components.fields import fields
from augment.ui.components.figure.draws import draw_card
from augment.ui.components.grid import grid, plots
from augment.ui.components.text import text
from augment.ui.state.caches import remembered
from augment.ui.state.statistics import sampled_records
from augment.ui.state.workspace import Workspace

Axis = tuple[SweepParameter, list[float]]
_ACROSS, _DOWN = 6, 3


def show(space: Workspace) -> None:
    state, choices = space.state, {parameter.label: parameter for parameter in sweep_parameters(space.state.pipeline)}
    if not choices:
        text.notice("No step has a number to sweep. Add one with Add step.")
        return
    axes = _axes(space, choices)
    if not all(values for _, values in axes):
        return
    swept, statistic = sweep_pipelines(state.pipeline, axes), space.source_settings.sweep_statistic.value
    draws = [
        Draw(", ".join(f"{value:g}" for value in values), pipeline, state.address, state.copy)
        for values, pipeline in swept.items()
    ]
    text.line("The current record and copy. Click a picture to adopt its value.")
    shown = [draw_card(space, draw) | {"selected": draw.pipeline == state.pipeline} for draw in draws]
    grid.show(shown, "swept", lambda n: space.change(pipeline=draws[n].pipeline), size=80, columns=len(axes[0][1]))
    about = space.dataset_key, repr(swept), statistic
    with st.spinner("Measuring"):
        plot = _plot(about, lambda: sweep_plot(space.dataset, sampled_records(space), axes, swept, statistic))
    plots.show([plot], about, "sweep-plot", size=600)


def _axes(space: Workspace, choices: dict[str, SweepParameter]) -> list[Axis]:
    options = space.settings.tune.sweep
    first, second, third = st.columns(3)
    with first:
        # The area changes the picture at every value, where the coverage often does not.
        usual = next((n for n, parameter in enumerate(choices.values()) if parameter.is_crop_area), 0)
        fields.select("Parameter", options.across, choices, "It changes from left to right.", usual=usual)
        axes = [_axis(space, choices[options.across.value], _ACROSS)]
    with second:
        others = [None, *(label for label in choices if label != options.across.value)]
        fields.select("Second parameter", options.down, others, "It changes from row to row.")
        if options.down.value:
            axes.append(_axis(space, choices[options.down.value], _DOWN))
    with third:
        without_boxes = "Mean crop area" if axes[0][0].is_crop_area else "Values clipped"
        usual = 0 if "boxes" in space.stored.holds else STATISTICS.index(without_boxes)
        fields.select(
            "Statistic",
            space.source_settings.sweep_statistic,
            STATISTICS,
            "Measured over the dataset at each value.",
            usual=usual,
        )
    return axes


def _axis(space: Workspace, parameter: SweepParameter, count: int) -> Axis:
    is_new = parameter.label not in space.source_settings.sweep_spans
    span = space.source_settings.sweep_spans[parameter.label]
    if is_new:
        span.first.value, span.last.value = (f"{end:g}" for end in parameter.span(space.state.pipeline))
    with st.container(horizontal=True, wrap=False):
        fields.number(span.first, "The first value.")
        fields.number(span.last, "The last value.")
    if span.first.problem() or span.last.problem():
        return parameter, []
    return parameter, parameter.values(span.first.number(), span.last.number(), count)


@remembered(64, key=lambda about, measure: about)
def _plot(about: Hashable, measure: Callable[[], Plot]) -> Plot:
    return measure()
