"""The server's scratch folder, which holds each visitor's uploads and results."""

import os
import tempfile
from functools import cache
from pathlib import Path
from typing import Literal

Contents = Literal["upload", "result"]
_contents: dict[str, Contents] = {}


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """Private to this user, and gone when the server stops."""
    parent = os.path.realpath(tempfile.gettempdir())
    return tempfile.TemporaryDirectory(prefix="augscope-", dir=parent, ignore_cleanup_errors=True)


def new_visitor_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=_scratch().name))


def new_folder(visitor_folder: Path, contents: Contents) -> Path:
    folder = tempfile.mkdtemp(prefix=f"{contents}-", dir=visitor_folder)
    _contents[folder] = contents
    return Path(folder)


def without_scratch(text: str) -> str:
    """A visitor knows an upload or a result by its own name, and not by where the server keeps it."""
    if _contents and _scratch().name in text:
        for folder, contents in list(_contents.items()):
            text = text.replace(folder + os.sep, "").replace(folder, f"your {contents}")
    return text
