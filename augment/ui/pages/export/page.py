"""Export: the options and the button on the left, and what will be written on the right."""

from functools import partial
from typing import Any, cast

import streamlit as st

from augment.core.remedies import SetOption
from augment.export.job import Job
from augment.jobs.background import BackgroundJob
from augment.jobs.export import ExportRequest
from augment.storage.source import Source
from augment.ui.components.download import download
from augment.ui.components.fields import fields
from augment.ui.components.jobs import output, status
from augment.ui.components.steps.panel import download_config
from augment.ui.components.text import text
from augment.ui.components.toolbar.toolbar import Part
from augment.ui.pages.export import options, preview
from augment.ui.server.messages import RESUME
from augment.ui.server.settings import SERVER
from augment.ui.state import jobs, requests
from augment.ui.state.workspace import Workspace


def show(space: Workspace) -> None:
    left, right = st.columns([1, 1.15], gap="large")
    with left:
        options.show(space)
    with right:
        # The button is above all that comes and goes, so that a value typed just before the click does not move it.
        with st.container():
            if not status.show_if_running(space, ExportRequest, "Exporting"):
                _start(space)
        with st.container():
            _last_export(space)
        preview.show(space)


def toolbar_parts(space: Workspace) -> list[Part]:
    return ["seed", "undo"] if space.settings.export.augment.value or space.settings.export.shuffle.value else ["undo"]


def _start(space: Workspace) -> None:
    output.folder_field(space, space.source_settings.export_folder, "augmented")
    with st.container(horizontal=True):
        fields.button("Export", partial(jobs.start_export, space), "", type="primary")
        download_config(space)
        hint = "The export that this page describes, to run elsewhere with `augscope export --job job.json OUT`."
        download.button("Download job", lambda: _job_file(requests.export_job(space)), "job.json", hint)


def _job_file(job: Job) -> str:
    anchored = job.model_copy(update={"source": job.source.anchored()})
    return anchored.model_dump_json(indent=1, exclude={"source": {"within"}})


def _last_export(space: Workspace) -> None:
    if job := status.show_ending(space, ExportRequest, partial(requests.export_request, space)):
        output.show_written(space, job, Source(""))
        if _can_resume(job):
            stopped = cast(ExportRequest, job.request)
            if not SERVER.data_root:  # The Folder field may have gone on to the next free name.
                text.line(f"Resume writes to {stopped.out}.")
            resume = partial(jobs.resume_export, space, stopped)
            fields.button(RESUME, resume, "Keep the finished shards, and write the rest with the options named above.")


def _can_resume(job: BackgroundJob[Any]) -> bool:
    remedies = job.failure.remedies if job.failure else ()
    is_advised = any(isinstance(remedy, SetOption) and remedy.option == "resume" for remedy in remedies)
    return job.result is None and (is_advised or job.cancelled)
