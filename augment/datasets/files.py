"""Files on a disk, in a zip or behind a URL, all read the same way."""

import hashlib
import io
import os
import shutil
import tempfile
import threading
import zipfile
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Any

from augment.core import limits
from augment.core.errors import AugscopeError
from augment.core.remote import filesystem, is_url, remote_errors
from augment.core.text import decode_text

IMAGE_SUFFIXES = {
    ".jpg",
    ".jpeg",
    ".jpe",
    ".jfif",
    ".png",
    ".gif",
    ".bmp",
    ".webp",
    ".tif",
    ".tiff",
    ".avif",
    ".ppm",
    ".pgm",
}
_REMOTE_BLOCK = 1 << 20
_SMALL_MEMBER = 1 << 22


@dataclass(frozen=True, slots=True)
class File:
    name: str
    """Its path inside the dataset, with forward slashes."""
    location: str
    """A local path or a URL: its own, or that of the zip which holds it."""
    member: str | None = None
    known_size: int | None = None
    version: str = ""
    """Of a remote file: its tag or time."""

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.name)[1].lower()  # noqa: PTH122 - several times faster, and lists are long

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)

    @property
    def shown(self) -> str:
        return f"{self.location}/{self.member}" if self.member else self.location

    @property
    def size(self) -> int:
        return Path(self.location).stat().st_size if self.known_size is None else self.known_size

    def open(self) -> IO[bytes]:
        """A seekable stream."""
        if self.member is not None:
            return _archive(self.location).open(self.member)
        if is_url(self.location):
            return _RemoteStream(self)  # type: ignore[return-value]
        return Path(self.location).open("rb", buffering=0)

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def head(self, size: int) -> bytes:
        if self.member is not None:
            return _archive(self.location).read(self.member, size)
        with self.open() as stream:
            return stream.read(size)

    def sha256(self) -> str:
        digest = hashlib.sha256()
        with self.open() as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
        return digest.hexdigest()

    def stamp(self) -> str:
        """Changes when the file does."""
        return (
            f"{self.name} {self.size} "
            f"{self.version if is_url(self.location) else Path(self.location).stat().st_mtime_ns}"
        )

    def text(self) -> str:
        return decode_text(self.read())


class _RemoteStream(io.RawIOBase):
    """Ranged reads. Blocks start small for a glance at a header, and grow while reading goes straight on."""

    def __init__(self, file: File) -> None:
        self._file, self._position = file, 0
        self._start, self._block, self._reach = 0, b"", 1 << 16

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        end = self._file.size if size is None or size < 0 else min(self._position + size, self._file.size)
        if end <= self._position:
            return b""
        if not (self._start <= self._position and end <= self._start + len(self._block)):
            system, path = filesystem(self._file.location)
            stop = min(max(end, self._position + self._reach), self._file.size)
            with remote_errors(self._file.location):
                self._start, self._block = (
                    self._position,
                    system.cat_file(path, start=self._position, end=stop),
                )
            self._reach = min(self._reach * 4, 8 * _REMOTE_BLOCK)
        data = self._block[self._position - self._start : end - self._start]
        self._position += len(data)
        return data


class _Archive:
    def __init__(self, file: File) -> None:
        self._name, self._lock = file.location, threading.Lock()
        self._unpacked: dict[str, Path] = {}
        self._folder: Any = None
        try:
            self.zip = zipfile.ZipFile(file.open())
        except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
            raise AugscopeError(f"{self._name} is a damaged zip file ({error}). Fetch it again.") from None
        limits.UNPACKED_BYTES.check(sum(info.file_size for info in self.zip.infolist()), self._name)

    def read(self, member: str, size: int = -1, into: IO[bytes] | None = None) -> bytes:
        try:
            with self.zip.open(member) as stream:
                if into:
                    shutil.copyfileobj(stream, into)
                return stream.read(size)
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            raise OSError(0, f"it cannot be unpacked ({error})", f"{self._name}/{member}") from None

    def open(self, member: str) -> IO[bytes]:
        if self.zip.getinfo(member).file_size <= _SMALL_MEMBER:
            return io.BytesIO(self.read(member))
        with self._lock:  # Seeking in a zip starts over each time, so big members are unpacked once.
            if member not in self._unpacked:
                self._folder = self._folder or tempfile.TemporaryDirectory(prefix="augscope-")
                path = Path(self._folder.name, str(len(self._unpacked)))
                with path.open("wb") as target:
                    self.read(member, into=target)
                self._unpacked[member] = path
        return self._unpacked[member].open("rb", buffering=0)


def _archive(location: str) -> _Archive:
    # A forked worker must not share its parent's file position.
    return _open_archive(location, os.getpid(), None if is_url(location) else Path(location).stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _open_archive(location: str, _process: int, _modified: int | None) -> _Archive:
    size = None
    if is_url(location):
        system, path = filesystem(location)
        size = system.size(path)
    return _Archive(File("", location, known_size=size))


def zip_members(archive: File) -> list[File]:
    """Members get harmless names: nothing is ever unpacked under a name that the archive chose."""
    files = []
    for info in _archive(archive.location).zip.infolist():
        parts = [part for part in info.filename.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        if parts and not info.is_dir() and not any(map(is_hidden, parts)):
            files.append(File("/".join(parts).replace(":", "_"), archive.location, info.filename, info.file_size))
    return files


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in (
        "__MACOSX",
        "__pycache__",
        "node_modules",
        "Thumbs.db",
        "desktop.ini",
    )
