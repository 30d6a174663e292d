"""Reading the members of a zip, within the limits on unpacking."""

import io
import os
import re
import shutil
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from augment.core.errors import AugscopeError
from tfrecord_io.limits import check_unpacking

_SMALL_MEMBER = 1 << 22
_DAMAGE = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OverflowError)


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


class ZipArchive:
    def __init__(self, location: str, stream: IO[bytes]) -> None:
        self.process = os.getpid()
        self._name, self._lock = location, threading.Lock()
        self._unpacked: dict[str, Path] = {}
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        try:
            self._zip = zipfile.ZipFile(stream)
        except _DAMAGE as error:
            raise AugscopeError(f"{location} is a damaged zip file ({error}). Fetch it again.") from None
        self.members = self._zip.infolist()
        check_unpacking(sum(info.file_size for info in self.members), stream.seek(0, os.SEEK_END), location)
        for info in self.members:
            check_unpacking(info.file_size, info.compress_size, f"{location}/{info.filename}")
            # zipfile has no Deflate64, and unpacks bzip2 and LZMA with no bound on memory.
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise AugscopeError(f"{location} is not packed with Deflate. Unpack it, and open the folder.")

    def holds_arrays(self) -> bool:
        """NumPy's .npz is a zip of .npy files, and nothing else."""
        return bool(self.members) and all(re.fullmatch(r"[^/]*\.npy", info.filename) for info in self.members)

    def read(self, member: str, size: int) -> bytes:
        with self._reading(member) as stream:
            return stream.read(size)

    def open(self, member: str) -> IO[bytes]:
        if self._zip.getinfo(member).file_size <= _SMALL_MEMBER:
            # With no size given, zipfile would inflate far past the stated one before it cuts the result.
            return io.BytesIO(self.read(member, _SMALL_MEMBER + 1))
        with self._lock:  # Seeking in a zip starts over each time, so big members are unpacked once.
            if member not in self._unpacked:
                self._folder = self._folder or tempfile.TemporaryDirectory(
                    prefix="augscope-", ignore_cleanup_errors=True
                )
                path = Path(self._folder.name, str(len(self._unpacked)))
                with self._reading(member) as stream, path.open("wb") as target:
                    shutil.copyfileobj(stream, target)
                self._unpacked[member] = path
        return self._unpacked[member].open("rb", buffering=0)

    @contextmanager
    def _reading(self, member: str) -> Iterator[IO[bytes]]:
        try:
            with self._zip.open(member) as stream:
                yield stream
        except _DAMAGE as error:
            raise OSError(0, f"it cannot be unpacked ({error})", f"{self._name}/{member}") from None
