"""Browse, first tab: a page of thumbnails, and every feature of the chosen record."""

from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import streamlit as st

from augment.core.errors import AugscopeError, RecordError, counted
from augment.core.parallel import default_workers, ordered_map
from augment.datasets.checks.scan import Report
from augment.datasets.checks.survey import Filter
from augment.datasets.dataset import Address, Dataset
from augment.datasets.description import describe_features, orientation
from augment.datasets.edits import with_edits
from augment.datasets.parts import Shard
from augment.export.trace import Origin, origin_of
from augment.pipeline.preview import drew
from augment.ui import caches, cards, editing, widgets
from augment.ui.workspace import Workspace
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
            _record(space, report)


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

        def several(label: str, options: list[str], hint: str) -> tuple[str, ...]:
            return (
                tuple(st.multiselect(label, options, key=f"{label}{id(report)}", help=hint, **kept)) if options else ()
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
            lambda number: dataset.parts[number].name,
            key=key,
            on_change=lambda: space.go(dataset.moved(Address(st.session_state[key], 0), 0)),
            help="Go to the start of a file or split.",
            label_visibility="collapsed",
            width=260,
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
        known = dataset.known_starts
        number = address.position + (known[address.part] if address.part < len(known) else 0)
        first = dataset.moved(address, -(number % _PAGE))
        window = list(islice(dataset.addresses(first), _PAGE + 1))
        previous = first if number >= _PAGE or (first.part and address.part >= len(known)) else None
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
    dataset, known = space.dataset, space.stored.known_starts
    keys = {address: space.key_of(address) for address in addresses}
    found = ordered_map(
        lambda at: caches.CARDS.get(keys[at], partial(_card, dataset, at)), addresses, default_workers(), 4
    )
    faults = {(f.part, f.record): f.kind.replace("_", " ") for f in reversed(report.faults)} if report else {}
    shown = []
    for address, card in zip(addresses, found, strict=True):
        number = known[address.part] + address.position if address.part < len(known) else f"+{address.position}"
        title = f"#{number}  {card.get('title', '')}"
        shown.append(
            card | {"title": title, "selected": address == space.state.address, "flag": faults.get(address, "")}
        )
    layout = "tiles" if dataset.schema.image else "table"
    widgets.grid(shown, "records", lambda number: space.go(addresses[number]), size=118, layout=layout)


def _card(dataset: Dataset, address: Address) -> cards.Card:
    try:
        example = dataset.example(address)
        if not dataset.schema.image:
            return {"cells": {key: feature["preview"] for key, feature in describe_features(example).items()}}
        sample = dataset.decode(example, address)
    except RecordError as error:
        return {"problem": error.reason}
    return cards.sample_card(sample) | {"title": sample.caption() or (sample.name or "").rpartition("/")[2]}


def _record(space: Workspace, report: Report | None) -> None:
    dataset, address = space.dataset, space.state.address
    file, position = dataset.place(address)
    try:
        example = dataset.example(address)
    except RecordError as error:
        widgets.notice(str(error), "error")
        return
    problems = [f for f in report.findings if (f.part, f.record) == address] if report else []
    if dataset.schema.image:
        try:
            sample = caches.SAMPLES.peek(space.key_of(address)) or dataset.decode(example, address)
        except RecordError as error:
            widgets.notice(str(error), "error")
            problems = []
        else:
            card = editing.original_card(space, sample)
            size = f"{card['width']} wide, {card['height']} high, {counted(card['channels'], 'channel')}"
            turned = (
                f"turned upright by its EXIF tag {tag}"
                if dataset.schema.upright and (tag := orientation(dataset, example)) > 1
                else ""
            )
            note = ", ".join(filter(None, (size, card["shown"], turned, "first frame" * dataset.schema.sequence)))
            widgets.grid([card | {"note": note}], "chosen", layout="single")
    for finding in problems:
        widgets.notice(
            finding.message[:1].upper() + finding.message[1:],
            "error" if finding.severity == "fault" else "info",
        )
    try:
        if origin := origin_of(dataset, address):
            _origin(space, origin)
    except AugscopeError as error:
        widgets.notice(f"This record cannot be traced back. {error}", "warning")
    widgets.line(f"{file.rpartition('/')[2]}, record {position}")
    features = describe_features(example).items()
    widgets.table(
        ["Feature", "Type", "Values"],
        ((key, f"{f['kind'] or 'none'}[{f['length']}]", f["preview"]) for key, f in features),
    )


def _origin(space: Workspace, origin: Origin) -> None:
    space.permit(origin.job.source, asked=False)
    source = with_edits(caches.dataset_for(space.visitor.confined(origin.job.source)), origin.job.edits)
    address, copy = origin.address_in(source), max(origin.copy, 0)
    sample = source.sample(address)
    drawn = [
        f"{stage.step.title}: {text}" for stage in origin.pipeline.plan(sample, copy).stages if (text := drew(stage))
    ]

    def reopen() -> None:
        fields = {"pipeline": origin.pipeline, "address": address, "copy": copy, "edits": origin.job.edits}
        space.change(source=space.visitor.confined(origin.job.source), **fields)
        st.session_state.go_to = "Build"

    with st.container(border=True):
        title = f"{'The original' if origin.copy < 0 else f'Copy {copy}'} of source record {source.number(address)}"
        card = cards.sample_card(sample) if sample.image.size else {}
        widgets.grid([card | {"title": title, "note": "\n".join(drawn)}], "origin", layout="beside")
        st.button("Open this draw on Build", on_click=reopen, help="Its source, pipeline, seed and copy number.")
