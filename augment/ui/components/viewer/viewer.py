"""The original picture with its boxes, which can be edited, beside the result."""

from typing import Any

import streamlit as st

from augment.core.errors import RecordError
from augment.core.sample import Sample, caption
from augment.ui.components import component as widgets
from augment.ui.components.figure import cards
from augment.ui.state import caches
from augment.ui.state.workspace import Workspace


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
        "title": " · ".join(filter(None, (sample.name, caption(sample)))),
        "id": str(hash(key[:2])),
    }


def show(space: Workspace, sample: Sample, **data: Any) -> None:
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
