"""The dialog that opens a source: by its path, by walking folders, or by upload."""

import os
from functools import partial
from pathlib import Path
from typing import Literal

import streamlit as st

from augment.core.limits import UPLOAD_BYTES
from augment.storage.files import is_hidden
from augment.storage.listing import SAMPLES, is_inside
from augment.storage.remote import is_url
from augment.storage.source import Source
from augment.ui.components.fields import fields
from augment.ui.components.grid import grid
from augment.ui.components.layout.layout import dialog
from augment.ui.components.text import text
from augment.ui.server.settings import SERVER
from augment.ui.state.workspace import Workspace

_MOST_ENTRIES = 400


@dialog("Open", "medium")
def show(space: Workspace) -> None:
    path = space.settings.open_dialog.path
    with st.form("path", border=False), st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        hint = "An image, a folder, a zip, a TFRecord file, a glob, name@N, an annotation file or a URL."
        fields.text("Path", path, hint, placeholder="data/train-*.tfrecord")
        fields.submit_button("Open", lambda: _open(space, path.value.strip().strip('"')), "Open this path.")
    with st.container(horizontal=True):
        for name in SAMPLES:
            label = f"Sample {name.removeprefix('sample:')}"
            fields.button(label, partial(_open, space, name), "A dataset that comes with Augscope.")
    where = "Files on the server" if SERVER.data_root else "Files on this machine"
    folders, files, folder = st.tabs([where, "Upload files", "Upload a folder"])
    with folders:
        _folder_listing(space)
    with files:
        _uploader(space, "Images, TFRecord files, annotations or a zip", True)
    with folder:
        _uploader(space, "A folder", "directory")


def _open(space: Workspace, path: str | Path) -> None:
    space.open(Source(str(path)))
    space.dialog = None


def _uploader(space: Workspace, label: str, mode: Literal[True, "directory"]) -> None:
    hint = f"Only you can see what you upload. For a larger file, give its path, or raise {UPLOAD_BYTES.variable}."
    files = st.file_uploader(label, accept_multiple_files=mode, help=hint)

    def open_them() -> None:
        _open(space, space.visitor.store([(file.name, file.getvalue()) for file in files]))

    if files:
        fields.button("Open these", open_them, "Open them as one dataset.", key=f"open-{mode}", type="primary")


def _folder_listing(space: Workspace) -> None:
    folder = _listed_folder(space)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        text.line(str(folder))
        fields.button("Open this folder", partial(_open, space, folder), "Open everything in it as one dataset.")
    entries = [folder.parent] if folder.parent != folder and _is_allowed(folder.parent) else []
    try:
        entries += _entries_of(folder)
    except OSError as error:
        text.error(error)

    def enter(number: int) -> None:
        if entries[number].is_dir():
            space.settings.open_dialog.folder = entries[number]
        else:
            _open(space, entries[number])

    titles = ["↰ Up" if path == folder.parent else f"{'📁' if path.is_dir() else '📄'} {path.name}" for path in entries]
    grid.show([{"title": title} for title in titles], "entries", enter, layout="list", height=230)


def _is_allowed(path: str | Path) -> bool:
    return is_inside(path, (SERVER.data_root,) if SERVER.data_root else ())


def _listed_folder(space: Workspace) -> Path:
    folder = space.settings.open_dialog.folder
    if folder is None:
        path = space.state.source.anchored().path
        is_on_disk = not is_url(path) and Path(path).is_absolute() and not space.is_upload
        folder = Path(path).parent if is_on_disk else Path(SERVER.data_root or Path.cwd())
    return folder if folder.is_dir() and _is_allowed(folder) else Path(SERVER.data_root or Path.home())


def _entries_of(folder: Path) -> list[Path]:
    found = (entry for entry in os.scandir(folder) if not is_hidden(entry.name))
    ordered = sorted(found, key=lambda entry: (not entry.is_dir(), entry.name.lower()))[:_MOST_ENTRIES]
    return [Path(entry.path) for entry in ordered if _is_allowed(entry.path)]
