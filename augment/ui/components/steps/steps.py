"""The steps with their sliders, on Build, Crops and Tune."""

from typing import Any

import streamlit as st

from augment.core.errors import AugscopeError
from augment.ops.declaration import Entry
from augment.pipeline.reference import describe_ops, describe_parameter
from augment.pipeline.steps import CHANCE, read_steps, walk
from augment.ui.components import component as widgets
from augment.ui.server.socket import describe_error
from augment.ui.state.workspace import Workspace


def accept_steps(space: Workspace, event: dict[str, Any], changed: Any) -> None:
    """Values that do not go together stay in the controls, with their message, until they do."""
    space.serials["steps"] = event["serial"]
    try:
        space.change(pipeline=changed(event["steps"]))
    except AugscopeError as error:
        st.session_state.draft = space.state.pipeline, event["steps"], describe_error(error)
    else:
        st.session_state.pop("draft", None)


def show(
    space: Workspace,
    entries: list[Entry],
    notes: dict[str, Any],
    on_event: widgets.Handler,
    key: str,
    **more: Any,
) -> None:
    names = {step.op for step in walk(read_steps(entries))}
    drafted_on, draft, problem = st.session_state.get("draft", (None, None, None))
    if drafted_on is space.state.pipeline:
        entries, notes = draft, notes | problem
    data = {
        "steps": entries,
        "ops": {op["name"]: op for op in describe_ops() if op["name"] in names},
        "chance": describe_parameter(CHANCE),
        "scene": space.scene.id,
        "serial": space.serials["steps"],
        "notes": notes,
    }
    widgets.component("steps", data | more, on_event, key)
