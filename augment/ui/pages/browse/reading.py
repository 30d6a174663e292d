"""Browse, last tab: how the records are read and why, with a form to overrule it."""

from contextlib import suppress
from functools import partial

import streamlit as st

from augment.core.errors import RecordError
from augment.formats.manifest import MANIFEST
from augment.formats.tfrecord.examples import describe_features
from augment.ui.components.fields import fields
from augment.ui.components.figure import cards
from augment.ui.components.grid import grid
from augment.ui.components.text import text
from augment.ui.server.messages import for_page
from augment.ui.state.settings import ReadingForm
from augment.ui.state.workspace import Workspace

_HINTS = {
    "image": "The feature that holds the picture.",
    "label": "The class of the whole picture.",
    "mask": "A map of class ids that lies on the picture.",
    "boxes": "One feature with four numbers for each box.",
    "box_label": "The class id of each box.",
    "name": "The picture's file name.",
}
_MOST_FINDINGS = 5


def show(space: Workspace) -> None:
    settings = space.settings.browse
    if settings.reading is None or settings.reading.source != space.state.source:
        settings.reading = ReadingForm(space.state.source)
    left, right = st.columns([1.2, 1], gap="large")
    with left:
        _as_it_is_read(space)
    with right, st.form("overrule"):
        _overrule(space, settings.reading)


def _as_it_is_read(space: Workspace) -> None:
    dataset = space.stored
    packing = "" if dataset.compression == "none" else f", with {dataset.compression} compression"
    text.notice("\n".join([f"Read as {dataset.contents.format}{packing}.", *dataset.contents.reasons]))
    for finding in dataset.findings[:_MOST_FINDINGS]:
        text.notice(for_page(finding.message_with_place), "warning")
    if dataset.box_classes or dataset.classes:
        files = [file.name for file in dataset.contents.side_files if file.suffix != ".xml" and file.name != MANIFEST]
        text.line(f"Class names come from {files[0] if files else 'the dataset itself'}.")
    with suppress(RecordError):
        if space.has_pictures:
            card = cards.stored_card(dataset, space.sample(), 640)
            grid.show([card | {"title": "The current record, as it is read now"}], "reading", layout="single")


def _overrule(space: Workspace, form: ReadingForm) -> None:
    keys, columns = _feature_keys(space), st.columns(2)
    for number, (role, setting) in enumerate(form.roles.items() if keys else ()):
        detected = None if role in form.source.map else (space.stored.contents.roles or {}).get(role, "None")
        options = dict.fromkeys([None, "", *keys, form.source.map.get(role)])
        with columns[number % 2]:
            fields.select(
                role.replace("_", " ").capitalize(), setting, options, _HINTS[role], partial(_words, detected)
            )
    with columns[0]:
        hint = "Height, width and channels of raw pixels."
        fields.text("Shape", form.shape, hint, placeholder="28,28,1", disabled=not keys)
    with columns[1]:
        fields.text("Range", form.range, "The stored values of black and white.", placeholder="-1,1")
    hint = "Other roles, as on the command line: ymin=top xmin=left ymax=bottom xmax=right, or boxes=rects:xywh."
    fields.text("More roles", form.more_roles, hint, disabled=not keys)
    splits = dict.fromkeys([None, form.source.split, *space.stored.splits])
    fields.select("Split", form.split, splits, "Use only one split.", lambda name: name or "All")
    hint = "The same as --map, --shape, --range and --split."
    fields.submit_button("Read it this way", lambda: space.open(form.filled_in()), hint)


def _feature_keys(space: Workspace) -> list[str]:
    """Image files have none to choose from."""
    with suppress(RecordError, IndexError):
        if space.stored.contents.roles is not None:
            return list(describe_features(space.stored.record(space.state.address)))
    return []


def _words(detected: str | None, key: str | None) -> str:
    if key is None:
        return f"{detected} (detected)" if detected else "(as detected)"
    return key or "(none)"
