"""Browse: the records, what is wrong with them, their summary, and how they are read."""

import streamlit as st

from augment.ui.components import component as widgets
from augment.ui.pages.browse import check as browse_check
from augment.ui.pages.browse import reading as browse_reading
from augment.ui.pages.browse import records as browse_records
from augment.ui.pages.browse import summary as browse_summary
from augment.ui.state import checks as checking
from augment.ui.state.workspace import Workspace


def show(space: Workspace) -> None:
    checking.start_if_small(space.stored)
    report = checking.report_of(space.stored)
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
    """Filters, findings and the summary need every record read once."""
    dataset = space.stored
    job = checking.job_of(dataset)
    if job and (job.running or job.succeeded):
        widgets.job_progress(job, "Checking", dataset.length_if_known())
        return
    if job:
        widgets.notice(job.failure(), "warning")
    hint = "Reads every record in the background, for the findings, the filters and the summary."
    st.button("Check every record", type="primary", on_click=checking.start, args=(dataset,), help=hint)
