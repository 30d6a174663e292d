"""The original picture with its boxes, which can be edited, beside the result."""

from functools import partial
from typing import Any

from augment.core.errors import RecordError
from augment.core.sample import Sample
from augment.datasets.edits import is_editable
from augment.ui.components.base.component import Component, Event
from augment.ui.components.figure import cards
from augment.ui.components.layout import compiling
from augment.ui.components.text import text
from augment.ui.server.messages import error_for_page
from augment.ui.state.workspace import Workspace

_VIEWER = Component("viewer", ("figure/figure.css", "viewer/viewer.css"))
_MOST_CLASSES = 200


def picture_or_notice(space: Workspace) -> Sample | None:
    try:
        sample = space.sample()
    except RecordError as error:
        text.notice(f"{error_for_page(error)} The arrows above go to the next record.", "error")
        return None
    if not sample.image.size:
        text.notice(
            "These records hold no picture. Browse shows them as a table, and its Reading tab lets you name the image."
        )
        return None
    return sample


def picture_when_ready(space: Workspace) -> Sample | None:
    """The current picture, if steps can run on it. If not, this shows why, and no slider is answered."""
    sample = picture_or_notice(space)
    if sample and not compiling.still_compiling():
        return sample
    space.scene.handlers = {}
    if sample:
        show(space, sample, waiting=compiling.COMPILING)
        compiling.rerun_when_compiled()
    return None


def show(space: Workspace, sample: Sample, **data: Any) -> None:
    record = space.record_key()
    shared = {
        "original": cards.original_card(record, lambda: sample),
        "serials": dict(space.serials),
        "editable": is_editable(space.stored),
        "edited": record.edit is not None,
        "classes": list(space.dataset.box_classes.values())[:_MOST_CLASSES],
        "scene": space.scene.described(),
    }
    _VIEWER.show(shared | data, partial(_handle, space))


def _handle(space: Workspace, event: Event) -> None:
    match event["kind"]:
        case "wipe":
            space.settings.build.wipe = bool(event["on"])
        case "edit":
            space.serials["boxes"] = event["serial"]
            space.edit_boxes(event["boxes"])
        case "restore":
            space.restore_boxes()
