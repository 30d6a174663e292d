"""What becomes of an upload: a pipeline is loaded, a model is made ready to test, and anything else is opened."""

import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

from augment.core.errors import AugscopeError
from augment.core.limits import CONFIG_BYTES
from augment.core.text import decode_text
from augment.formats.manifest import MANIFEST
from augment.interop.importing.sources import holds_a_pipeline, read_file, read_text
from augment.interop.importing.translation import Imported
from augment.storage.source import Source
from augment.ui.components.base.component import Component, Event
from augment.ui.server.uploads import contents_of, uploads_of
from augment.ui.state.workspace import Workspace

_FEW_FILES = 50
"""Among more, looking into each JSON file would take long."""
_DATA, _ONLY_PIPELINES = (".yaml", ".yml", ".json"), (".keras", ".config", ".py")
_UPLOAD = Component("upload", ("upload/upload.css",))


def show(space: Workspace) -> None:
    _UPLOAD.show({}, partial(use, space))


def use(space: Workspace, event: Event) -> None:
    folder = next((folder for folder in uploads_of(space.visitor) if folder.name == event.get("upload")), None)
    if folder is None:
        raise AugscopeError(str(event.get("error") or "The upload has gone. Upload it again."))
    try:
        brought = _taken_from_among_data(folder)
        _use(space, contents_of(folder))
        if brought:
            _take(space, *brought)
    except AugscopeError:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _use(space: Workspace, path: Path) -> None:
    if _is_config(path):
        _take(space, read_file(path, path.name), path.name)
        shutil.rmtree(path.parent, ignore_errors=True)
        return
    if path.suffix.lower() == ".onnx":
        space.settings.tune.model.uploaded.value = [path.name, str(path)]
        space.next_page, space.settings.tune.tab.value = "Tune", "Your model"
    else:
        space.open(Source(str(path)))
    space.dialog = None


def _taken_from_among_data(folder: Path) -> tuple[Imported, str] | None:
    """A pipeline's file that was dropped together with a dataset. That of an export stays with it."""
    inside = list(folder.iterdir())
    if not 2 <= len(inside) <= _FEW_FILES or (folder / MANIFEST).exists():
        return None
    configs = [path for path in inside if path.suffix != ".txt" and _is_config(path, if_unreadable=False)]
    if len(configs) != 1 or configs[0].suffix == ".py":
        return None
    imported = read_file(configs[0], configs[0].name)
    configs[0].unlink()
    return imported, configs[0].name


def use_pasted(space: Workspace, text: str) -> None:
    _take(space, read_text(text, "What you pasted"), "pasted text")


def _take(space: Workspace, imported: Imported, name: str) -> None:
    space.take(imported, name)
    if not imported.report:
        space.tell(f"The pipeline is now that of {name}. Undo brings the earlier one back.")


def _is_config(path: Path, if_unreadable: bool = True) -> bool:
    """By itself, YAML or JSON that cannot be read counts as one, so that its faulty line is named."""
    suffix = path.suffix.lower()
    if not path.is_file() or suffix in _ONLY_PIPELINES:
        return path.is_file()
    if suffix not in (*_DATA, ".txt", ".pbtxt") or path.stat().st_size > CONFIG_BYTES.value:
        return False
    with suppress(AugscopeError):
        return holds_a_pipeline(decode_text(path.read_bytes(), path.name))
    return if_unreadable and suffix in _DATA
