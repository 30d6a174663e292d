"""Browse, last tab: how the records are read and why, with a form to overrule it."""

from contextlib import suppress
from functools import partial

import streamlit as st

from augment.core.errors import AugscopeError, RecordError
from augment.core.findings import in_brief
from augment.datasets.description import classes_in_words
from augment.formats.tfrecord.examples import describe_features
from augment.ui.components.fields import fields
from augment.ui.components.figure import cards
from augment.ui.components.grid import grid
from augment.ui.components.text import text
from augment.ui.server.messages import error_for_page, for_page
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


def show(space: Workspace) -> None:
    form = space.source_settings.reading
    form.follow(space.state.source, () if space.stored.contents.has_columns else form.ROLES)
    left, right = st.columns([1.2, 1], gap="large")
    with left:
        _as_it_is_read(space)
    with right, st.container(border=True):
        _overrule(space, form)
        if form.problem:
            text.notice(f"{form.problem} Until then, the source is read as before.", "error")


def _as_it_is_read(space: Workspace) -> None:
    dataset = space.stored
    packing = "" if dataset.compression == "none" else f", with {dataset.compression} compression"
    text.notice("\n".join([f"Read as {dataset.contents.format}{packing}.", *dataset.contents.reasons]))
    for message in in_brief(dataset.findings):
        text.notice(for_page(message), "warning")
    for line in classes_in_words(dataset):
        text.line(line)
    with suppress(RecordError):
        if space.has_pictures:
            card = cards.stored_card(dataset, space.sample(), 640)
            grid.show(
                [card | {"title": "The current record, as it is read now"}], "reading", layout="single", labels=12
            )


def _overrule(space: Workspace, form: ReadingForm) -> None:
    """Each change is tried at once. These are the command line's options for a source."""
    source, keys, columns = space.state.source, _feature_keys(space), st.columns(2)

    def read_it_so(_: object) -> None:
        space.actions.appendleft(partial(_read_as_the_form_says, space, form))

    for number, role in enumerate(form.ROLES if keys else ()):
        detected = None if role in source.map else (space.stored.contents.roles or {}).get(role, "None")
        setting, label = form.roles[role], role.replace("_", " ").capitalize()
        options = dict.fromkeys([None, "", *keys, setting.value])
        with columns[number % 2]:
            fields.select(label, setting, options, _HINTS[role], partial(_words, detected), on_change=read_it_so)
    with columns[0]:
        if space.stored.contents.roles is not None:
            hint = "Height, width and channels of raw pixels."
            fields.text("Shape", form.shape, hint, read_it_so, placeholder="such as 28,28,1")
        else:
            hint = 'The folder that holds the masks, or "none" to take every image file for a picture.'
            fields.text("Masks", form.masks, hint, read_it_so, placeholder="as detected")
    with columns[1]:
        hint = "The stored values of black and white."
        fields.text("Range", form.range, hint, read_it_so, placeholder="such as -1,1")
    if keys:
        hint = "Other roles, as on the command line: ymin=top xmin=left ymax=bottom xmax=right, or boxes=rects:xywh."
        fields.text("More roles", form.more_roles, hint, read_it_so)
    elif space.stored.contents.has_columns:
        hint = "Which column of the table is what, as on the command line: label=breed, or label_vector=age,weight."
        fields.text("Columns", form.more_roles, hint, read_it_so, placeholder="as detected")
    hint = "Of annotations and file names that are not Unicode."
    fields.text("Text encoding", form.text_encoding, hint, read_it_so, placeholder="such as shift_jis or gbk")
    splits = dict.fromkeys([None, source.split, *space.stored.splits])
    fields.select("Split", form.split, splits, "Use only one split.", lambda name: name or "All", on_change=read_it_so)


def _read_as_the_form_says(space: Workspace, form: ReadingForm) -> None:
    try:
        space.open(form.as_source(space.state.source.path))
    except AugscopeError as error:
        form.problem = error_for_page(error)
    else:
        form.filled_from = ""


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
