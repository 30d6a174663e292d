"""The whole list of steps, with its gallery and its config dialog."""

from dataclasses import replace
from functools import cache, partial
from pathlib import PurePath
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
from augment.ui.components.layout.layout import dialog, show_notices
from augment.ui.components.steps import steps
from augment.ui.components.text import text
from augment.ui.components.viewer import viewer
from augment.ui.state.workspace import Workspace


def show(space: Workspace, notes: dict[str, Any], key: str) -> None:
    steps.show(space, notes, partial(_handle, space), key, presets=list(PRESETS), loaded=loaded_name(space))
    _config_dialog(space)
    _gallery(space)


def loaded_name(space: Workspace) -> str:
    """The preset that the pipeline is, whatever its seed, or else what it began as."""
    state = space.state
    unseeded = replace(state.pipeline, seed=0)
    same = next((name for name in PRESETS if _preset(name) == unseeded), None)
    if same and not state.refusals:
        return same
    name = same or state.loaded
    return f"{name}, edited" if name in PRESETS else PurePath(name).name or "your own"


@cache
def _preset(name: str) -> Pipeline:
    return Pipeline.load(name)


def download_config(space: Workspace) -> None:
    def config() -> str:
        return format_config(space.state.pipeline.to_config())

    download.button("Download config", config, "pipeline.yaml", "The pipeline as it is now.")


def read_config(data: bytes, name: str) -> Pipeline:
    return Pipeline.from_config(parse_config(data, name), name)


def _handle(space: Workspace, event: Event) -> None:
    match event["kind"]:
        case "edit":
            steps.accept(space, event)
        case "add":
            space.dialog, space.adding_to = "Add a step", event["branch"]
        case "preset" if event["name"] in PRESETS:
            space.load(replace(_preset(event["name"]), seed=space.state.pipeline.seed), event["name"])
        case "configure":
            space.dialog = "Config"
            # Text that was typed and not applied is kept, for as long as the pipeline is the same.
            if space.settings.config_dialog.began_as != format_config(space.state.pipeline.to_config()):
                _start_the_text_again(space)


def _start_the_text_again(space: Workspace) -> None:
    settings = space.settings.config_dialog
    settings.text.value = settings.began_as = format_config(space.state.pipeline.to_config())


@dialog("Add a step", "large")
def _gallery(space: Workspace) -> None:
    if viewer.picture_or_notice(space):
        entries, cards = Draws(space).gallery()
        options = {"size": 122, "search": "Search the steps", "height": 500, "labels": 0}
        grid.show(cards, "gallery", lambda n: _add(space, entries[n]), **options)
    show_notices(space)


def _add(space: Workspace, entry: Entry) -> None:
    pipeline = space.state.pipeline
    space.change(pipeline=with_entries(pipeline, with_entry_added(pipeline.steps, entry, space.adding_to)))
    space.dialog = None


@dialog("Config", "medium")
def _config_dialog(space: Workspace) -> None:
    settings = space.settings.config_dialog
    hint = "YAML or JSON, such as an export's pipeline.yaml."
    if file := st.file_uploader("Load a config file", ["yaml", "yml", "json"], help=hint):
        try:
            space.load(read_config(file.getvalue(), file.name), file.name)
        except AugscopeError as error:
            text.error(error)
        else:
            space.dialog = None
            st.rerun()
    hint = "Also sets what has no slider, such as channels, min_visible, mask_fill, flip_pairs and eval_steps."
    fields.text_area("Or edit it here", settings.text, hint, height=300)
    with st.container(horizontal=True, vertical_alignment="center"):
        fields.button("Apply", partial(_apply, space), "Use the text above.", type="primary")
        download.button("Download config", partial(_checked_text, space), "pipeline.yaml", "The text above.")
        if settings.text.value != settings.began_as:
            fields.button("Discard", partial(_start_the_text_again, space), "Show the pipeline as it is.")
            text.line("These edits are not applied yet.", width="content")
    show_notices(space)


def _typed_pipeline(space: Workspace) -> Pipeline:
    return read_config(space.settings.config_dialog.text.value.encode(errors="replace"), "The config")


def _checked_text(space: Workspace) -> str:
    _typed_pipeline(space)
    return space.settings.config_dialog.text.value


def _apply(space: Workspace) -> None:
    space.load(_typed_pipeline(space), space.state.loaded)
    space.dialog, space.settings.config_dialog.began_as = None, ""
