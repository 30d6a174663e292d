"""The steps with their sliders, on Build, Crops and Tune."""

from collections.abc import Callable
from typing import Any

from augment.core.errors import AugscopeError
from augment.ops.declaration import Entry
from augment.pipeline.entries import CHANCE
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.reference import describe_ops, describe_parameter
from augment.pipeline.steps import read_steps, walk
from augment.ui.components.base.component import Component, Event
from augment.ui.server.socket import describe_error
from augment.ui.state.workspace import Draft, Workspace

_STEPS = Component("steps", ("controls/controls.css", "steps/steps.css"))


def accept(space: Workspace, event: Event, changed: Callable[[Any], Pipeline], alone: bool = False) -> None:
    """Values that do not go together stay in the controls, with their message, until they do."""
    space.serials["steps"] = event["serial"]
    try:
        space.change(pipeline=changed(event["steps"]))
    except AugscopeError as error:
        space.draft = Draft(space.state.pipeline, alone, event["steps"], describe_error(error))
    else:
        space.draft = None


def show(
    space: Workspace,
    entries: list[Entry],
    notes: dict[str, Any],
    on_event: Callable[[Event], None],
    key: str,
    alone: bool = False,
    presets: list[str] | None = None,
) -> None:
    """`alone` shows one step, with no way to add, move or remove any."""
    names = {step.op for step in walk(read_steps(entries))}
    draft = space.draft
    if draft and draft.pipeline is space.state.pipeline and draft.alone == alone:
        entries, notes = draft.entries, notes | draft.problem
    data = {
        "steps": entries,
        "ops": {op["name"]: op for op in describe_ops() if op["name"] in names},
        "chance": describe_parameter(CHANCE),
        "scene": space.scene.described(),
        "serial": space.serials["steps"],
        "notes": notes,
        "alone": alone,
        "presets": presets or [],
    }
    _STEPS.show(data, on_event, key)
