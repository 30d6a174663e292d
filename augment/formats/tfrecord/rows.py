"""Rows of named values that another format has read. Their roles are detected as those of features are."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from augment.core.errors import AugscopeError, RecordError, record_errors
from augment.formats.tfrecord.contents import Detected, detect_schema
from augment.formats.tfrecord.parts import ExamplePart
from augment.formats.tfrecord.record import ExampleRecord as ExampleRecord
from augment.formats.tfrecord.schema import LABEL_VECTOR_KEY as LABEL_VECTOR_KEY
from augment.storage.files import File
from augment.storage.source import Source
from tfrecord_io import Example

Cells = dict[str, Any]
"""By name: numbers, text or bytes, alone or in a flat list."""


class Rows(ExamplePart):
    usual_types: Mapping[str, np.dtype[Any]] = {}
    """Of the cells that every record is to have, if only as an empty list."""

    def __init__(self, file: File, split: str | None) -> None:
        self.name, self.split, self.origin = file.name, split, file

    @abstractmethod
    def cells(self, position: int) -> Cells: ...

    def files(self) -> list[File]:
        return [self.origin]

    def place(self, position: int) -> tuple[str, int]:
        return self.origin.shown, position

    def read(self, position: int) -> ExampleRecord:
        with record_errors(*self.place(position)):
            return self.as_record(self.cells(position))

    def as_record(self, cells: Cells) -> ExampleRecord:
        example = Example()
        for key, values in cells.items():
            try:
                example[key] = values
            except (TypeError, ValueError, OverflowError):
                raise RecordError(f'"{key}" holds what is neither 64-bit numbers nor text.', "bad_annotation") from None
        for key, dtype in self.usual_types.items():
            if key not in example:
                example[key] = np.empty(0, dtype)
            elif dtype.kind == "f" and example.kind(key) == "int64":  # JSON writes 1.0 as 1.
                example[key] = example[key].astype(dtype)
        return ExampleRecord(example, self.schema)


def detect_rows(parts: Sequence[Rows], source: Source, known_roles: Mapping[str, str]) -> Detected:
    """`known_roles` are those that the format itself states. The user's outrank them.

    A null or a missing member becomes an empty list from now on, since TensorFlow parses all of an export alike.
    """
    taken = set(source.map.values())
    roles = {role: key for role, key in known_roles.items() if key not in taken} | source.map
    try:
        detected = detect_schema(parts, replace(source, map=roles, split=None))
    except AugscopeError:  # No record bears the format out. If the fault is the user's, it is raised again.
        detected = detect_schema(parts, replace(source, split=None))
    types: dict[str, np.dtype[Any]] = {}
    for example in detected.examples:
        for key, values in example.items():
            if key != LABEL_VECTOR_KEY and (key not in types or values.dtype.kind == "f"):
                types[key] = values.dtype
    for part in parts:
        part.usual_types = types
    return detected
