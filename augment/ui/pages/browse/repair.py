"""Browse, beside the findings: choosing fixes, seeing what they do, and writing repaired copies."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import cast

import streamlit as st

from augment.checks.fixes import FIXES
from augment.checks.mending import Mender
from augment.checks.report import Report, address_of
from augment.core.errors import AugscopeError, RecordError
from augment.datasets.record_set import Address, RecordSet
from augment.formats.record import Record
from augment.formats.registry import DEFAULT_FORMAT
from augment.jobs.repair import RepairRequest, changes_of_repair
from augment.storage.source import Source
from augment.ui.components.fields import fields
from augment.ui.components.figure import cards
from augment.ui.components.grid import grid
from augment.ui.components.jobs import output, status
from augment.ui.components.text import text
from augment.ui.server.messages import for_page, reason_for_page
from augment.ui.state import jobs, requests
from augment.ui.state.workspace import Workspace

_PREVIEWED = 3


def show(space: Workspace, report: Report) -> None:
    st.markdown("**Repair** writes copies and leaves the source alone. Damaged records are always left out.")
    offered = Counter(finding.fix for finding in report.findings)
    for name, fix in FIXES.items():
        if offered[name]:
            label = f"{fix.summary} ({offered[name]:,})"
            fields.checkbox(label, space.source_settings.fixes[name], f"The same as `--fix {name}`.")
    with st.container():
        if fixes := requests.repair_request(space).fixes:
            grid.show(_previews(space.stored, report, fixes), "previews", size=130, columns=2)
    if status.show_if_running(space, RepairRequest, "Repairing", total=len(report.survey)):
        return
    output.format_fields(space, space.source_settings.repair_format)
    request = requests.repair_request(space)
    with st.container():
        if request.format != DEFAULT_FORMAT:
            _changes(space, request)
    output.folder_field(space, space.source_settings.repair_folder, "repaired")
    fields.button("Write repaired copies", partial(jobs.start_repair, space), "", type="primary")
    if job := status.show_ending(space, RepairRequest, lambda: request):
        output.show_written(space, job, _how_to_read(cast(RepairRequest, job.request)))


def _how_to_read(request: RepairRequest) -> Source:
    """TFRecord copies keep their features, and so need the same help."""
    return replace(request.source, split=None) if request.format == DEFAULT_FORMAT else Source("")


def _changes(space: Workspace, request: RepairRequest) -> None:
    try:
        changes = changes_of_repair(requests.repair_plan(space, request.job()))
    except AugscopeError as error:
        text.error(error)
        return
    if changes:
        text.notice("\n".join(map(for_page, changes)))


def _previews(dataset: RecordSet, report: Report, fixes: list[str]) -> list[cards.Card]:
    """The first record that each fix changes, before and after."""
    mender = Mender(dataset, report, fixes)
    firsts = {finding.fix: address_of(finding) for finding in reversed(report.findings) if finding.fix in fixes}
    shown = []
    for address in list(dict.fromkeys(filter(None, firsts.values())))[:_PREVIEWED]:
        record = dataset.record(address)
        mended, _ = mender.mend(record, address)
        after = {"problem": "Left out."} if mended is None else _card(dataset, mended, address)
        shown.append(_card(dataset, record, address) | {"title": f"Record {dataset.number(address)} now"})
        shown.append(after | {"title": "After"})
    return shown


def _card(dataset: RecordSet, record: Record, address: Address) -> cards.Card:
    try:
        sample = dataset.decode(record, address)
    except RecordError as error:
        return {"problem": reason_for_page(error)}
    ids = "" if sample.box_labels is None else f"class ids {sample.box_labels.tolist()}"
    return (cards.stored_card(dataset, sample) if sample.image.size else {}) | {"note": ids}
