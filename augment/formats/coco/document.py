"""Parsing a COCO file without a Python object for each of its numbers."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
import numpy as np

from augment.core.arrays import Array
from augment.core.text import load_json
from augment.formats.coco.columns import Columns, decoded, usual_columns
from augment.formats.documents import parse_json, read_utf8
from augment.storage.files import File

_IMAGES = r'"images"\s*:\s*\['
_TOP_LEVEL = msgspec.json.Decoder(dict[str, list[msgspec.Raw] | dict[str, Any] | str | int | float | bool | None])


class Document(NamedTuple):
    entries: dict[str, Any]
    """As `load_json` gives them, but that an annotation which is in `columns` is still `msgspec.Raw` text."""
    columns: list[Columns]

    def columns_at(self, places: Array) -> list[Columns]:
        """Columns for the usual annotations at `places`. The others are parsed, to be read one by one."""
        columns = list(usual_columns(self.entries["annotations"], places))
        usual = np.concatenate([places[:0], *(found.batch.places for found in columns)])
        self.parse(places[np.isin(places, usual, invert=True)])
        return columns

    def parse(self, places: Array) -> None:
        """These annotations are then read one by one."""
        annotations = self.entries["annotations"]
        for place in places.tolist():
            annotations[place] = load_json(bytes(annotations[place]).decode())

    def forget_annotations(self) -> None:
        """Their text keeps the whole file in memory."""
        self.entries.pop("annotations", None)
        self.columns.clear()


def parse_document(file: File) -> Document | None:
    """None for a file of another kind."""
    # Python's own parser takes NaN, which Python programs write, and its errors name the line.
    with suppress(msgspec.DecodeError, ValueError, RecursionError):
        return _parse_strictly(read_utf8(file))
    text = file.text()
    entries = parse_json(text, file) if re.search(_IMAGES, text) else None
    return Document(entries, []) if isinstance(entries, dict) and _is_coco(entries) else None


def _is_coco(entries: dict[str, Any]) -> bool:
    return "images" in entries and ("annotations" in entries or "categories" in entries)


def _parse_strictly(text: bytes) -> Document | None:
    if b'"images"' not in text:
        return None
    entries: dict[str, Any] = _TOP_LEVEL.decode(text)
    if not _is_coco(entries) or not re.search(_IMAGES.encode(), text):
        return None
    entries |= {key: decoded(found) for key, found in entries.items() if key != "annotations" and type(found) is list}
    document = Document(entries, [])
    if isinstance(annotations := entries.get("annotations"), list):
        document.columns.extend(document.columns_at(np.arange(len(annotations))))
    return document
