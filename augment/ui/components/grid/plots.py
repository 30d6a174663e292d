"""A grid of plots."""

from collections.abc import Hashable, Iterable

import streamlit as st

from augment.analysis.figures import Plot
from augment.ui.components.grid import grid
from augment.ui.state.caches import MEGABYTE, remembered


def show(plots: Iterable[Plot], about: Hashable, key: str, size: int = 250) -> None:
    """`about` identifies what they show, since drawing takes long enough to be worth keeping."""
    dark = st.context.theme.type == "dark"
    cards = [{"title": plot.title, "note": plot.reading, "plot": _drawn(plot, about, dark)} for plot in plots]
    grid.show(cards, key, size=size)


@remembered(20 * MEGABYTE, len, key=lambda plot, about, dark: (plot.title, about, dark))
def _drawn(plot: Plot, about: Hashable, dark: bool) -> str:
    return plot.data_url(dark)
