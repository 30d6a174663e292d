"""Trials and tests of a model, which run in the background on the current pipeline."""

from importlib.util import find_spec

from augment.core.errors import missing_extra
from augment.pipeline.pipeline import Pipeline
from augment.storage.source import Source
from augment.ui.components import component as widgets
from augment.ui.server.child_jobs import ChildJob, source_arguments
from augment.ui.server.settings import new_folder
from augment.ui.state.workspace import Workspace


def has_extra(module: str, purpose: str, extra: str) -> bool:
    """If not, says how to install it."""
    if not (found := find_spec(module)):
        widgets.notice(str(missing_extra(purpose, extra)))
    return bool(found)


def start_job(
    space: Workspace, command: str, options: list[str], pipeline: Pipeline | None = None, source: Source | None = None
) -> None:
    (pipeline or space.state.pipeline).save(config := new_folder() / "pipeline.yaml")
    arguments = [f"--pipeline={config}", *options, *source_arguments(source or space.stored.source)]
    space.visitor.jobs[command] = ChildJob(command, arguments, source=source or space.stored.source)


def is_running(space: Workspace, command: str) -> bool:
    return command in space.visitor.jobs and space.visitor.jobs[command].running


def finished_job(
    space: Workspace, command: str, title: str, unit: str, source: Source | None = None
) -> ChildJob | None:
    """Shows the progress or the failure of the visitor's last such job on this source."""
    job = space.visitor.jobs.get(command)
    if job and job.running:
        widgets.job_progress(job, title, unit=unit)
    elif job and job.source == (source or space.stored.source):
        if job.succeeded:
            return job
        widgets.notice(job.failure(), "warning" if job.stopped_because else "error")
    return None
