"""The row that every page starts with: source, record, seed, undo and sharing."""

import secrets
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from augment.core.errors import AugscopeError
from augment.core.wording import counted
from augment.pipeline.pipeline import Pipeline
from augment.ui.components.base.component import Component, Event
from augment.ui.components.layout import layout
from augment.ui.components.toolbar import open_dialog
from augment.ui.server.messages import error_for_page
from augment.ui.server.scratch import without_scratch
from augment.ui.state import checks
from augment.ui.state.workspace import Workspace

_TOOLBAR = Component("toolbar", ("toolbar/toolbar.css",))
_LAST_COPY = 2**40


def show(space: Workspace) -> None:
    state = space.state
    data = space.history_and_links() | {
        "source": without_scratch(state.source.path),
        "split": state.source.split,
        "seed": str(state.pipeline.seed),
        "copy": state.copy,
        "uploaded": space.is_upload,
    }
    try:
        data |= {"record": space.stored.number_if_known(state.address), "total": space.stored.length_if_known()}
        data |= _faults(space)
    except (AugscopeError, OSError) as error:  # The source has gone; Open must still be there.
        space.problem = space.problem or error_for_page(error)
    _TOOLBAR.show(data, partial(_handle, space))
    # Always there, so that what follows keeps its place and is not built anew.
    with st.container(key="notices"):
        open_dialog.show(space)
        layout.show_outcome(space, "page")


def _faults(space: Workspace) -> dict[str, Any]:
    if not space.state.source.path.startswith("sample:"):
        checks.start_if_small(space.stored)
    faults = report.faults if (report := checks.report_of(space.stored)) else []
    return {"faults": counted(len(faults), "fault") if faults else ""}


def _handle(space: Workspace, event: Event) -> None:
    state = space.state
    match event["kind"]:
        case "open":
            space.dialog, space.settings.open_dialog.folder = "Open", None
        case "faults":
            space.turn_to_browse("Check")
        case "move":
            space.go(space.stored.moved(state.address, int(event["by"])))
        case "jump":
            space.go(space.stored.address(int(event["to"])))
        case "copy":
            space.go(state.address, min(max(int(event["to"]), 0), _LAST_COPY))
        case "seed":
            checked = Pipeline.from_config({"seed": event["to"], "steps": []}).seed
            space.change(pipeline=replace(state.pipeline, seed=checked))
        case "reroll":
            space.change(pipeline=replace(state.pipeline, seed=secrets.randbelow(1_000_000)))
        case "undo":
            space.undo()
        case "redo":
            space.redo()
