"""Build: the steps on the left, and what they do to the picture on the right."""

import shlex
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from augment.core.errors import AugscopeError
from augment.export.reader_code import generate_with_source
from augment.pipeline.codegen import generate
from augment.pipeline.config import PRESETS, format_config, parse_config
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.steps import Entry, with_entry_added
from augment.ui import editing, widgets
from augment.ui.draws import Draws
from augment.ui.live import describe_error
from augment.ui.workspace import Workspace


def show(space: Workspace) -> None:
    left, right = st.columns([1, 2.3], gap="medium")
    notes: dict[str, Any] = {}
    with right:
        if sample := editing.picture_or_notice(space):
            if editing.still_compiling():
                editing.viewer(space, sample, waiting=editing.COMPILING)
                editing.rerun_when_compiled()
            else:
                notes = _pictures(space, Draws(space, sample))
    with left:
        entries = [step.entry() for step in space.state.pipeline.steps]
        editing.step_list(space, entries, notes, partial(_steps_changed, space), "steps", presets=list(PRESETS))
    if st.session_state.get("configuring"):
        _config_dialog(space)


def _pictures(space: Workspace, draws: Draws) -> dict[str, Any]:
    space.scene.answer = draws.answer
    try:
        shown, notes = draws.exact(st.session_state.get("wipe", False))
    except AugscopeError as error:
        shown, notes = {"error": str(error)}, describe_error(error)
    editing.viewer(space, draws.sample, **shown)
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
    if "adding_to" in st.session_state:
        _gallery(space, draws)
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
        sheet = partial(draws.contact_sheet, chosen)
        st.download_button(
            "Contact sheet",
            sheet,
            "contact-sheet.png",
            on_click="ignore",
            icon=":material/download:",
            help="These draws as one PNG.",
        )
    with pictures:
        if not chosen:
            widgets.notice("No step of this draw has a range. Give a slider two ends with its ↔ button.")
        here = space.state.address, space.state.copy
        found = [
            draws.card(draw) | {"selected": kind != "Extremes" and (draw.address, draw.copy) == here} for draw in chosen
        ]
        pick = None if kind == "Extremes" else lambda n: space.go(chosen[n].address, chosen[n].copy)
        widgets.grid(found, "samples", pick, size=112)


def _code(space: Workspace) -> None:
    pipeline = space.state.pipeline
    code, config = generate(pipeline), format_config(pipeline.to_config())
    with suppress(AugscopeError):  # Only TFRecord files get a reader.
        code = generate_with_source(pipeline, space.stored)
    with st.container(horizontal=True):
        for label, text, name in (
            ("TensorFlow code", code, "augment_pipeline.py"),
            ("Config", config, "pipeline.yaml"),
        ):
            st.download_button(
                label, text, name, on_click="ignore", icon=":material/download:", help=f"Save as {name}."
            )
    path, *options = space.state.source.flags()
    commands = (
        ["augscope", "export", path, "OUT", "--pipeline", "pipeline.yaml", *options],
        ["augscope", "codegen", "pipeline.yaml"],
    )
    st.code("\n".join(map(shlex.join, commands)), "shell", wrap_lines=True)
    st.code(config, "yaml", height=170)
    st.code(code, "python", height=420)


def _steps_changed(space: Workspace, event: dict[str, Any]) -> None:
    if "steps" in event:
        editing.accept_steps(space, event, partial(editing.with_entries, space.state.pipeline))
    if "add" in event:
        st.session_state.adding_to = event["add"]
    if event.get("preset") in PRESETS:
        space.change(pipeline=Pipeline.load(event["preset"]))
    if "configure" in event:
        st.session_state.configuring = True


@st.dialog("Add a step", width="large", on_dismiss=lambda: st.session_state.pop("adding_to", None))
def _gallery(space: Workspace, draws: Draws) -> None:
    def add(entry: Entry) -> None:
        pipeline = space.state.pipeline
        space.change(
            pipeline=editing.with_entries(
                pipeline, with_entry_added(pipeline.steps, entry, st.session_state.pop("adding_to", None))
            )
        )

    if "adding_to" not in st.session_state:
        st.rerun()
    entries, shown = draws.gallery()
    widgets.grid(shown, "gallery", lambda number: add(entries[number]), size=122, search="Search the ops", height=500)


@st.dialog("Config", width="medium", on_dismiss=lambda: st.session_state.pop("configuring", None))
def _config_dialog(space: Workspace) -> None:
    text = format_config(space.state.pipeline.to_config())
    upload = st.file_uploader(
        "Load a config file", ["yaml", "yml", "json"], help="YAML or JSON, such as an export's pipeline.yaml."
    )
    hint = "Also sets what has no slider: channels, min_visible, mask_fill, flip_pairs and eval_steps."
    typed = st.text_area("Or edit it here", text, height=300, help=hint)
    with st.container(horizontal=True):
        applied = st.button("Apply", type="primary", help="Use the text above.")
        st.download_button("Download", text, "pipeline.yaml", on_click="ignore", help="Save the current config.")
    if applied or upload:
        data, name = (upload.getvalue(), upload.name) if upload and not applied else (typed.encode(), "The config")
        try:
            space.change(pipeline=Pipeline.from_config(parse_config(data, name), name))
        except AugscopeError as error:
            widgets.notice(str(error), "error")
        else:
            st.session_state.configuring = False
            st.rerun()
