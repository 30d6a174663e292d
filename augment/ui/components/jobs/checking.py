"""The check of the open source while there is no report: its progress, or the button that starts it."""

from augment.ui.components.fields import fields
from augment.ui.components.jobs import status
from augment.ui.components.progress import progress
from augment.ui.state import checks
from augment.ui.state.workspace import Workspace


def show(space: Workspace) -> None:
    job = checks.job_of(space.stored)
    if job and not job.failure:
        progress.of_job(job, "Checking", total=space.stored.length_if_known())
        return
    if job:
        status.show_failure(job)
    hint = "Reads every record in the background, for the findings, the filters and the summary."
    fields.button("Check every record", lambda: checks.start(space.stored), hint, type="primary")
