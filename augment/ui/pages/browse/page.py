"""Browse: the records, what is wrong with them, their summary, and how they are read."""

from functools import partial

import streamlit as st

from augment.ui.components.fields import fields
from augment.ui.components.jobs import progress
from augment.ui.components.text import text
from augment.ui.pages.browse import check, reading, records, summary
from augment.ui.state import checks, results
from augment.ui.state.workspace import Workspace


def show(space: Workspace) -> None:
    checks.start_if_small(space.stored)
    report, tab = checks.report_of(space.stored), space.settings.browse.tab
    with st.container():
        report_is_stale = report is not None and _say_if_stale(space)
    with fields.tabs(tab, ["Records", "Check", "Summary", "Reading"]):
        match tab.value:
            case "Records":
                records.show(space, report)
            case "Check" if report:
                check.show(space, report, report_is_stale)
            case "Summary" if report:
                summary.show(space, report)
            case "Reading":
                reading.show(space)
    if not report:
        _checking(space)


def _say_if_stale(space: Workspace) -> bool:
    job = checks.job_of(space.stored)
    if not (job and results.changes_since(job, checks.request_for(space.stored))):
        return False
    with st.container(horizontal=True, vertical_alignment="center"):
        text.notice("The source's files have changed since they were checked.", "warning")
        fields.button("Check again", partial(checks.start_again, space), "Open the files anew, and read every record.")
    return True


def _checking(space: Workspace) -> None:
    """Filters, findings and the summary need every record read once."""
    job = checks.job_of(space.stored)
    if job and not job.failure:
        progress.show_bar(job, "Checking", total=space.stored.length_if_known())
        return
    if job:
        progress.show_failure(job)
    hint = "Reads every record in the background, for the findings, the filters and the summary."
    fields.button("Check every record", lambda: checks.start(space.stored), hint, type="primary")
