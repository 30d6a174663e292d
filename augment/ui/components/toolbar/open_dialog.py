"""The dialog that opens a source: by its path, by walking folders, or by upload."""

import os
from pathlib import Path
from typing import Literal

import streamlit as st

from augment.core.limits import UPLOAD_BYTES
from augment.storage.files import is_hidden
from augment.storage.listing import SAMPLES, is_inside
from augment.storage.remote import is_url
from augment.storage.source import Source
from augment.ui.components import component as widgets
from augment.ui.server.settings import SERVER
from augment.ui.state.workspace import Workspace

_MOST_ENTRIES = 400


def _close() -> None:
    st.session_state.opening = False


@st.dialog("Open", width="medium", on_dismiss=_close)
def dialog(space: Workspace) -> None:
    messages = st.container()
    with (
        st.form("path", border=False),
        st.container(horizontal=True, vertical_alignment="bottom", wrap=False),
    ):
        hint = "An image, a folder, a zip, a TFRecord file, a glob, name@N, an annotation file or a URL."
        typed = st.text_input("Path", placeholder="data/train-*.tfrecord", help=hint)
        chosen = (
            typed.strip().strip('"') if st.form_submit_button("Open", type="primary", help="Open this path.") else None
        )
    with st.container(horizontal=True):
        for name in SAMPLES:
            chosen = (
                name
                if st.button(f"Sample {name.partition(':')[2]}", help="A dataset that comes with Augscope.")
                else chosen
            )
    folders, files, folder = st.tabs(
        [
            "Files on the server" if SERVER.data_root else "Files on this machine",
            "Upload files",
            "Upload a folder",
        ]
    )
    with folders:
        chosen = _walk(space) or chosen
    with files:
        chosen = _upload(space, "Images, TFRecord files, annotations or a zip", True) or chosen
    with folder:
        chosen = _upload(space, "A folder", "directory") or chosen
    if chosen is not None:
        with space.reporting(), messages, st.spinner("Opening"):
            space.open(Source(chosen))
            _close()
            st.rerun()
    if space.problem:
        with messages:
            widgets.notice(space.problem, "error")
        space.problem = ""


def _upload(space: Workspace, label: str, mode: Literal[True, "directory"]) -> str | None:
    hint = f"Only you can see what you upload. For a larger file, give its path, or raise {UPLOAD_BYTES.variable}."
    uploads = st.file_uploader(label, accept_multiple_files=mode, help=hint)
    if uploads and st.button("Open these", key=f"open-{mode}", type="primary", help="Open them as one dataset."):
        with space.reporting():
            return str(space.visitor.store([(upload.name, upload.getvalue()) for upload in uploads]))
    return None


def _walk(space: Workspace) -> str | None:
    within = (SERVER.data_root,) if SERVER.data_root else ()
    if "folder" not in st.session_state:
        path = space.state.source.anchored().path
        beside = not is_url(path) and Path(path).is_absolute() and not path.startswith(str(space.visitor.folder))
        st.session_state.folder = Path(path).parent if beside else Path(SERVER.data_root or Path.cwd())
    folder: Path = st.session_state.folder
    if not folder.is_dir() or not is_inside(folder, within):
        folder = Path(SERVER.data_root or Path.home())
    entries = [folder.parent] if folder.parent != folder and is_inside(folder.parent, within) else []
    with space.reporting():
        found = (entry for entry in os.scandir(folder) if not is_hidden(entry.name))
        ordered = sorted(found, key=lambda entry: (not entry.is_dir(), entry.name.lower()))[:_MOST_ENTRIES]
        entries += [Path(entry.path) for entry in ordered if is_inside(entry.path, within)]

    def enter(number: int) -> None:
        if entries[number].is_dir():
            st.session_state.folder = entries[number]
        else:
            st.session_state.picked_file = str(entries[number])

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        widgets.line(str(folder))
        whole = st.button("Open this folder", help="Open everything in it as one dataset.")
    rows = [
        {"title": "↰ Up" if path == folder.parent else f"{'📁' if path.is_dir() else '📄'} {path.name}"}
        for path in entries
    ]
    widgets.grid(rows, "entries", enter, layout="list", height=230)
    picked: str | None = st.session_state.pop("picked_file", None)
    return str(folder) if whole else picked
