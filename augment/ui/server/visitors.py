"""What the server keeps for each browser: uploads, edited boxes and jobs."""

import io
import os
import re
import threading
import zipfile
from collections import deque
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from augment.core import limits
from augment.core.errors import AugscopeError
from augment.core.wording import byte_size
from augment.datasets.edits import Edit
from augment.jobs.background import BackgroundJob
from augment.jobs.request import Request, Result
from augment.storage.listing import is_inside
from augment.storage.remote import is_network_path
from augment.storage.source import Source
from augment.ui.server.scratch import new_folder, new_visitor_folder
from augment.ui.server.settings import SERVER

_MOST_JOBS = 50


@dataclass
class Visitor:
    """One browser. What is kept here outlasts a reload."""

    folder: Path = field(default_factory=new_visitor_folder)
    edits: dict[tuple[str, str | None], tuple[Edit, ...]] = field(default_factory=dict)
    jobs: deque[BackgroundJob[Any]] = field(default_factory=lambda: deque(maxlen=_MOST_JOBS))
    """The latest first."""
    urls: set[str] = field(default_factory=set)
    """Remote sources that they opened themselves. A link alone cannot make the server fetch one."""

    def jobs_of(self, kind: type[Request[Result]]) -> list[BackgroundJob[Result]]:
        # Copied in one step, since another tab may start a job meanwhile.
        return [job for job in tuple(self.jobs) if isinstance(job.request, kind)]

    def running(self, kind: type[Request[Result]]) -> BackgroundJob[Result] | None:
        return next((job for job in self.jobs_of(kind) if job.running), None)

    def confined(self, source: Source) -> Source:
        if SERVER.data_root and is_network_path(source.path) and not source.path.startswith(SERVER.data_root):
            raise _outside(source.path)
        return replace(source, within=(SERVER.data_root, str(self.folder)) if SERVER.data_root else ())

    def path_of(self, typed: str) -> Path:
        path = os.path.expanduser(typed.strip())  # noqa: PTH111 - Path raises for an unknown user
        return Path(SERVER.data_root or "", path).absolute()

    def require_readable(self, typed: str) -> None:
        allowed = self.confined(Source(typed.strip())).within
        if not is_inside(self.path_of(typed), allowed):
            raise _outside(typed)

    def room(self) -> float:
        """Bytes left of the quota. On one's own machine there is none."""
        if not SERVER.data_root:
            return float("inf")
        used = 0
        for path in self.folder.rglob("*"):
            try:
                used += path.stat().st_size
            except OSError:
                continue  # A running export has just renamed it.
        return limits.VISITOR_BYTES.value - used

    def require_room(self, size: float, what: str, freed: int = 0) -> None:
        if size > (room := self.room() + freed):
            raise AugscopeError(
                f"{what} would take {byte_size(size)}, and you have {byte_size(max(room, 0))} left on this server. "
                f"Make it smaller, or ask the host to raise {limits.VISITOR_BYTES.variable}."
            )

    def store(self, files: list[tuple[str, bytes]]) -> Path:
        """Writes uploads under harmless names. Returns the file if it is alone, or else their folder."""
        self.require_room(sum(_unpacked_size(data) for _, data in files), "This upload")
        folder = target = new_folder(self.folder, "upload")
        for name, data in files:
            parts = [
                re.sub(r'[\x00-\x1f:*?"|<>]', "_", part)[-120:] for part in re.split(r"[/\\]", name) if part.strip(". ")
            ]
            target = folder.joinpath(*parts or ["file"])
            while target.exists():
                target = target.with_stem(f"{target.stem}_")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)
        inside = list(folder.iterdir())
        return target if len(files) == 1 else inside[0] if len(inside) == 1 else folder


def _outside(path: str) -> AugscopeError:
    return AugscopeError(f"{path} is outside this server's data folder. Choose a file inside it.")


def _unpacked_size(data: bytes) -> int:
    try:
        return max(len(data), sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()))
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
        return len(data)


_visitors: dict[str, Visitor] = {}

_lock = threading.Lock()


def known_visitor(identity: str) -> Visitor | None:
    return _visitors.get(identity)


def visitor_for(identity: str) -> Visitor:
    with _lock:
        if identity not in _visitors:
            # Nobody's files are deleted to make room for a newcomer.
            if SERVER.data_root and len(_visitors) >= limits.VISITORS.value:
                raise AugscopeError(
                    f"This server is full. Its host can restart it, or raise {limits.VISITORS.variable}."
                )
            _visitors[identity] = Visitor()
        return _visitors[identity]
