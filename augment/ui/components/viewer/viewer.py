"""The original picture with its boxes, which can be edited, beside the result."""

from functools import partial
from typing import Any

from augment.core.errors import AugscopeError, RecordError
from augment.core.sample import Sample
from augment.datasets.edits import Edit, EditedBox, box_classes_in_use, is_editable, label_for
from augment.datasets.record_set import Address
from augment.formats.label_maps import Names
from augment.ui.components.base.component import Component, Event
from augment.ui.components.fields import typed
from augment.ui.components.figure import cards
from augment.ui.components.progress import progress
from augment.ui.components.text import text
from augment.ui.server import warmup
from augment.ui.server.messages import error_for_page
from augment.ui.state.caches import sample_of
from augment.ui.state.shared_edits import merged
from augment.ui.state.workspace import Workspace

Boxes = list[dict[str, Any]]
_VIEWER = Component("viewer", ("figure/figure.css", "viewer/viewer.css"))
_MOST_CLASSES, _LAST_COPY = 200, 2**40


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
    if sample and warmup.is_ready():
        return sample
    if sample:
        show(space, sample, waiting=True)
        progress.of_compiling()
    return None


def show(space: Workspace, sample: Sample, **data: Any) -> None:
    record = space.record_key()
    shared = {
        "original": cards.original_card(record, lambda: sample),
        "address": list(record.address),
        "revision": space.revision,
        "serials": dict(space.serials),
        "editable": is_editable(space.stored),
        "edited": record.edit is not None,
        "classes": list(space.dataset.box_classes.values())[:_MOST_CLASSES],
        "scene": space.scene.described(),
    }
    _VIEWER.show(shared | data, partial(_handle, space))


def _handle(space: Workspace, event: Event) -> None:
    state = space.state
    match event["kind"]:
        case "wipe":
            space.settings.build.wipe = bool(event["on"])
        case "copy":
            typed.take(space, "Copy", state.copy, event["text"], (0, _LAST_COPY), partial(space.go, state.address))
        case "next copy":
            space.go(state.address, min(max(state.copy + int(event["by"]), 0), _LAST_COPY))
        case "edit":
            space.serials["boxes"] = event["serial"]
            # The record that was drawn on, which an earlier click may have left by now.
            address = Address(*event["address"])
            if space.record_key(address).id != event["record"]:
                raise AugscopeError("The source changed while you were editing a box, so that edit was not kept.")
            _store_boxes(space, address, event["before"], event["boxes"])
        case "restore":
            space.set_boxes(state.address, None)


def _store_boxes(space: Workspace, address: Address, before: Boxes, after: Boxes) -> None:
    """`before` are the boxes as the browser had them, which another tab may have changed since."""
    space.take_shared_edits()
    record = space.record_key(address)
    names, picture = box_classes_in_use(space.dataset), space.stored.record(address).image_checksum()
    shown = _edited(cards.original_card(record, partial(sample_of, record))["boxes"], names)
    latest = record.edit.boxes if record.edit else shown
    # A box comes back as it was shown, which is as its format rounds it.
    unrounded = dict(zip(shown, latest, strict=False))
    old, new = (tuple(unrounded.get(box, box) for box in _edited(boxes, names)) for boxes in (before, after))
    space.set_boxes(address, Edit(*address, merged(old, new, latest), picture))


def _edited(boxes: Boxes, names: Names) -> tuple[EditedBox, ...]:
    return tuple(
        EditedBox(
            tuple(map(float, box["box"])),  # type: ignore[arg-type]
            name := str(box["name"])[:200],
            int(box["label"]) if box.get("label") is not None else label_for(name, names),
            int(box["origin"]),
        )
        for box in boxes
        if None not in box["box"]  # NaN, which no export would keep.
    )
