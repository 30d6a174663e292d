"""Where a job writes, and what the page offers once it has."""

from dataclasses import replace
from typing import cast

import streamlit as st

from augment.core.wording import sentence
from augment.jobs.background import BackgroundJob
from augment.jobs.written import WritingRequest, Written
from augment.storage.remote import is_url
from augment.storage.source import Source
from augment.ui.components.fields import fields
from augment.ui.components.text import text
from augment.ui.server.downloads import download_link
from augment.ui.server.messages import for_page
from augment.ui.server.settings import SERVER
from augment.ui.state import jobs
from augment.ui.state.settings import OutputFolder
from augment.ui.state.workspace import Workspace


def folder_field(space: Workspace, folder: OutputFolder) -> None:
    """There is none on a shared server, where visitors do not choose."""
    if not SERVER.data_root:
        jobs.suggest_folder(space, folder)
        fields.text("Folder", folder, "A new or empty folder on this machine. An export also takes a URL.")


def show_written(space: Workspace, job: BackgroundJob[Written], read_as: Source) -> None:
    """`read_as` has the options with which the result is opened."""
    if job.result is None:
        return
    out = cast(WritingRequest, job.request).out

    def browse() -> None:
        space.open(replace(read_as, path=out))
        space.turn_to_browse("Records")

    text.notice(job.result.summary(None if SERVER.data_root else out), "success")
    for warning in job.warnings:
        text.notice(sentence(for_page(warning)), "warning")
    with st.container(horizontal=True, vertical_alignment="center"):
        fields.button("Open in Browse", browse, "Look at what was written.")
        if not is_url(out):
            st.html(f'<a class="augscope-download" href="{download_link(job)}" download>Download as a zip</a>')
