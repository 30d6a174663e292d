"""The row that every page starts with: source, record, seed, undo and sharing."""

import secrets
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from augment.core.errors import AugscopeError, explain
from augment.core.wording import counted
from augment.pipeline.pipeline import Pipeline
from augment.ui.components import component as widgets
from augment.ui.components.toolbar import open_dialog as opener
from augment.ui.server.messages import for_page
from augment.ui.state import checks as checking
from augment.ui.state.workspace import Workspace


def show(space: Workspace) -> None:
    state = space.state
    data = space.history_and_links() | {
        "source": Path(state.source.path).name if space.is_upload else state.source.path,
        "split": state.source.split,
        "seed": str(state.pipeline.seed),
        "copy": state.copy,
        "uploaded": space.is_upload,
    }
    try:
        data |= {"record": space.stored.number_if_known(state.address), "total": space.stored.length_if_known()}
        data |= _faults(space)
    except (AugscopeError, OSError) as error:  # The source has gone; Open must still be there.
        space.problem = space.problem or for_page(explain(error))
    widgets.component("toolbar", data, partial(_handle, space))
    # Always there, so that what follows keeps its place and is not built anew.
    with st.container(key="notices"):
        if space.problem and not st.session_state.get("opening"):
            widgets.notice(space.problem, "error")
            space.problem = ""
        if st.session_state.get("opening"):
            opener.dialog(space)


def _faults(space: Workspace) -> dict[str, Any]:
    if not space.state.source.path.startswith("sample:"):
        checking.start_if_small(space.stored)
    report = checking.report_of(space.stored)
    return {"faults": counted(len(report.faults), "fault") if report and report.faults else ""}


def _handle(space: Workspace, event: dict[str, Any]) -> None:
    state = space.state
    match event["do"]:
        case "open":
            st.session_state.opening = True
            st.session_state.pop("folder", None)
        case "faults":
            st.session_state.go_to, st.session_state.browse_to = "Browse", "Check"
        case "move":
            space.go(space.stored.moved(state.address, int(event["by"])))
        case "jump":
            space.go(space.stored.address(int(event["to"])))
        case "copy":
            space.go(state.address, min(max(int(event["to"]), 0), 2**40))
        case "seed":
            space.change(
                pipeline=replace(state.pipeline, seed=Pipeline.from_config({"seed": event["to"], "steps": []}).seed)
            )
        case "reroll":
            space.change(pipeline=replace(state.pipeline, seed=secrets.randbelow(1_000_000)))
        case "undo":
            space.undo()
        case "redo":
            space.redo()
