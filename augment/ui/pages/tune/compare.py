"""Tune, second tab: two pipelines on the same records and draws."""

import difflib
from dataclasses import replace

import numpy as np
import streamlit as st

from augment.analysis.contact_sheet import Draw
from augment.analysis.statistics import Statistics
from augment.pipeline.config import PRESETS, format_config, parse_config
from augment.pipeline.pipeline import Pipeline
from augment.ui.components import component as widgets
from augment.ui.pages.tune import statistics_cache as measuring
from augment.ui.state.workspace import Workspace

_PINNED, _FILE, _SHOWN = "The pinned pipeline", "A config file", 6


def show(space: Workspace) -> None:
    current = space.state.pipeline
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(
            "Compare with",
            [_PINNED, _FILE, *PRESETS],
            help="It gets the current seed, and so the same draws.",
            width=260,
        )
        if (
            st.button("Pin the current one", help="Then change the steps on the left.")
            or "pinned" not in st.session_state
        ):
            st.session_state.pinned = current
    other = Pipeline.load(name) if name in PRESETS else st.session_state.pinned
    if name == _FILE:
        if not (upload := st.file_uploader("Config", ["yaml", "yml", "json"], help="A pipeline's YAML or JSON.")):
            return
        other = Pipeline.from_config(parse_config(upload.getvalue(), upload.name), upload.name)
    pipelines = {
        {_PINNED: "Pinned", _FILE: "File"}.get(name, name): replace(other, seed=current.seed),
        "Current": current,
    }
    texts = [format_config(pipeline.to_config()).splitlines() for pipeline in pipelines.values()]
    if texts[0] == texts[1]:
        widgets.notice("The two are the same so far. Change a step on the left to see what difference it makes.")
    addresses = list(measuring.records_of(space))
    places = [(addresses[n * len(addresses) // _SHOWN], n * (len(addresses) < _SHOWN)) for n in range(_SHOWN)]
    draws = [
        Draw(f"{title}, record {space.stored.number(at)}", pipeline, at, copy)
        for title, pipeline in pipelines.items()
        for at, copy in places
    ]
    widgets.line("A click opens that draw on Build, with its pipeline. Undo brings the current one back.")
    measuring.show_draws(space, draws, "compared", columns=_SHOWN)
    first, second = (_facts(measuring.measured(space, pipeline)) for pipeline in pipelines.values())
    widgets.table(["", *pipelines], ([key, first.get(key, "–"), second.get(key, "–")] for key in first | second))
    if texts[0] != texts[1]:
        st.code(
            "\n".join(difflib.unified_diff(texts[0], texts[1], next(iter(pipelines)), "Current", n=0, lineterm="")),
            "diff",
            wrap_lines=True,
        )


def _facts(found: Statistics) -> dict[str, str]:
    facts = {name: str(rate) for name, rate in found.rates().items()}
    if len(found.geometry.crop_areas):
        facts["Median crop area"] = f"{np.median(found.geometry.crop_areas):.0%}"
    return facts | {"Milliseconds a picture": f"{sum(found.values.milliseconds.values()):.2f}"}
