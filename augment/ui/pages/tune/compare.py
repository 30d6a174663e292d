"""Tune's tab Compare: two pipelines on the same records and draws."""

import difflib
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from augment.analysis.contact_sheet import Draw
from augment.analysis.defaults import SAMPLED_RECORDS
from augment.analysis.statistics.measuring import Statistics
from augment.interop.importing.sources import read_bytes
from augment.pipeline.config import PRESETS, format_config
from augment.pipeline.pipeline import Pipeline
from augment.ui.components.fields import fields
from augment.ui.components.steps.panel import FILE_TYPES
from augment.ui.components.text import text
from augment.ui.pages.tune import draw_grid
from augment.ui.state.statistics import measured, sampled_records
from augment.ui.state.workspace import Workspace

_PINNED, _FILE, _SHOWN = "The pinned pipeline", "A config file", 6


def show(space: Workspace) -> None:
    options, current = space.settings.tune.compare, space.state.pipeline
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "It gets the current seed, and so the same draws."
        fields.select("Compare with", options.other, [_PINNED, _FILE, *PRESETS], hint, width=260)
        fields.button("Pin the current one", partial(_pin, space), "Then change the steps.")
    if options.other.value == _PINNED:
        options.pinned = options.pinned or current.to_config()
        title, other = "Pinned", Pipeline.from_config(options.pinned)
    elif options.other.value == _FILE:
        fields.upload("Config", options.uploaded, FILE_TYPES, "Augscope's, or another library's.", _config_in)
        if not options.uploaded.value:
            return
        config = dict(options.uploaded.value[1])
        if imported := config.pop("imported", None):
            text.notice(imported)
        title, other = "File", Pipeline.from_config(config)
    else:
        title, other = options.other.value, Pipeline.load(options.other.value)
    _comparison(space, {title: replace(other, seed=current.seed), "Current": current})


def _pin(space: Workspace) -> None:
    space.settings.tune.compare.pinned = space.state.pipeline.to_config()
    space.settings.tune.compare.other.value = _PINNED


def _config_in(data: bytes, name: str) -> dict[str, Any]:
    pipeline, report = read_bytes(data, name)
    imported = report and f"From {report.library}: {report.tally()}. For the report, drop the file on the page."
    return pipeline.to_config() | {"imported": imported}


def _comparison(space: Workspace, pipelines: dict[str, Pipeline]) -> None:
    difference = _difference(pipelines)
    if not difference:
        text.notice("The two are the same so far. Change a step to see what difference it makes.")
    text.line("A click opens that draw on Build, with its pipeline. Undo brings the current one back.")
    draw_grid.show(space, _draws(space, pipelines), "compared", columns=_SHOWN, wrap=True)
    with st.spinner("Measuring"):
        first, second = (_facts(measured(space, pipeline, SAMPLED_RECORDS)) for pipeline in pipelines.values())
    text.table(["", *pipelines], ([key, first.get(key, "–"), second.get(key, "–")] for key in first | second))
    if difference:
        st.code(difference, "diff", wrap_lines=True)


def _difference(pipelines: dict[str, Pipeline]) -> str:
    first, second = (format_config(pipeline.to_config()).splitlines() for pipeline in pipelines.values())
    first_title, second_title = pipelines
    return "\n".join(difflib.unified_diff(first, second, first_title, second_title, n=0, lineterm=""))


def _draws(space: Workspace, pipelines: dict[str, Pipeline]) -> list[Draw]:
    """Records from all over the dataset. If there are too few, each column has another copy."""
    addresses = list(sampled_records(space))
    places = [(addresses[n * len(addresses) // _SHOWN], n if len(addresses) < _SHOWN else 0) for n in range(_SHOWN)]
    return [
        Draw(f"{title}, record {space.stored.number(address)}", pipeline, address, copy)
        for title, pipeline in pipelines.items()
        for address, copy in places
    ]


def _facts(found: Statistics) -> dict[str, str]:
    facts = {name: str(rate) for name, rate in found.rates().items()}
    if len(found.geometry.crop_areas):
        facts["Median crop area"] = f"{np.median(found.geometry.crop_areas):.0%}"
    if size := found.geometry.object_size:
        facts["Object size against evaluation"] = f"×{size.ratio:.2f}"
    return facts | {
        "Milliseconds of decoding": f"{found.values.decoding_milliseconds:.2f}",
        "Milliseconds of steps": f"{sum(found.values.milliseconds.values()):.2f}",
    }
