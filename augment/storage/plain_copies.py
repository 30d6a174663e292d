"""Unpacked copies of compressed shards, for reading them out of order. A process and its workers share them."""

import atexit
import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from augment.core import limits

_PREFIX, _IN_USE = "augscope-unpacked-", "in-use"


class PlainCopy:
    """Where one file's copy is or will be. Any worker may write it, and it goes with the object that named it."""

    def __init__(self) -> None:
        (folder := _own_folder()).mkdir(0o700, exist_ok=True)  # The system may have cleared it away.
        self.path = folder / uuid.uuid4().hex
        weakref.finalize(self, _remove, self.path, os.getpid())

    def write(self, chunks: Iterable[bytes], room: float) -> None:
        """Unless another worker has. It writes nothing if the chunks hold more than `room` bytes."""
        from filelock import FileLock  # Slow to import.

        unfinished = self.path.with_suffix(".part")
        with FileLock(self.path.with_suffix(".lock")):
            if self.path.exists():
                return
            try:
                with unfinished.open("wb") as stream:
                    for chunk in chunks:
                        if stream.tell() + len(chunk) > room:
                            return
                        stream.write(chunk)
                unfinished.replace(self.path)
            finally:
                unfinished.unlink(missing_ok=True)

    def room(self) -> int:
        """The bytes that it may take. All copies together stay within the limit, and leave as much free as they use."""
        used = 0
        for entry in os.scandir(self.path.parent):
            with suppress(FileNotFoundError):  # Another worker has just finished it.
                used += entry.stat().st_size
        return min(limits.COPIED_BYTES.value, (shutil.disk_usage(self.path.parent).free + used) // 2) - used


@cache
def _own_folder() -> Path:
    """It is locked for as long as the process lives. So one that is not was left by a process that was killed."""
    from filelock import FileLock

    for mark in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_IN_USE}"):
        with suppress(OSError), FileLock(mark.with_suffix(".lock"), blocking=False):
            shutil.rmtree(mark.parent, ignore_errors=True)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
    lock = FileLock(folder / f"{_IN_USE}.lock", thread_local=False)
    lock.acquire()
    (folder / _IN_USE).touch()
    owner = os.getpid()

    @atexit.register
    def remove_folder() -> None:
        if os.getpid() == owner:
            lock.release()
            shutil.rmtree(folder, ignore_errors=True)

    return folder


def _remove(path: Path, owner: int) -> None:
    """A forked worker has the same objects, and must leave their files alone."""
    if os.getpid() == owner:
        with suppress(OSError):
            path.unlink()
