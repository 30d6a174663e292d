"""Where a job writes, and what the page offers once it has."""

from dataclasses import replace
from typing import cast

import streamlit as st

from augment.jobs.background import BackgroundJob
from augment.jobs.written import WritingRequest, Written
from augment.storage.remote import is_url
from augment.storage.source import Source
from augment.ui.components.fields import fields
from augment.ui.components.text import text
from augment.ui.server.downloads import download_link
from augment.ui.server.settings import SERVER
from augment.ui.state import jobs
from augment.ui.state.settings import OutputFolder
from augment.ui.state.workspace import Workspace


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
