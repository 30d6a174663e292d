"""The header of an .npy file. NumPy's own parser reads it, and nothing is ever unpickled."""

import io
import math
import tokenize
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.lib import format as npy

from augment.core.errors import AugscopeError

SIGNATURE = npy.MAGIC_PREFIX
LONGEST_HEADER = 10_100
"""NumPy itself refuses a longer one."""
_MOST_AXES = 8


class Header(NamedTuple):
    shape: tuple[int, ...]
    by_columns: bool
    dtype: np.dtype[Any]
    size: int
    """In bytes. The values follow."""

    def why_unusable(self) -> str | None:
        if self.dtype.hasobject:
            return "holds pickled objects, which could run any code"
        if self.dtype.kind not in "buifUS" or len(self.shape) > _MOST_AXES:
            return "holds neither plain numbers nor text"
        return None if math.prod(self.shape) * self.dtype.itemsize else "is empty"


def read_header(head: bytes, name: str) -> Header:
    stream = io.BytesIO(head)
    try:
        with warnings.catch_warnings(action="ignore"):  # It warns of headers that Python 2 wrote.
            read = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
            header = Header(*read(stream), stream.tell())
        if min(header.shape, default=0) < 0:
            raise ValueError("a side is negative")
    except (ValueError, TypeError, LookupError, SyntaxError, OverflowError, RecursionError, tokenize.TokenError):
        raise AugscopeError(f"{name} is no NumPy array, or its header is damaged. Fetch it again.") from None
    return header
