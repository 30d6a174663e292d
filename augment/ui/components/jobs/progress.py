"""A job while it runs, and what is said of its result afterwards."""

from importlib.util import find_spec
from typing import Any

import streamlit as st

from augment.core.errors import missing_extra
from augment.jobs.background import BackgroundJob
from augment.jobs.request import Request, Result
from augment.ui.components.text import text
from augment.ui.server.messages import error_for_page, for_page
from augment.ui.state import results
from augment.ui.state.workspace import Workspace


def has_extra(module: str, purpose: str, extra: str) -> bool:
    """If not, says how to install it."""
    if not (found := find_spec(module)):
        text.notice(error_for_page(missing_extra(purpose, extra)))
    return bool(found)


@st.fragment(run_every=0.4)
def show_bar(job: BackgroundJob[Any], title: str, unit: str = "records", total: int | None = None) -> None:
    """Runs the page again when the job ends."""
    if not job.running:
        st.rerun()
    done, total = job.progress.done, job.progress.total or total
    counted = f"{done:,} of {total:,} {unit}" if total else f"{done:,} {unit}"
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        st.progress(min(done / total, 1.0) if total else 0.0, f"{title}: {counted if done else 'starting'}")
        st.button("Cancel", key=f"cancel-{job.id}", on_click=job.cancel, help="Stop this job.")


def show_if_running(space: Workspace, kind: type[Request[Any]], title: str, unit: str = "records") -> bool:
    if job := space.visitor.running(kind):
        show_bar(job, title, unit)
    return job is not None


def show_ending(space: Workspace, now: Request[Result]) -> BackgroundJob[Result] | None:
    """Returns the last such job on this source, having said whether it failed or is out of date."""
    job = results.result_for(space.visitor, type(now), now.source)
    if job and job.running:  # Another tab has just started it.
        show_bar(job, "Working")
        return None
    if job:
        show_failure(job)
        if job.result is not None:
            show_changes(job, now)
    return job


def show_failure(job: BackgroundJob[Any]) -> None:
    if job.failure:
        text.notice(for_page(job.failure), "warning" if job.cancelled else "error")


def show_changes(job: BackgroundJob[Any], now: Request[Any]) -> bool:
    """Whether anything has changed."""
    if changes := results.changes_since(job, now):
        text.notice(f"Changed since the result below was made: {', '.join(changes)}.", "warning")
    return bool(changes)
