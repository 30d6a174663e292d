"""What the tabs of Tune share: statistics kept from run to run, figures, and grids of draws."""

import streamlit as st

from augment.analysis import statistics
from augment.analysis.contact_sheet import Draw
from augment.analysis.figures import Plot
from augment.core.sample import Sample
from augment.datasets.record_set import Address
from augment.pipeline.pipeline import Pipeline
from augment.ui.components import component as widgets
from augment.ui.components.figure.draws import draw_card
from augment.ui.state import caches
from augment.ui.state.workspace import Workspace

_records: caches.Cache[dict[Address, Sample]] = caches.Cache(16)
_statistics: caches.Cache[statistics.Statistics] = caches.Cache(64)
_figures: caches.Cache[str] = caches.Cache(20_000_000, len)


def records_of(space: Workspace, count: int = statistics.RECORDS) -> dict[Address, Sample]:
    return _records.get(
        (space.stored, space.state.edits, count), lambda: statistics.sample_records(space.dataset, count)
    )


def measured(space: Workspace, pipeline: Pipeline, count: int = statistics.RECORDS) -> statistics.Statistics:
    draws = statistics.DRAWS * count // statistics.RECORDS
    with st.spinner("Measuring"):
        key = space.stored, space.state.edits, count, repr(pipeline)
        return _statistics.get(
            key, lambda: statistics.measure(space.dataset, pipeline, records_of(space, count), draws)
        )


def show_plots(plots: list[Plot], about: object, key: str, size: int = 250) -> None:
    """`about` identifies what they show, since drawing takes long enough to be worth keeping."""
    dark = st.context.theme.type == "dark"
    figures = [_figures.get((about, plot.title, dark), lambda plot=plot: plot.data_url(dark)) for plot in plots]  # type: ignore[misc]
    shown = [{"title": plot.title, "note": plot.reading, "plot": url} for plot, url in zip(plots, figures, strict=True)]
    widgets.grid(shown, key, size=size)


def show_draws(space: Workspace, draws: list[Draw], key: str, **options: object) -> None:
    """A click opens that very draw on Build."""

    def open_on_build(number: int) -> None:
        space.change(pipeline=draws[number].pipeline)
        space.go(draws[number].address, draws[number].copy)
        st.session_state.go_to = "Build"

    widgets.grid([draw_card(space, draw) for draw in draws], key, open_on_build, size=112, **options)
