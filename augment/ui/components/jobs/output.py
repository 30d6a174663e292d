"""Where a job writes, and what the page offers once it has."""

import shutil
from itertools import count
from pathlib import Path

import streamlit as st

from augment.core.wording import sentence
from augment.storage.remote import is_url
from augment.storage.source import Source
from augment.ui.components import component as widgets
from augment.ui.server.child_jobs import ChildJob
from augment.ui.server.settings import SERVER, new_folder
from augment.ui.state.workspace import Workspace


def folder_input(space: Workspace, stem: str) -> str:
    """Empty on a shared server, where visitors do not choose."""
    if SERVER.data_root:
        return ""
    parent, source = Path.cwd(), Path(space.state.source.path).expanduser().resolve()
    parent = source.parent if parent.is_relative_to(source) else parent
    free = next(path for number in count(1) if not (path := parent / "exports" / f"{stem}-{number}").exists())
    return st.text_input(
        "Folder", str(free), help="A new or empty folder on this machine. An export also takes a URL."
    ).strip()


def claim(space: Workspace, typed: str, command: str, size: int) -> str:
    """On a shared server, a visitor's new result replaces their last, unless that is what they have open."""
    if not SERVER.data_root:
        return typed if is_url(typed) or not typed else str(Path(typed).expanduser().absolute())
    earlier = space.visitor.jobs.get(command)
    replaced = Path(earlier.out) if earlier and not space.state.source.path.startswith(earlier.out) else None
    freed = sum(path.stat().st_size for path in replaced.rglob("*")) if replaced else 0
    space.visitor.require_room(size, f"This {command}", freed)
    if replaced:
        shutil.rmtree(replaced, ignore_errors=True)
    return str(new_folder(space.visitor.folder, "result-"))


def start_writing(space: Workspace, command: str, arguments: list[str], folder: str) -> None:
    space.visitor.jobs[command] = ChildJob(command, arguments, folder, lambda: space.visitor.room() > 0)


def outcome(space: Workspace, job: ChildJob, download: str, result: Source) -> None:
    if not job.succeeded:
        widgets.notice(job.failure(), "warning" if job.stopped_because else "error")
        return
    widgets.notice(job.said(), "success")
    for warning in job.warnings():
        widgets.notice(sentence(warning), "warning")

    def browse() -> None:
        with space.reporting():
            space.open(result)
            st.session_state.go_to, st.session_state.browse_to = "Browse", "Records"

    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Open in Browse", on_click=browse, help="Look at what was written.")
        if not is_url(job.out):
            st.html(f'<a class="augscope-download" href="/augscope/download/{download}" download>Download as a zip</a>')
