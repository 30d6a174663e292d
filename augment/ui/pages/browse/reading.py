"""Browse, last tab: how the records are read and why, with a form to overrule it."""

import shlex
from contextlib import suppress
from functools import partial

import streamlit as st

from augment.core.errors import RecordError
from augment.formats.manifest import MANIFEST
from augment.formats.tfrecord.schema import Boxes, Schema
from augment.storage.source import Source
from augment.ui.components import component as widgets
from augment.ui.components.figure import cards
from augment.ui.server.messages import for_page
from augment.ui.state.workspace import Workspace

_ROLES = {
    "image": "The feature that holds the picture.",
    "label": "The class of the whole picture.",
    "mask": "A map of class ids that lies on the picture.",
    "boxes": "One feature with four numbers for each box.",
    "box_label": "The class id of each box.",
    "name": "The picture's file name.",
}
_MORE_ROLES = "Other roles, as on the command line: ymin=top xmin=left ymax=bottom xmax=right, or boxes=rects:xywh."
_DETECTED, _NONE = "(as detected)", "(none)"


def show(space: Workspace) -> None:
    dataset = space.stored
    left, right = st.columns([1.2, 1], gap="large")
    with left:
        packing = "" if dataset.compression == "none" else f", with {dataset.compression} compression"
        widgets.notice("\n".join([f"Read as {dataset.format}{packing}.", *dataset.reasons]))
        for finding in dataset.findings[:5]:
            widgets.notice(for_page(finding.message_with_place), "warning")
        if dataset.box_classes or dataset.classes:
            files = [file.name for file in dataset.side_files if file.suffix != ".xml" and file.name != MANIFEST]
            widgets.line(f"Class names come from {files[0] if files else 'the dataset itself'}.")
        with suppress(RecordError):
            if dataset.schema.image:
                widgets.grid(
                    [cards.sample_card(space.sample(), 640) | {"title": "The current record, as it is read now"}],
                    "reading",
                    layout="single",
                )
    with right, st.form("overrule"):
        _overrule(space)


def _overrule(space: Workspace) -> None:
    dataset, source = space.stored, space.state.source
    keys: list[str] = []
    with suppress(RecordError, IndexError):
        example = dataset.example(space.state.address)
        keys = [] if dataset.schema.upright else [*example, *example.lists]
    columns, roles = st.columns(2), {}
    for number, (role, hint) in enumerate(_ROLES.items() if keys else ()):
        current = {None: _DETECTED, "": _NONE}.get(source.map.get(role)) or source.map[role]
        options = list(dict.fromkeys([_DETECTED, _NONE, *keys, current]))
        words = {_DETECTED: f"{_detected(dataset.schema, role)} (detected)"} if current == _DETECTED else {}
        roles[role] = columns[number % 2].selectbox(
            role.replace("_", " ").capitalize(), options, options.index(current), partial(_shown, words), help=hint
        )
    shape, low_high = (
        ",".join(str(number).removesuffix(".0") for number in numbers or ()) for numbers in (source.shape, source.range)
    )
    shape = columns[0].text_input(
        "Shape",
        shape,
        placeholder="28,28,1",
        help="Height, width and channels of raw pixels.",
        disabled=not keys,
    )
    low_high = columns[1].text_input(
        "Range", low_high, placeholder="-1,1", help="The stored values of black and white."
    )
    others = shlex.join(f"{role}={key}" for role, key in source.map.items() if role not in _ROLES)
    others = st.text_input("More roles", others, help=_MORE_ROLES, disabled=not keys)
    splits = list(dict.fromkeys([None, source.split, *dataset.splits]))
    split = st.selectbox(
        "Split", splits, splits.index(source.split), lambda name: name or "All", help="Use only one split."
    )
    if st.form_submit_button(
        "Read it this way", type="primary", help="The same as --map, --shape, --range and --split."
    ):
        with space.reporting():
            pairs = [f"{role}={'' if key == _NONE else key}" for role, key in roles.items() if key != _DETECTED]
            space.open(
                Source.from_text(
                    source.path,
                    split,
                    shape,
                    low_high,
                    [*pairs, *shlex.split(others + '"' * (others.count('"') % 2))],
                )
            )
        st.rerun()


def _detected(schema: Schema, role: str) -> str:
    found = getattr(schema, role)
    return ", ".join(found.keys) if isinstance(found, Boxes) else getattr(found, "key", found) or "None"


def _shown(words: dict[str, str], option: str) -> str:
    return words.get(option, option)
