"""Browse: the records, what is wrong with them, their summary, and how they are read."""

import streamlit as st

from augment.datasets.checks.scan import Report
from augment.datasets.parts import Shard
from augment.ui import caches, widgets
from augment.ui.screens import browse_check, browse_reading, browse_records, browse_summary
from augment.ui.workspace import Workspace

_CHECKED_UNASKED_BYTES, _CHECKED_UNASKED_FILES = 300_000_000, 3000


def show(space: Workspace) -> None:
    job = caches.CHECKS.peek(space.stored)
    report: Report | None = job.result if job and job.succeeded else None
    if wanted := st.session_state.pop("browse_to", None):
        st.session_state.browse_tab = wanted
    records, check, summary, reading = st.tabs(
        ["Records", "Check", "Summary", "Reading"], key="browse_tab", on_change="rerun"
    )
    if records.open:
        with records:
            browse_records.show(space, report)
    elif reading.open:
        with reading:
            browse_reading.show(space)
    elif report:
        with check if check.open else summary:
            (browse_check if check.open else browse_summary).show(space, report)
    if not report:
        _scan(space)


def _scan(space: Workspace) -> None:
    """Filters, findings and the summary need every record read once. A small dataset is read unasked."""
    dataset = space.stored
    if not caches.CHECKS.peek(dataset) and _is_small(space):
        caches.start_check(dataset)
    job = caches.CHECKS.peek(dataset)
    if job and (job.running or job.succeeded):
        widgets.job_progress(job, "Checking", dataset.length_if_known())
        return
    if job:
        widgets.notice(job.failure(), "warning")
    hint = "Reads every record in the background, for the findings, the filters and the summary."
    st.button("Check every record", type="primary", on_click=caches.start_check, args=(dataset,), help=hint)


def _is_small(space: Workspace) -> bool:
    parts = space.stored.parts
    shards = [part.file.size for part in parts[:_CHECKED_UNASKED_FILES] if isinstance(part, Shard)]
    loose = sum(len(part) for part in parts if not isinstance(part, Shard))
    return sum(shards) < _CHECKED_UNASKED_BYTES and loose + len(parts) < _CHECKED_UNASKED_FILES
