"""The dialog that opens a source: by its path, by walking folders, or by upload."""

import os
import shutil
from functools import partial
from pathlib import Path

import streamlit as st

from augment.core.wording import byte_size
from augment.storage.files import is_hidden
from augment.storage.listing import is_inside
from augment.storage.remote import is_url
from augment.storage.samples import DATASETS, PREFIX
from augment.storage.source import Source
from augment.ui.components.fields import fields
from augment.ui.components.grid import grid
from augment.ui.components.layout.layout import dialog, show_notices
from augment.ui.components.path import path as path_field
from augment.ui.components.text import text
from augment.ui.components.upload import upload
from augment.ui.server.settings import SERVER
from augment.ui.server.uploads import uploads_of
from augment.ui.server.visitors import bytes_in
from augment.ui.state.workspace import Workspace

_MOST_ENTRIES = 400


@dialog("Open", "medium")
def show(space: Workspace) -> None:
    path_field.show(space.settings.open_dialog.path, partial(_open, space))
    show_notices(space)
    _samples(space)
    upload.show(space)
    _delete_uploads_button(space)
    text.heading("Files on the server" if SERVER.data_root else "Files on this machine")
    _folder_listing(space)


def _open(space: Workspace, path: str | Path) -> None:
    space.open(Source(str(path)))
    space.dialog = None


def _samples(space: Workspace) -> None:
    with st.container(gap="xsmall"):
        for name, holds in DATASETS.items():
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                label = f"Sample {name.removeprefix(PREFIX)}"
                fields.button(label, partial(_open, space, name), "", width=140)  # A tooltip would cover the one above.
                text.line(holds)


def _delete_uploads_button(space: Workspace) -> None:
    def others() -> list[Path]:
        return [folder for folder in uploads_of(space.visitor) if folder not in space.folders_in_use()]

    def delete() -> None:
        for folder in others():
            shutil.rmtree(folder, ignore_errors=True)

    if size := sum(map(bytes_in, others())):
        hint = "The server's copies, also those that other tabs have open. What is open here stays."
        fields.button(f"Delete earlier uploads ({byte_size(size)})", delete, hint)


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
            space.settings.open_dialog.folder = str(entries[number])
        else:
            _open(space, entries[number])

    titles = ["↰ Up" if path == folder.parent else path.name + "/" * path.is_dir() for path in entries]
    grid.show([{"title": title} for title in titles], "entries", enter, layout="list", height=230)


def _is_allowed(path: str | Path) -> bool:
    return is_inside(path, (SERVER.data_root,) if SERVER.data_root else ())


def _listed_folder(space: Workspace) -> Path:
    folder = Path(space.settings.open_dialog.folder)
    if not space.settings.open_dialog.folder:
        path = space.state.source.anchored().path
        is_on_disk = not is_url(path) and Path(path).is_absolute() and not space.is_upload
        folder = Path(path).parent if is_on_disk else Path(SERVER.data_root or Path.cwd())
    return folder if folder.is_dir() and _is_allowed(folder) else Path(SERVER.data_root or Path.home())


def _entries_of(folder: Path) -> list[Path]:
    found = (entry for entry in os.scandir(folder) if not is_hidden(entry.name))
    ordered = sorted(found, key=lambda entry: (not entry.is_dir(), entry.name.lower()))[:_MOST_ENTRIES]
    return [Path(entry.path) for entry in ordered if _is_allowed(entry.path)]
