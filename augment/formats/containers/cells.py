"""From pictures, arrays and nested values to the flat cells of a row."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from augment.core import codecs
from augment.core.arrays import Array
from augment.core.errors import RecordError
from augment.formats.containers.array_labels import as_texts
from tfrecord_io.tensor import serialize_tensor

_PICTURE_KEY = re.compile(r"(.*_)?(images?|img|pixels?|pixel_values|masks?|depth)", re.IGNORECASE)
_OUTLINE_KEY = re.compile(r"(.*/)?segmentations?", re.IGNORECASE)
_WIDER_TYPES: dict[str, Any] = {"bool": np.uint8, "uint32": np.int64, "uint64": np.int64, "float128": np.float64}


def picture_cell(data: bytes) -> bytes:
    """A picture that has a rotation tag, or that TensorFlow cannot read, becomes an upright PNG or a tensor."""
    with suppress(RecordError):  # It stays as it is, and decoding it tells what is wrong.
        header = codecs.read_header(data)
        if header.orientation > 1 or header.format not in codecs.TENSORFLOW_FORMATS:
            if header.mode in ("P", "1"):
                return codecs.as_indexed_png(data)
            pixels = codecs.decode(data, upright=True)
            return codecs.encode_png(pixels, effort=1) if codecs.fits_png(pixels) else bytes(array_cell(pixels))
    return data


def array_cell(array: Array) -> Any:
    """An array as a cell. One with several axes becomes a serialised tensor, which keeps its shape."""
    if array.dtype.kind in "US":
        return as_texts(array.ravel())
    array = array.astype(_WIDER_TYPES.get(array.dtype.name, array.dtype.newbyteorder("=")), copy=False)
    return serialize_tensor(array) if array.ndim > 1 else array


def nested_cells(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Names are joined by slashes, and a list of objects gives one list for each of their keys. Nulls give nothing."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from nested_cells(f"{key}/{name}" if key else name, inner)
    elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        names = dict.fromkeys(name for item in value for name in item)
        yield from nested_cells(key, {name: [item.get(name) for item in value] for name in names})
    elif isinstance(value, list):
        if _OUTLINE_KEY.fullmatch(key) and value:  # By this name, an export tells that they do not move.
            yield f"{key}_polygons", list(map(_text, value))
        elif value:
            yield key, _list_cell(key, value)
    elif value is not None:
        yield key, value if _numbers(value) is not None else _text(value)


def _list_cell(key: str, items: list[Any]) -> Any:
    if (numbers := _numbers(items)) is not None:
        return array_cell(numbers) if _PICTURE_KEY.fullmatch(key) else numbers.ravel()
    if (numbers := _numbers([np.nan if item is None else item for item in items])) is not None:
        return numbers
    return list(map(_text, items))


def _numbers(value: Any) -> Array | None:
    """None unless it is numbers in rows of equal length."""
    first = value
    while isinstance(first, list) and first:
        first = first[0]
    with suppress(ValueError):
        if isinstance(first, int | float) and (array := np.asarray(value)).dtype.kind in "bif":
            return array
    return None


def _text(value: Any) -> bytes:
    if isinstance(value, bytes):
        return value
    text = json.dumps(value, default=str) if isinstance(value, list | dict) else "" if value is None else str(value)
    return text.encode(errors="replace")
