"""The members of one record, decoded by their extensions as the WebDataset library does."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from augment.core.errors import RecordError
from augment.core.text import decode_text, load_json
from augment.formats.containers.cells import array_cell, nested_cells, picture_cell
from augment.formats.numpy_arrays.header import LONGEST_HEADER, read_header
from augment.formats.tfrecord.rows import Cells
from augment.storage.files import IMAGE_SUFFIXES

PICKLES = ("pyd", "pickle", "pkl", "pth", "pt")
CLASS_EXTENSIONS = ("cls", "cls2", "class")
_WHOLE_NUMBERS = (*CLASS_EXTENSIONS, "count", "index", "inx", "id")
_PHOTOS = ("jpg", "jpeg", "webp")


def split_name(name: str) -> tuple[str, str] | None:
    """A member's key and its extension, which begins at the first dot of its base name."""
    match = re.fullmatch(r"((?:.*/)?[^./]+)\.([^/]+)", name.removeprefix("./"), re.DOTALL)
    return (match[1], match[2].lower()) if match else None


def last_word(extension: str) -> str:
    return extension.rpartition(".")[2]


def is_picture(extension: str) -> bool:
    return f".{last_word(extension)}" in IMAGE_SUFFIXES


def holds_pixels(extension: str) -> bool:
    return is_picture(extension) or last_word(extension) == "npy"


def cells_of(key: str, members: Mapping[str, bytes], encoding: str | None) -> Cells:
    """`members` are by extension. The picture is "image" whatever its format, and "seg.png" is "seg"."""
    bare = [extension for extension in members if is_picture(extension) and "." not in extension]
    main = next((extension for extension in bare if extension in _PHOTOS), next(iter(bare), None))
    cells: Cells = {"file_name": f"{key}.{main}" if main else key}
    # JSON comes last, so that its keys give way to the members'.
    for extension in sorted(members, key=lambda extension: (last_word(extension) == "json", extension != main)):
        name = "image" if extension == main else extension.rpartition(".")[0] or extension
        try:
            for inner, value in _decoded(name, last_word(extension), members[extension], encoding):
                cells[f"{extension}/{inner}" if inner in cells else inner] = value
        except (ValueError, RecursionError) as error:
            raise RecordError(f"{key}.{extension} cannot be read ({error}).", "bad_annotation") from None
    return cells


def _decoded(name: str, kind: str, data: bytes, encoding: str | None) -> Iterator[tuple[str, Any]]:
    if is_picture(kind):
        yield name, picture_cell(data)
    elif kind == "json":
        document = load_json(decode_text(data, "it", encoding))
        yield from nested_cells("" if name == "json" and isinstance(document, dict) else name, document)
    elif kind == "npy":
        yield name, array_cell(_array(data))
    elif kind in _WHOLE_NUMBERS:
        words = decode_text(data, "it", encoding).split()
        if words and all(re.fullmatch(r"-?[0-9]{1,18}", word) for word in words):
            yield name, np.array(list(map(int, words)))
        elif words:
            yield name, " ".join(words)
    elif kind in ("txt", "text"):
        yield name, decode_text(data, "it", encoding)
    elif kind not in PICKLES:
        yield name, data


def _array(data: bytes) -> np.ndarray[Any, Any]:
    header = read_header(data[:LONGEST_HEADER], "it")
    if not math.prod(header.shape):
        return np.empty(0, np.float32)
    if why := header.why_unusable():
        raise ValueError(f"it {why}")
    if math.prod(header.shape) * header.dtype.itemsize != len(data) - header.size:
        raise ValueError("its values do not fill its shape")
    return np.frombuffer(data, header.dtype, offset=header.size).reshape(
        header.shape, order="F" if header.by_columns else "C"
    )
