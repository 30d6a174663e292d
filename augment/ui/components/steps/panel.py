"""The whole list of steps, with its gallery and its config dialog."""

from functools import partial
from typing import Any

import streamlit as st

from augment.core.errors import AugscopeError
from augment.ops.declaration import Entry
from augment.pipeline.config import PRESETS, format_config, parse_config
from augment.pipeline.editing import with_entries, with_entry_added
from augment.pipeline.pipeline import Pipeline
from augment.ui.components.base.component import Event
from augment.ui.components.download import download
from augment.ui.components.fields import fields
from augment.ui.components.figure.draws import Draws
from augment.ui.components.grid import grid
from augment.ui.components.layout.layout import dialog
from augment.ui.components.steps import steps
from augment.ui.components.text import text
from augment.ui.components.viewer import viewer
from augment.ui.state.workspace import Workspace


def show(space: Workspace, notes: dict[str, Any], key: str) -> None:
    entries = [step.entry() for step in space.state.pipeline.steps]
    steps.show(space, entries, notes, partial(_handle, space), key, presets=list(PRESETS))
    _config_dialog(space)
    _gallery(space)


def download_config(space: Workspace) -> None:
    def config() -> str:
        return format_config(space.state.pipeline.to_config())

    download.button("Download config", config, "pipeline.yaml", "The pipeline as it is now.")


def read_config(data: bytes, name: str) -> Pipeline:
    return Pipeline.from_config(parse_config(data, name), name)


def _handle(space: Workspace, event: Event) -> None:
    match event["kind"]:
        case "edit":
            steps.accept(space, event, partial(with_entries, space.state.pipeline))
        case "add":
            space.dialog, space.adding_to = "Add a step", event["branch"]
        case "preset" if event["name"] in PRESETS:
            space.change(pipeline=Pipeline.load(event["name"]))
        case "configure":
            space.dialog = "Config"
            space.settings.config_text.value = format_config(space.state.pipeline.to_config())
        case "refresh":
            pass  # The socket has stored an edit, and the rest of the page has only to follow.


@dialog("Add a step", "large")
def _gallery(space: Workspace) -> None:
    if sample := viewer.picture_or_notice(space):
        entries, cards = Draws(space, sample).gallery()
        grid.show(cards, "gallery", lambda n: _add(space, entries[n]), size=122, search="Search the steps", height=500)


def _add(space: Workspace, entry: Entry) -> None:
    pipeline = space.state.pipeline
    space.change(pipeline=with_entries(pipeline, with_entry_added(pipeline.steps, entry, space.adding_to)))
    space.dialog = None


@dialog("Config", "medium")
def _config_dialog(space: Workspace) -> None:
    typed = space.settings.config_text
    hint = "YAML or JSON, such as an export's pipeline.yaml."
    if file := st.file_uploader("Load a config file", ["yaml", "yml", "json"], help=hint):
        try:
            _apply(space, file.getvalue(), file.name)
        except AugscopeError as error:
            text.error(error)
        else:
            st.rerun()
    hint = "Also sets what has no slider: channels, min_visible, mask_fill, flip_pairs and eval_steps."
    fields.text_area("Or edit it here", typed, hint, height=300)
    with st.container(horizontal=True):
        fields.button(
            "Apply", lambda: _apply(space, typed.value.encode(), "The config"), "Use the text above.", type="primary"
        )
        download.button("Download config", lambda: typed.value, "pipeline.yaml", "The text above.")


def _apply(space: Workspace, config: bytes, name: str) -> None:
    space.change(pipeline=read_config(config, name))
    space.dialog = None
