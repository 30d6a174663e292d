"""Browse, first tab: a page of thumbnails, with its filters."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import streamlit as st

from augment.checks.report import Report
from augment.checks.survey import Filter
from augment.core.errors import RecordError
from augment.core.findings import kind_in_words
from augment.core.parallel import default_workers, ordered_map
from augment.core.sample import caption
from augment.core.wording import counted
from augment.datasets.description import describe_features
from augment.datasets.record_set import Address, RecordSet
from augment.formats.parts import Shard
from augment.ui.components import component as widgets
from augment.ui.components.figure import cards
from augment.ui.pages.browse import record as browse_record
from augment.ui.state import caches
from augment.ui.state.workspace import Workspace
from tfrecord_io.shards import parse_shard

_PAGE = 24


def show(space: Workspace, report: Report | None) -> None:
    left, right = st.columns([1.9, 1], gap="medium")
    with left:
        with st.container(horizontal=True, vertical_alignment="center"):
            pager = st.container(horizontal=True, width="content", gap="xsmall")
            chosen = _filters(space, report)
            _files(space)
            addresses = _page(space, report, chosen, pager)
        if not addresses:
            widgets.notice("No record passes these filters." if chosen is not None else "There are no records here.")
        else:
            _grid(space, addresses, report)
    with right:
        if space.stored.parts[space.state.address.part].has(space.state.address.position):
            browse_record.show(space, report)


def _filters(space: Workspace, report: Report | None) -> np.ndarray | None:
    """The numbers of the records that pass, or None if no filter is set."""
    dataset, hint = (
        space.stored,
        "Narrow the records down." if report else "Filters need the check below to finish.",
    )
    with st.popover("Filter", icon=":material/filter_list:", disabled=not report, help=hint):
        if not report:
            return None
        survey = report.survey
        kept: dict[str, Any] = {"persist_state": "session"}

        def several(label: str, options: list[str], hint: str, words: Callable[[str], str] = str) -> tuple[str, ...]:
            return (
                tuple(st.multiselect(label, options, format_func=words, key=f"{label}{id(report)}", help=hint, **kept))
                if options
                else ()
            )

        def between(label: str, values: np.ndarray, hint: str) -> tuple[int, int] | None:
            ends = int(values.min(initial=2**31 - 1)), int(values.max(initial=0))
            picked = (
                st.slider(label, *ends, ends, key=f"{label}{id(report)}", help=hint, **kept)
                if ends[0] < ends[1]
                else ends
            )
            return None if picked == ends else picked

        classes = several("Class", list(survey.class_counts()), "Records with any of these labels or boxes.")
        splits = several("Split", dataset.splits if len(dataset.splits) > 1 else [], "Records in any of these splits.")
        wanted = Filter(
            classes,
            tuple(number for number, part in enumerate(dataset.parts) if part.split in splits),
            between("Boxes", np.array(survey.box_counts), "How many boxes a record has."),
            between("Longer side", survey.longer_sides(), "Of the image, in pixels."),
            st.text_input(
                "File name contains",
                key=f"name{id(report)}",
                help="Letter case does not matter.",
                persist_state="session",
            ),
            several(
                "Finding",
                sorted({f.kind for f in report.findings if f.part is not None}),
                "Records in which the check found this.",
                kind_in_words,
            ),
        )
    chosen = survey.select(wanted, report.findings) if wanted != Filter() else None
    space.selection = None if chosen is None else (dataset, tuple(chosen.tolist()))
    return chosen


def _files(space: Workspace) -> None:
    dataset, address = space.stored, space.state.address
    if len(dataset.parts) > 1:
        key = f"file{id(dataset)}-{address.part}"
        st.selectbox(
            "File",
            range(len(dataset.parts)),
            address.part,
            lambda number: f"Go to {dataset.parts[number].name}",
            key=key,
            on_change=lambda: space.go(dataset.moved(Address(st.session_state[key], 0), 0)),
            help="Go to the start of a file or split.",
            label_visibility="collapsed",
            width=300,
        )
    elif isinstance(part := dataset.parts[0], Shard) and (shard := parse_shard(part.file.location)) and shard.total > 1:

        def open_all() -> None:
            with space.reporting():
                space.open(replace(space.state.source, path=shard.pattern()))

        if not part.file.member and dataset.source.path.endswith(part.name):
            st.button(f"Open all {shard.total} shards", on_click=open_all, help="This file is one shard of a set.")


def _page(
    space: Workspace,
    report: Report | None,
    chosen: np.ndarray | None,
    pager: st.delta_generator.DeltaGenerator,
) -> list[Address]:
    dataset, address = space.stored, space.state.address
    if report and chosen is not None:
        start = min(int(chosen.searchsorted(dataset.number(address))), max(len(chosen) - 1, 0)) // _PAGE * _PAGE
        window = [report.survey.address(row) for row in chosen[start : start + _PAGE + 1]]
        previous = report.survey.address(chosen[start - _PAGE]) if start else None
        widgets.line(f"{counted(len(chosen), 'record')} of {len(report.survey):,}")
    else:
        known = dataset.number_if_known(address)
        number = address.position if known is None else known
        first = dataset.moved(address, -(number % _PAGE))
        window = list(islice(dataset.addresses(first), _PAGE + 1))
        previous = first if number >= _PAGE or (first.part and known is None) else None
    back = (lambda: space.go(dataset.moved(previous, -_PAGE * (chosen is None)))) if previous else None
    pager.button(
        "Previous page",
        icon=":material/chevron_left:",
        on_click=back,
        disabled=not back,
        help="The records before these.",
    )
    forward = partial(space.go, window[_PAGE]) if len(window) > _PAGE else None
    pager.button(
        "Next page",
        icon=":material/chevron_right:",
        on_click=forward,
        disabled=not forward,
        help="The records after these.",
    )
    return window[:_PAGE]


def _grid(space: Workspace, addresses: list[Address], report: Report | None) -> None:
    dataset = space.dataset
    keys = {address: space.key_of(address) for address in addresses}
    found = ordered_map(
        lambda at: caches.CARDS.get(keys[at], partial(_card, dataset, at)), addresses, default_workers(), 4
    )
    faults = {(f.part, f.record): kind_in_words(f.kind) for f in reversed(report.faults)} if report else {}
    shown = []
    for address, card in zip(addresses, found, strict=True):
        number = dataset.number_if_known(address)
        title = f"#{f'+{address.position}' if number is None else number}  {card.get('title', '')}"
        shown.append(
            card | {"title": title, "selected": address == space.state.address, "flag": faults.get(address, "")}
        )
    layout = "tiles" if dataset.schema.image else "table"
    widgets.grid(shown, "records", lambda number: space.go(addresses[number]), size=118, layout=layout)


def _card(dataset: RecordSet, address: Address) -> cards.Card:
    try:
        example = dataset.example(address)
        if not dataset.schema.image:
            return {"cells": {key: feature["preview"] for key, feature in describe_features(example).items()}}
        sample = dataset.decode(example, address)
    except RecordError as error:
        return {"problem": error.reason}
    return cards.sample_card(sample) | {"title": caption(sample) or (sample.name or "").rpartition("/")[2]}
