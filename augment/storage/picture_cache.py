"""Decoded pictures in memory that a process shares with its workers."""

import mmap
import pickle
import struct
import warnings
from functools import cached_property
from multiprocessing.context import get_spawning_popen
from typing import TYPE_CHECKING, Any

import numpy as np

from augment.core import limits
from augment.core.arrays import Array
from augment.core.wording import counted
from augment.storage.scratch import ScratchFile

if TYPE_CHECKING:
    from filelock import BaseFileLock

_PLACE = struct.Struct("qqq")
"""Where an entry's pixels begin, where its description begins, and where that ends. The last is 0 if there is none."""
_ALIGNMENT = 64


class PictureCache:
    """It fills up and then stays as it is: when every epoch reads all pictures, replacing some would gain nothing.

    It is one temporary file, which each process maps, so the system keeps it in memory once.
    The file has a table with a place for each picture and one more, for its own end, and then the entries.
    """

    def __init__(self, count: int) -> None:
        self._count, self._file = count, ScratchFile(".pictures")
        table = (count + 1) * _PLACE.size
        limit, room = limits.CACHED_BYTES.value, self._file.free_bytes() // 2
        self._capacity = table + min(limit, room)
        self._remedy = (
            f"To keep more, raise {limits.CACHED_BYTES.variable} from {limit:,}."
            if limit < room
            else "To keep more, set TMPDIR to a larger disk."
        )
        with self._file.path.open("wb") as stream:
            stream.write(bytes(count * _PLACE.size) + _PLACE.pack(table, 0, 0))

    def get(self, number: int) -> tuple[Array, Any] | None:
        """The pixels, which are read-only, and a copy of their note."""
        try:
            start, middle, end = _PLACE.unpack_from(self._memory, number * _PLACE.size)
            if end > len(memory := self._memory):  # The file has grown since it was mapped.
                memory = self._memory = self._mapped()
        except OSError:  # It has been cleared away, which `put` tells.
            return None
        if not end:
            return None
        shape, dtype, note = pickle.loads(memory[middle:end])
        return np.ndarray(shape, dtype, memory, start), note

    def put(self, number: int, pixels: Array, note: Any) -> None:
        """A picture that cannot be kept gives a warning, and no error."""
        try:
            self._append(number, pixels, note)
        except OSError as error:
            warnings.warn(
                f"The cache's file is lost, so pictures are decoded each time ({error.strerror}).", stacklevel=1
            )
        except (pickle.PicklingError, AttributeError, TypeError):
            warnings.warn("The cache leaves out items that hold something which cannot be pickled.", stacklevel=1)

    def _append(self, number: int, pixels: Array, note: Any) -> None:
        own_place = self._count * _PLACE.size
        if _PLACE.unpack_from(self._memory, own_place)[1]:  # It is full.
            return
        description = pickle.dumps((pixels.shape, pixels.dtype.str, note))
        with self._lock(), self._file.path.open("r+b", buffering=0) as stream:

            def write(at: int, data: Any) -> None:
                stream.seek(at)
                if stream.write(data) < len(data):
                    raise OSError("The disk is full.")

            used, is_full, kept = _PLACE.unpack_from(self._memory, own_place)
            if is_full or _PLACE.unpack_from(self._memory, number * _PLACE.size)[2]:
                return
            start = -(-used // _ALIGNMENT) * _ALIGNMENT
            middle, end = start + pixels.nbytes, start + pixels.nbytes + len(description)
            try:
                if end > self._capacity:
                    raise OSError(self._remedy)
                write(start, np.ascontiguousarray(pixels).reshape(-1).view(np.uint8))
                write(middle, description)
            except OSError as error:
                write(own_place, _PLACE.pack(used, 1, kept))
                message = f"The cache is full with {counted(kept, 'picture')}, and the others are decoded each time."
                warnings.warn(f"{message} {error}", stacklevel=1)
                return
            write(own_place, _PLACE.pack(end, 0, kept + 1))
            # Readers take no lock, and go by the end, so it is written last.
            write(number * _PLACE.size, _PLACE.pack(start, middle, 0))
            write(number * _PLACE.size, _PLACE.pack(start, middle, end))

    def _lock(self) -> "BaseFileLock":
        from filelock import FileLock  # Slow to import.

        return FileLock(self._file.path.with_suffix(".lock"), poll_interval=0.001)

    @cached_property
    def _memory(self) -> mmap.mmap:
        return self._mapped()

    def _mapped(self) -> mmap.mmap:
        with self._file.path.open("rb") as stream:
            return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)

    def __reduce__(self) -> tuple[Any, ...]:
        if not get_spawning_popen():  # A stored copy may outlive the file.
            return PictureCache, (self._count,)
        return object.__new__, (PictureCache,), {name: value for name, value in vars(self).items() if name != "_memory"}
