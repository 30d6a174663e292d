"""Build: the steps on the left, and what they do to the picture on the right."""

import os
import shlex
import subprocess
from functools import partial
from typing import Any

import streamlit as st

from augment.analysis.contact_sheet import contact_sheet
from augment.core.errors import AugscopeError
from augment.pipeline.codegen import generate
from augment.pipeline.config import format_config
from augment.training.reader_code import generate_with_source
from augment.ui import compiling, step_panel, viewer, widgets
from augment.ui.draws import Draws, draw_card
from augment.ui.live import describe_error
from augment.ui.workspace import Workspace


def show(space: Workspace) -> None:
    left, right = st.columns([1, 2.3], gap="medium")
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
        shown, notes = {"error": str(error)}, describe_error(error)
    viewer.show(space, draws.sample, **shown)
    samples, steps, histogram, code = st.tabs(
        ["Samples", "Step by step", "Histogram", "Code"], key="below", on_change="rerun"
    )
    if code.open:
        with code:
            _code(space)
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
    pictures = st.container()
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
        sheet = partial(contact_sheet, space.dataset, chosen)
        widgets.download("Contact sheet", sheet, "contact-sheet.png", "These draws as one PNG.")
    with pictures:
        if not chosen:
            widgets.notice("No step of this draw has a range. Give a slider two ends with its ↔ button.")
        here = space.state.address, space.state.copy
        found = [
            draw_card(space, draw) | {"selected": kind != "Extremes" and (draw.address, draw.copy) == here}
            for draw in chosen
        ]
        pick = None if kind == "Extremes" else lambda n: space.go(chosen[n].address, chosen[n].copy)
        widgets.grid(found, "samples", pick, size=112)


def _code(space: Workspace) -> None:
    pipeline = space.state.pipeline
    config = format_config(pipeline.to_config())
    try:
        code = generate_with_source(pipeline, space.stored)
    except AugscopeError:  # Only TFRecord files get a reader.
        code = generate(pipeline)
    with st.container(horizontal=True):
        for label, text, name in (
            ("TensorFlow code", code, "augment_pipeline.py"),
            ("Config", config, "pipeline.yaml"),
        ):
            widgets.download(label, text, name, f"Save as {name}.")
    path, *options = space.state.source.flags()
    commands = (
        ["augscope", "export", path, "OUT", "--pipeline", "pipeline.yaml", *options],
        ["augscope", "codegen", "pipeline.yaml"],
    )
    st.code(
        "\n".join(map(subprocess.list2cmdline if os.name == "nt" else shlex.join, commands)), "shell", wrap_lines=True
    )
    st.code(config, "yaml", height=170)
    st.code(code, "python", height=420)
