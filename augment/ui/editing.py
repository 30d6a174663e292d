"""What Build and Crops share: the list of steps, and the original picture with its boxes."""

from dataclasses import replace
from typing import Any

import streamlit as st

from augment.core.errors import AugscopeError, RecordError
from augment.core.sample import Sample
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.reference import describe_ops, describe_parameter
from augment.pipeline.steps import CHANCE, Entry, read_steps, walk
from augment.ui import caches, cards, warmup, widgets
from augment.ui.live import describe_error
from augment.ui.workspace import Workspace


def with_entries(pipeline: Pipeline, entries: Any) -> Pipeline:
    return replace(pipeline, steps=read_steps(entries))


def accept_steps(space: Workspace, event: dict[str, Any], changed: Any) -> None:
    """Values that do not go together stay in the controls, with their message, until they do."""
    space.serials["steps"] = event["serial"]
    try:
        space.change(pipeline=changed(event["steps"]))
    except AugscopeError as error:
        st.session_state.draft = space.state.pipeline, event["steps"], describe_error(error)
    else:
        st.session_state.pop("draft", None)


def step_list(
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


def picture_or_notice(space: Workspace) -> Sample | None:
    try:
        sample = space.sample()
    except RecordError as error:
        widgets.notice(f"{error} The arrows above go to the next record.", "error")
        return None
    if not sample.image.size:
        widgets.notice(
            "These records hold no picture. Browse shows them as a table, and its Reading tab lets you name the image."
        )
        return None
    return sample


def original_card(space: Workspace, sample: Sample) -> cards.Card:
    key = space.key_of(space.state.address)
    card = caches.CARDS.get((*key, "large"), lambda: cards.sample_card(sample, cards.LARGEST))
    edit = space.edit_of(space.state.address)
    boxes = (
        [box | {"origin": edited.origin} for box, edited in zip(card["boxes"], edit.boxes, strict=True)]
        if edit
        else card["boxes"]
    )
    return card | {
        "boxes": boxes,
        "title": " · ".join(filter(None, (sample.name, sample.caption()))),
        "id": str(hash(key[:2])),
    }


def viewer(space: Workspace, sample: Sample, **data: Any) -> None:
    def handle(event: dict[str, Any]) -> None:
        if "wipe" in event:
            st.session_state.wipe = bool(event["wipe"])
        elif event["boxes"] is None:
            space.change(
                edits=tuple(edit for edit in space.state.edits if edit is not space.edit_of(space.state.address))
            )
        else:
            space.serials["boxes"] = event["serial"]
            space.edit_boxes(event["boxes"])

    shared = {
        "original": original_card(space, sample),
        "serials": dict(space.serials),
        "editable": not space.stored.schema.sequence,
        "edited": space.edit_of(space.state.address) is not None,
        "classes": list(space.dataset.box_classes.values())[:200],
        "scene": space.scene.id,
    }
    widgets.component("viewer", shared | data, handle)


def still_compiling() -> bool:
    """Waits only as long as loading compiled kernels takes."""
    return not warmup.READY.wait(0 if warmup.FIRST_TIME else 3)


@st.fragment(run_every=0.3)
def rerun_when_compiled() -> None:
    if warmup.READY.is_set():
        st.rerun()


COMPILING = "Compiling the image kernels. The first launch takes a few seconds longer than later ones."
