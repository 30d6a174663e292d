"""Telling gzip and zlib from plain records, and reading them at any offset."""

import bisect
import math
import zlib
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import IO, Any, Literal

from tfrecord_io.errors import Damage
from tfrecord_io.framing import stated_length
from tfrecord_io.limits import UNPACK_RATIO, check_unpacking

Compression = Literal["none", "gzip", "zlib"]
WINDOW_BITS = {"gzip": 31, "zlib": 15}
_INPUT_BYTES = 1 << 14
_OUTPUT_BYTES = 1 << 18
_MAX_BOOKMARKS = 128


def detect_compression(head: bytes) -> Compression:
    # A plain record's length can begin with either magic number, so its checksum goes first.
    if stated_length(head) is not None:
        return "none"
    if head.startswith(b"\x1f\x8b\x08"):
        return "gzip"
    if len(head) >= 8 and head[0] & 0x8F == 8 and int.from_bytes(head[:2]) % 31 == 0 and any(head[4:8]):
        return "zlib"
    return "none"


@dataclass
class _Cursor:
    """A point in the stream: `chunk` holds the bytes from `start`, and the inflater goes on after it."""

    inflater: Any
    start: int = 0
    chunk: bytes = b""
    file_offset: int = 0

    @property
    def end(self) -> int:
        return self.start + len(self.chunk)

    def copy(self) -> "_Cursor":
        return replace(self, inflater=self.inflater.copy())


@dataclass
class _Bookmarks:
    cursors: list[_Cursor] = field(default_factory=list)
    spacing: int = 1 << 20
    last_used: _Cursor | None = None
    scouted_to: float = 0

    def offer(self, cursor: _Cursor) -> None:
        if cursor.start >= (self.cursors[-1].start if self.cursors else 0) + self.spacing:
            self.cursors.append(replace(cursor.copy(), start=cursor.end, chunk=b""))
            if len(self.cursors) > _MAX_BOOKMARKS:
                self.cursors, self.spacing = self.cursors[1::2], self.spacing * 2


@lru_cache(maxsize=8)
def _bookmarks_of(_file: object) -> _Bookmarks:
    """A bookmark takes 40 kB, so only the files used last keep theirs."""
    return _Bookmarks()


class Inflated:
    """Reads a compressed stream at any offset, going on from the nearest point already reached."""

    def __init__(self, stream: IO[bytes], compression: Compression, identity: object) -> None:
        self._stream, self._compression = stream, compression
        self._bookmarks = _bookmarks_of(identity)
        self._cursor = self._beginning()
        self.damage: Damage | None = None

    def read_at(self, offset: int, size: int) -> bytes:
        if not 0 <= offset - self._cursor.start <= len(self._cursor.chunk):
            self._jump_towards(offset)
        cursor, pieces = self._cursor, []
        while True:
            piece = cursor.chunk[offset - cursor.start : offset - cursor.start + size]
            if piece:
                pieces.append(piece)
                offset, size = offset + len(piece), size - len(piece)
            if size == 0 or not self._advance():
                return b"".join(pieces)

    def park(self) -> None:
        """Leaves the current point for the next reader of this file."""
        self._bookmarks.last_used = self._cursor

    def _beginning(self) -> _Cursor:
        return _Cursor(zlib.decompressobj(WINDOW_BITS[self._compression]))

    def _jump_towards(self, offset: int) -> None:
        marks = self._bookmarks.cursors
        before = bisect.bisect_right(marks, offset, key=lambda cursor: cursor.start)
        known = [self._cursor, self._bookmarks.last_used, marks[before - 1] if before else self._beginning()]
        best = max((cursor for cursor in known if cursor and cursor.start <= offset), key=lambda c: c.start)
        self._cursor = best if best is self._cursor else best.copy()

    def _advance(self) -> bool:
        cursor = self._cursor
        while True:
            self._stream.seek(cursor.file_offset)
            packed = self._stream.read(_INPUT_BYTES)
            if cursor.inflater.eof:
                if not packed:
                    return False
                cursor.inflater = self._beginning().inflater  # Streams may be concatenated.
            before = cursor.inflater.copy()
            try:
                chunk = cursor.inflater.decompress(packed, _OUTPUT_BYTES)
            except zlib.error as error:
                cursor.inflater = before
                packed = packed[: _bytes_before_error(before, packed)]
                self.damage = Damage("checksum", f"the {self._compression} stream is damaged ({error})")
                chunk = before.decompress(packed, _OUTPUT_BYTES)
            inflater = cursor.inflater
            cursor.file_offset += len(packed) - len(inflater.unused_data or inflater.unconsumed_tail)
            if chunk:
                cursor.start, cursor.chunk = cursor.end, chunk
                self._check_size()
                self._bookmarks.offer(cursor)
                return True
            if not packed and not inflater.eof:
                self.damage = self.damage or Damage("truncated", f"the {self._compression} stream is cut short")
                return False

    def _check_size(self) -> None:
        check_unpacking(self._cursor.end, self._cursor.file_offset, f"its {self._compression} stream")
        if self._is_dense() and self._cursor.end > self._bookmarks.scouted_to:
            # Inflating alone reaches the limit in a moment, where reading millions of tiny records would not.
            scout = Inflated(self._stream, self._compression, object())
            scout._cursor, scout._bookmarks.scouted_to = self._cursor.copy(), math.inf
            while scout._advance() and scout._is_dense():
                pass
            self._bookmarks.scouted_to = scout._cursor.end

    def _is_dense(self) -> bool:
        return self._cursor.end > self._cursor.file_offset * UNPACK_RATIO.value


def _bytes_before_error(inflater: Any, packed: bytes) -> int:
    """zlib discards the output of a call that fails, and that output may hold whole records."""

    def fails(size: int) -> bool:
        try:
            inflater.copy().decompress(packed[: size + 1], _OUTPUT_BYTES)
        except zlib.error:
            return True
        return False

    return bisect.bisect_left(range(len(packed)), True, key=fails)
