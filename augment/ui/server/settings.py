"""How this server was started, and its scratch folder."""

import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from augment.storage.source import Source


@dataclass
class ServerSettings:
    source: Source = field(default_factory=lambda: Source("sample:photos"))
    pipeline: str | None = None
    data_root: str | None = None
    """Set when serving others. Then there is a token too."""
    token: str | None = None
    host: str = "127.0.0.1"


SERVER = ServerSettings()


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="augscope-", ignore_cleanup_errors=True)


def new_folder(parent: Path | None = None, prefix: str = "") -> Path:
    """Private to this user, and gone when the server stops."""
    return Path(tempfile.mkdtemp(prefix=prefix, dir=parent or _scratch().name))
