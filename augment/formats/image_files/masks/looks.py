"""Whether an image file looks like a mask."""

from enum import IntEnum

import numpy as np

from augment.core import codecs
from augment.core.arrays import Array
from augment.core.errors import AugscopeError
from augment.formats.image_files.masks.values import colours_of, decode_map
from augment.storage.files import File

_FEW_VALUES = 64
_FLAT, _VERY_FLAT = 0.5, 0.8
"""Shares of the pixels that equal their right neighbour. A photo, even a compressed one, stays below the first."""
_ROWS_SEEN = 128


class Looks(IntEnum):
    PHOTO = 0
    ONE_BAND = 1
    """Such as a depth map, or a grey photo."""
    MAY_BE_MASK = 2
    """Enough, if its name says so too."""
    MASK = 3


def looks_of(file: File) -> Looks | None:
    """None for a file that does not decode."""
    try:
        data = file.read()
        values = decode_map(data)
    except (AugscopeError, FileNotFoundError, PermissionError):
        return None
    if values.ndim == 3 and (values.shape[2] != 3 or values.dtype != np.uint8):
        return Looks.PHOTO
    rows = values[:: max(1, len(values) // _ROWS_SEEN)]
    rows = colours_of(rows) if rows.ndim == 3 else rows
    few, flatness = len(np.unique(rows)) <= _FEW_VALUES, _flatness(rows)
    if codecs.image_format(data) == "jpeg":
        return Looks.MAY_BE_MASK if flatness > _FLAT else Looks.ONE_BAND if values.ndim == 2 else Looks.PHOTO
    is_on_white = np.mean(rows == (0xFFFFFF if values.ndim == 3 else 255)) > 0.5  # As a sketch or a scan is.
    if few and flatness > _VERY_FLAT and not is_on_white:
        return Looks.MASK
    # A photo on a plain ground is flat too, and has more colours than the blurred edges of a mask make.
    if few or (flatness > _FLAT and (values.ndim == 2 or flatness > _VERY_FLAT)):
        return Looks.MAY_BE_MASK
    return Looks.ONE_BAND if values.ndim == 2 else Looks.PHOTO


def _flatness(rows: Array) -> float:
    return float(np.mean(rows[:, 1:] == rows[:, :-1])) if rows.shape[1] > 1 else 0
