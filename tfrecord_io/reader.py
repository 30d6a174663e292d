"""Reading a TFRecord file from start to end, or at any record."""

import os
import threading
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from io import FileIO
from itertools import islice
from typing import IO, Any

from tfrecord_io.compression import Compression, Inflated, detect_compression
from tfrecord_io.errors import Damage, DamagedRecordError, TFRecordError
from tfrecord_io.framing import HEADER, ReadAt, frame_offsets, next_header, read_frame, read_frames
from tfrecord_io.shards import find_shards

_INDEX_STEP = 2048  # Records indexed per turn of the lock, so that a count never holds up a reader.
_UNPACKED_CHUNK_BYTES = 1 << 18


class RecordFile:
    """One file's records, with both checksums verified. Safe to share between threads.

    The offset index grows only as far as it is needed. A damaged record keeps its number.
    `opener` supplies a seekable stream, for files that are not on a local disk.
    """

    def __init__(self, path: str | os.PathLike[str], opener: Callable[[], IO[bytes]] | None = None) -> None:
        self.name = os.fspath(path)
        self._open: Callable[[], IO[bytes]] = opener or partial(FileIO, self.name)
        self._offsets = array("q")
        self._lock = threading.Lock()
        self._identity = os.urandom(8)
        self._fully_indexed = False
        self._stream_damage: Damage | None = None

    @property
    def stream_damage(self) -> Damage | None:
        """The `kind` and `reason` of what is wrong with a gzip or zlib stream, once it has been read to its end."""
        return self._stream_damage

    @cached_property
    def compression(self) -> Compression:
        """One of none, gzip and zlib, known by content."""
        with self._open() as stream:
            return detect_compression(stream.read(HEADER.size))

    def is_tfrecord(self, search: int = 1 << 24) -> bool:
        """Whether it is empty, or has a whole header within about `search` bytes."""
        with self._reading() as read:
            found = next_header(read, 0, search) is not None or not read(0, 1)
        return found and (self.stream_damage is None or self.has(0))

    def has(self, position: int) -> bool:
        """Whether a record of this number exists, indexing no further than it."""
        while position >= len(self._offsets) and not self._fully_indexed:
            self._index(position + 1)
        return 0 <= position < len(self._offsets)

    def __len__(self) -> int:
        self.has(2**62)
        return len(self._offsets)

    def __getitem__(self, position: int) -> bytes:
        if position < 0:
            position += len(self)
        if not self.has(position):
            raise IndexError(f"{self.name} has {len(self)} records, so there is no record {position}.")
        with self._reading() as read:
            record = read_frame(read, self._offsets[position])
        if isinstance(record, Damage):
            raise DamagedRecordError(self.name, position, *record)
        return record

    def __iter__(self) -> Iterator[bytes]:
        count = 0
        for record in self.scan():
            if isinstance(record, DamagedRecordError):
                raise record
            count += 1
            yield record
        if self.stream_damage:
            raise DamagedRecordError(self.name, count, *self.stream_damage)

    def scan(self, start: int = 0) -> Iterator[bytes | DamagedRecordError]:
        """Streams the records from `start` on. A damaged record is yielded, not raised, and reading goes on.

        Damage to a gzip or zlib stream belongs to no record, so look at `stream_damage` afterwards.
        """
        if start and not self.has(start):
            return
        with self._reading() as read:
            for position, record in enumerate(read_frames(read, start and self._offsets[start]), start):
                yield (DamagedRecordError(self.name, position, *record) if isinstance(record, Damage) else record)

    def _index(self, count: int) -> None:
        with self._lock, self._reading() as read:
            # The walk resumes at the last known record, whose header says where the next one is.
            known = self._offsets[-1:]
            wanted = min(count - len(self._offsets), _INDEX_STEP)
            if wanted > 0 and not self._fully_indexed:
                found = list(islice(frame_offsets(read, *known), len(known), len(known) + wanted))
                self._offsets.extend(found)
                self._fully_indexed = len(found) < wanted

    @contextmanager
    def _reading(self) -> Iterator[ReadAt]:
        # No handle is kept: a set may have thousands of shards, and forked workers would share it.
        with self._open() as stream:
            inflated = None if self.compression == "none" else Inflated(stream, self.compression, self._identity)
            try:
                yield inflated.read_at if inflated else partial(_read_at, stream)
            except TFRecordError as error:
                raise TFRecordError(f"{self.name}: {error}") from None
            except GeneratorExit:  # A scan that is left early may be taken up again further on.
                if inflated:
                    inflated.park()
                raise
        if inflated:
            inflated.park()
            self._stream_damage = self._stream_damage or inflated.damage

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _lock=threading.Lock())


def unpacked_chunks(file: RecordFile) -> Iterator[bytes]:
    """What a compressed file holds, as far as that can be read."""
    with file._reading() as read:
        offset = 0
        while chunk := read(offset, _UNPACKED_CHUNK_BYTES):
            offset += len(chunk)
            yield chunk


def read_from_copy(file: RecordFile, path: os.PathLike[str]) -> RecordFile:
    """The same records, from a file of its `unpacked_chunks`. What is indexed need not be indexed again."""
    twin = RecordFile(file.name, partial(FileIO, path))
    with file._lock:
        twin._offsets, twin._fully_indexed = file._offsets[:], file._fully_indexed
    twin.compression = "none"  # Whatever the first bytes of a damaged one look like.
    return twin


def _read_at(stream: IO[bytes], offset: int, size: int) -> bytes:
    stream.seek(offset)
    return stream.read(size)


def read_records(pattern: str | os.PathLike[str]) -> Iterator[bytes]:
    """Streams every record of a file, a glob or `name@N`. Raises at the first damaged one."""
    for path in find_shards(pattern):
        yield from RecordFile(path)
