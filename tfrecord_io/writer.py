"""Writing a TFRecord file."""

import os
import zlib
from pathlib import Path
from typing import IO, Self

from tfrecord_io.compression import WINDOW_BITS, Compression
from tfrecord_io.framing import frame


class RecordWriter:
    """Writes records to a path, or to a binary stream, which it leaves open.

    The same records always give the same bytes: gzip output carries no name and no time stamp.
    """

    def __init__(self, target: str | os.PathLike[str] | IO[bytes], compression: Compression = "none") -> None:
        if compression != "none" and compression not in WINDOW_BITS:
            raise ValueError(f'Compression is "none", "gzip" or "zlib", not {compression!r}.')
        self._deflater = None if compression == "none" else zlib.compressobj(wbits=WINDOW_BITS[compression])
        self._stream = Path(target).open("wb") if isinstance(target, str | os.PathLike) else target  # noqa: SIM115
        self._owns_stream = self._stream is not target

    def write(self, record: bytes) -> None:
        """Appends one record, such as `Example.serialize()` gives."""
        framed = frame(record)
        self._stream.write(self._deflater.compress(framed) if self._deflater else framed)

    def close(self) -> None:
        """Ends the file. Leaving a `with` block does this."""
        deflater, self._deflater = self._deflater, None
        try:
            if deflater:
                self._stream.write(deflater.flush())
        finally:
            if self._owns_stream:
                self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
