"""The whole list of steps, with its gallery and its config dialog."""

from functools import partial
from typing import Any

import streamlit as st

from augment.core.errors import AugscopeError, explain
from augment.ops.declaration import Entry
from augment.pipeline.config import PRESETS, format_config, parse_config
from augment.pipeline.editing import with_entries, with_entry_added
from augment.pipeline.pipeline import Pipeline
from augment.ui.components import component as widgets
from augment.ui.components.figure.draws import Draws
from augment.ui.components.steps import steps as step_list
from augment.ui.components.viewer import viewer
from augment.ui.server.messages import for_page
from augment.ui.state.workspace import Workspace


def show(space: Workspace, notes: dict[str, Any], key: str) -> None:
    entries = [step.entry() for step in space.state.pipeline.steps]
    step_list.show(space, entries, notes, partial(_steps_changed, space), key, presets=list(PRESETS))
    if st.session_state.get("configuring"):
        _config_dialog(space)
    elif "adding_to" in st.session_state:
        _gallery(space)


def _steps_changed(space: Workspace, event: dict[str, Any]) -> None:
    if "steps" in event:
        step_list.accept_steps(space, event, partial(with_entries, space.state.pipeline))
    if "add" in event:
        st.session_state.adding_to = event["add"]
    if event.get("preset") in PRESETS:
        space.change(pipeline=Pipeline.load(event["preset"]))
    if "configure" in event:
        st.session_state.configuring = True


@st.dialog("Add a step", width="large", on_dismiss=lambda: st.session_state.pop("adding_to", None))
def _gallery(space: Workspace) -> None:
    def add(entry: Entry) -> None:
        pipeline = space.state.pipeline
        space.change(
            pipeline=with_entries(
                pipeline, with_entry_added(pipeline.steps, entry, st.session_state.pop("adding_to", None))
            )
        )

    if "adding_to" not in st.session_state:
        st.rerun()
    if not (sample := viewer.picture_or_notice(space)):
        return
    entries, shown = Draws(space, sample).gallery()
    widgets.grid(shown, "gallery", lambda number: add(entries[number]), size=122, search="Search the steps", height=500)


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
        widgets.download("Download config", text, "pipeline.yaml", "The pipeline as it is now.")
    if applied or upload:
        data, name = (upload.getvalue(), upload.name) if upload and not applied else (typed.encode(), "The config")
        try:
            space.change(pipeline=Pipeline.from_config(parse_config(data, name), name))
        except AugscopeError as error:
            widgets.notice(for_page(explain(error)), "error")
        else:
            st.session_state.configuring = False
            st.rerun()
