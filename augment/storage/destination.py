"""The folder or bucket that an export writes to. A file appears under its name only when it is whole."""

import json
import os
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from augment.core.errors import AugscopeError
from augment.storage.files import File
from augment.storage.remote import filesystem, is_url, remote_errors

LOCK = ".lock"
_LEASE_SECONDS = 30


class Folder:
    def __init__(self, out: str) -> None:
        self.name, self.path = out, Path(out).expanduser()

    def names(self) -> list[str]:
        if self.path.exists() and not self.path.is_dir():
            raise AugscopeError(f"{self.name} is a file. Give a new or empty folder.")
        return sorted(entry.name for entry in self.path.iterdir()) if self.path.exists() else []

    def file(self, name: str) -> File:
        return File(name, str(self.path / name))

    def remove(self, name: str) -> None:
        (self.path / name).unlink(missing_ok=True)

    def write(self, name: str, text: str) -> None:
        with self.writing(name) as stream:
            stream.write(text.encode())

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        partial = self.path / f".{name}.{uuid.uuid4().hex[:8]}.partial"
        try:
            with partial.open("wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(self.path / name)
        finally:
            with suppress(OSError):
                partial.unlink()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system drops this lock when the process dies, however it dies."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / LOCK, blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise AugscopeError(
                f"Another export is writing to {self.name}. Wait for it, or give another folder."
            ) from None
        try:
            yield
        finally:
            lock.release()
            with suppress(OSError):
                self.remove(LOCK)


class Bucket(Folder):
    """Anywhere that fsspec can write."""

    def __init__(self, out: str) -> None:
        self.name = out.rstrip("/")
        self.system, self.prefix = filesystem(self.name)

    def names(self) -> list[str]:
        with remote_errors(self.name):
            self.system.invalidate_cache()
            paths = self.system.ls(self.prefix, detail=False) if self.system.exists(self.prefix) else []
        return sorted(filter(None, (path.removeprefix(self.prefix).strip("/") for path in paths)))

    def file(self, name: str) -> File:
        with remote_errors(self.name):
            return File(name, f"{self.name}/{name}", known_size=self.system.size(f"{self.prefix}/{name}"))

    def remove(self, name: str) -> None:
        with remote_errors(self.name), suppress(FileNotFoundError):
            self.system.rm_file(f"{self.prefix}/{name}")

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        with tempfile.TemporaryDirectory(prefix="augscope-") as folder:
            with Path(folder, "file").open("wb") as stream:
                yield stream
            with remote_errors(f"{self.name}/{name}"):
                self.system.put_file(stream.name, f"{self.prefix}/{name}")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A bucket has no locks, so the writer holds a lease and keeps renewing it."""
        if LOCK in self.names():
            with suppress(ValueError, TypeError):
                if time.time() >= json.loads(self.file(LOCK).text()):
                    self.remove(LOCK)
        try:
            self._lease("create")
        except OSError as error:
            if LOCK not in self.names():
                raise
            raise AugscopeError(
                f"Another export is writing to {self.name}. If it has died, try again in {_LEASE_SECONDS} seconds."
            ) from error
        done = threading.Event()
        renewer = threading.Thread(target=self._renew, args=(done,), daemon=True)
        renewer.start()
        try:
            yield
        finally:
            done.set()
            renewer.join()
            with suppress(OSError):
                self.remove(LOCK)

    def _lease(self, mode: str) -> None:
        with remote_errors(self.name):
            if "file" in self.system.protocol:
                self.system.makedirs(self.prefix, exist_ok=True)
            self.system.pipe_file(f"{self.prefix}/{LOCK}", str(time.time() + _LEASE_SECONDS).encode(), mode=mode)

    def _renew(self, done: threading.Event) -> None:
        while not done.wait(_LEASE_SECONDS / 3):
            with suppress(OSError):
                self._lease("overwrite")


def destination(out: str) -> Folder:
    if not out:
        raise AugscopeError("Give the folder to write to.")
    return Bucket(out) if is_url(out) else Folder(out)
