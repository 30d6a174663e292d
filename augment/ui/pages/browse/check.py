"""Browse, second tab: the findings, and writing repaired copies."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import streamlit as st

from augment.checks.fixes import FIXES
from augment.checks.repair import Mender
from augment.checks.report import Report
from augment.core.errors import RecordError
from augment.core.findings import Finding, kind_in_words
from augment.core.wording import sentence
from augment.datasets.record_set import Address
from augment.ui.components import component as widgets
from augment.ui.components.figure import cards
from augment.ui.components.jobs import output as outputs
from augment.ui.server.child_jobs import source_arguments
from augment.ui.server.downloads import REPAIR_ZIP
from augment.ui.server.messages import as_control, for_page
from augment.ui.state.workspace import Workspace
from tfrecord_io import Example

_MOST_LISTED, _PREVIEWED = 300, 3


def show(space: Workspace, report: Report) -> None:
    faults, summary = report.faults, report.summary()
    widgets.notice(
        summary if faults else f"{summary} Nothing here should stop training.",
        "warning" if faults else "success",
    )
    if report.findings:
        left, right = st.columns([1.3, 1], gap="medium")
        with left:
            _findings(space, report)
        with right:
            _repair(space, report)
    if not space.is_upload:
        widgets.line("The same check for CI. It exits with 1 if there is a fault.")
        widgets.commands(["check", *space.state.source.anchored().flags()])
    widgets.download(
        "Download findings",
        lambda: json.dumps(report.as_json(as_control), indent=1).encode(),
        "findings.json",
        "Every finding, as JSON.",
    )


def _findings(space: Workspace, report: Report) -> None:
    counts = Counter(finding.kind for finding in report.findings)
    kind = st.pills(
        "Kind",
        counts,
        format_func=lambda k: f"{kind_in_words(k)} ({counts[k]:,})",
        wrap=True,
        help="Show one kind only.",
        label_visibility="collapsed",
    )
    listed = sorted((f for f in report.findings if kind in (None, f.kind)), key=lambda f: f.severity)[:_MOST_LISTED]

    def go(number: int) -> None:
        if address := _address(listed[number]):
            space.go(address)
            st.session_state.browse_to = "Records"

    rows = [
        {
            "title": _title(space, f),
            "note": sentence(for_page(f.message)),
            "flag": f.severity,
            "mild": f.severity == "note",
        }
        for f in listed
    ]
    widgets.grid(rows, "findings", go, layout="list", height=400)
    if len(listed) == _MOST_LISTED:
        widgets.line(f"These are the first {_MOST_LISTED}. Filter the records by finding, or download them all.")


def _title(space: Workspace, finding: Finding) -> str:
    address = _address(finding)
    return Path(finding.file).name if address is None else space.record_title(address)


def _address(finding: Finding) -> Address | None:
    return None if finding.part is None or finding.record is None else Address(finding.part, finding.record)


def _repair(space: Workspace, report: Report) -> None:
    st.markdown("**Repair** writes copies and leaves the source alone. Damaged records are always left out.")
    offered = Counter(finding.fix for finding in report.findings)
    fixes = [
        name
        for name, fix in FIXES.items()
        if offered[name]
        and st.checkbox(
            f"{fix.summary} ({offered[name]:,})",
            key=f"fix-{name}-{id(report)}",
            persist_state="session",
            help=f"The same as `--fix {name}`.",
        )
    ]
    if fixes:
        widgets.grid(_previews(space, report, fixes), "previews", size=130, columns=2)
    job = space.visitor.jobs.get("repair")
    if job and job.running:
        widgets.job_progress(job, "Repairing", len(report.survey))
        return
    out = outputs.folder_input(space, "repaired")

    def start() -> None:
        with space.reporting():
            folder = outputs.claim(space, out, "repair", 0)
            arguments = [*(f"--fix={name}" for name in fixes), *source_arguments(space.stored.source, folder)]
            outputs.start_writing(space, "repair", arguments, folder)

    st.button("Write repaired copies", type="primary", on_click=start, help="With the fixes ticked above.")
    if job:
        outputs.outcome(space, job, REPAIR_ZIP, replace(space.state.source, path=job.out, split=None))


def _previews(space: Workspace, report: Report, fixes: list[str]) -> list[cards.Card]:
    dataset, mender = space.stored, Mender(space.stored, report, fixes)

    def card(example: Example, address: Address, title: str) -> cards.Card:
        try:
            sample = dataset.decode(example, address)
        except RecordError as error:
            return {"title": title, "problem": error.reason}
        ids = "" if sample.box_labels is None else f"class ids {sample.box_labels.tolist()}"
        return (cards.sample_card(sample) if sample.image.size else {}) | {"title": title, "note": ids}

    firsts = {finding.fix: _address(finding) for finding in reversed(report.findings) if finding.fix in fixes}
    shown = []
    for address in list(dict.fromkeys(filter(None, firsts.values())))[:_PREVIEWED]:
        example = dataset.example(address)
        mended, _ = mender.mend(example, address)
        after = {"title": "After", "problem": "Left out."} if mended is None else card(mended, address, "After")
        shown += [card(example, address, f"Record {dataset.number(address)} now"), after]
    return shown
