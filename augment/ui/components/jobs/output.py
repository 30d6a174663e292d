"""Where a job writes, and what the page offers once it has."""

from dataclasses import replace
from typing import cast, get_args

import streamlit as st

from augment.core.wording import sentence
from augment.formats.registry import own_format_first, writer_for
from augment.formats.writer import YoloTask
from augment.jobs.background import BackgroundJob
from augment.jobs.written import WritingRequest, Written
from augment.storage.remote import is_url
from augment.storage.source import Source
from augment.ui.components.fields import fields
from augment.ui.components.text import text
from augment.ui.server.downloads import download_link
from augment.ui.server.settings import SERVER
from augment.ui.state import jobs
from augment.ui.state.settings import FormatSettings, OutputFolder
from augment.ui.state.workspace import Workspace


def format_fields(space: Workspace, chosen: FormatSettings) -> None:
    """The source's own format is the first."""
    first, second = st.columns(2)
    with first:
        formats, hint = own_format_first(space.stored.contents), "Choose the one that your trainer reads."
        fields.select("Format", chosen.format, formats, hint, lambda name: sentence(writer_for(str(name)).title))
    with second:
        has_tasks = "task" in writer_for(chosen.format.value or formats[0]).obeys
        hint = "Only for YOLO, whose rows hold boxes, polygons, turned boxes or keypoints."
        tasks = [None, *get_args(YoloTask)]
        fields.select("Task", chosen.task, tasks, hint, lambda task: task or "auto", disabled=not has_tasks)


def folder_field(space: Workspace, folder: OutputFolder, stem: str) -> None:
    """There is none on a shared server, where visitors do not choose."""
    if not SERVER.data_root:
        jobs.suggest_folder(space, folder, stem)
        fields.text("Folder", folder.path, "A new or empty folder on this machine, or a bucket's URL.")


def show_written(space: Workspace, job: BackgroundJob[Written], read_as: Source) -> None:
    """`read_as` has the options with which the result is opened."""
    if job.result is None:
        return
    request = cast(WritingRequest, job.request)
    out = request.out

    def browse() -> None:
        space.open(replace(read_as, path=out))
        space.turn_to_browse("Records")

    summary = job.result.summary(None if SERVER.data_root else out)
    if not request.still_holds(job.result):
        text.notice(f"{summary} Those files have since been changed, moved or deleted.", "warning")
        return
    text.notice(summary, "success")
    with st.container(horizontal=True, vertical_alignment="center"):
        fields.button("Open in Browse", browse, "Look at what was written.")
        if not is_url(out):
            st.html(
                f'<a class="augscope-download" href="{download_link(job)}" download>Download as a zip</a>',
                width="content",
            )
    # A visitor of a shared server has only the zip, which they unpack where they like.
    code = f'folder = "the unpacked zip"\n{job.result.code}' if SERVER.data_root else job.result.loading_code(out)
    st.code(code, "python", wrap_lines=True)
