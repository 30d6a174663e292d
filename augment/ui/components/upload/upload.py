"""What becomes of an upload: a config is loaded, a model is made ready to test, and anything else is opened."""

import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

from augment.core.errors import AugscopeError
from augment.core.limits import CONFIG_BYTES
from augment.pipeline.config import parse_config
from augment.pipeline.pipeline import Pipeline
from augment.storage.source import Source
from augment.ui.components.base.component import Component, Event
from augment.ui.server.uploads import contents_of, uploads_of
from augment.ui.state.workspace import Workspace

_UPLOAD = Component("upload", ("upload/upload.css",))


def show(space: Workspace) -> None:
    _UPLOAD.show({}, partial(use, space))


def use(space: Workspace, event: Event) -> None:
    folder = next((folder for folder in uploads_of(space.visitor) if folder.name == event.get("upload")), None)
    if folder is None:
        raise AugscopeError(str(event.get("error") or "The upload has gone. Upload it again."))
    try:
        _use(space, contents_of(folder))
    except AugscopeError:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    space.dialog = None


def _use(space: Workspace, path: Path) -> None:
    if _is_config(path):
        space.load(Pipeline.from_config(parse_config(path.read_bytes(), path.name), path.name), path.name)
        space.tell(f"The pipeline is now that of {path.name}. Undo brings the earlier one back.")
        shutil.rmtree(path.parent, ignore_errors=True)
    elif path.suffix.lower() == ".onnx":
        space.settings.tune.model.uploaded.value = [path.name, str(path)]
        space.next_page, space.settings.tune.tab.value = "Tune", "Your model"
    else:
        space.open(Source(str(path)))


def _is_config(path: Path) -> bool:
    """YAML or JSON that cannot be read counts as one, so that its faulty line is named."""
    suffix = path.suffix.lower()
    if suffix not in (".yaml", ".yml", ".json") or not path.is_file() or path.stat().st_size > CONFIG_BYTES.value:
        return False
    with suppress(AugscopeError):
        contents = parse_config(path.read_bytes(), path.name)
        return isinstance(contents, dict) and "steps" in contents
    return True
