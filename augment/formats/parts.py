"""A dataset is made of parts: TFRecord files, or lists of loose files dressed as records."""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from augment.core.errors import AugscopeError, RecordError, explain
from augment.core.findings import Finding
from augment.core.remedies import RunCommand
from augment.formats.tfrecord.schema import Schema
from augment.storage.files import File
from tfrecord_io import DamagedRecordError, Example, RecordFile, TFRecordError
from tfrecord_io.compression import Inflated


class Shard:
    def __init__(self, file: File, split: str | None = None) -> None:
        self.file, self.name, self.split = file, file.name, split
        self.records = RecordFile(file.shown, file.open)

    @property
    def files(self) -> list[File]:
        return [self.file]

    def __len__(self) -> int:
        return len(self.records)

    def has(self, position: int) -> bool:
        return self.records.has(position)

    def place(self, position: int) -> tuple[str, int]:
        return self.file.shown, position

    def read(self, position: int) -> Example:
        try:
            record: bytes | DamagedRecordError = self.records[position]
        except DamagedRecordError as error:
            record = error
        return self._parse(record, position)

    def scan(self, start: int = 0) -> Iterator["Loader"]:
        for position, record in enumerate(self.records.scan(start), start):
            yield partial(self._parse, record, position)

    def unpack(self) -> None:
        """Reads from a plain copy from now on, since jumping about in a compressed file is slow."""
        if self.records.compression == "none":
            return
        target = Path(tempfile.mkdtemp(prefix="augscope-"), "records")
        weakref.finalize(self, shutil.rmtree, target.parent, ignore_errors=True)
        with self.file.open() as packed, target.open("wb") as plain:
            inflated = Inflated(packed, self.records.compression, object())
            while chunk := inflated.read_at(plain.tell(), 1 << 20):
                plain.write(chunk)
        self.records = RecordFile(self.file.shown, partial(FileIO, target))

    def _parse(self, record: bytes | DamagedRecordError, position: int) -> Example:
        if isinstance(record, DamagedRecordError):
            remedy = RunCommand("To copy the records that are whole", "repair")
            raise RecordError(f"{record.reason}.", record.kind, *self.place(position), remedies=(remedy,))
        try:
            return Example.parse(record)
        except TFRecordError:
            reason = f"it holds {len(record):,} bytes that are not a tf.train.Example or SequenceExample."
            raise RecordError(reason, "not_example", *self.place(position)) from None


Loader = Callable[[], Example]
"""Gives one record or raises RecordError. Calling it is the costly half of a read, fit for a worker thread."""


class LooseRecord(NamedTuple):
    file: File
    load: Loader


class LooseRecords:
    """The pictures of one split, or the rows of one table."""

    def __init__(self, name: str, entries: Sequence[LooseRecord], split: str | None = None) -> None:
        self.name, self.entries, self.split = name, entries, split

    @property
    def files(self) -> list[File]:
        return list(dict.fromkeys(entry.file for entry in self.entries))

    def __len__(self) -> int:
        return len(self.entries)

    def has(self, position: int) -> bool:
        return 0 <= position < len(self)

    def place(self, position: int) -> tuple[str, int]:
        return self.entries[position].file.shown, position

    def read(self, position: int) -> Example:
        try:
            return self.entries[position].load()
        except RecordError as error:
            raise error.at(*self.place(position)) from None
        except AugscopeError as error:  # Over a limit.
            raise RecordError(str(error), "undecodable", *self.place(position)) from None
        except OSError as error:
            reason = f"{error.strerror}." if error.strerror else explain(error).text
            raise RecordError(reason, "undecodable", *self.place(position)) from None

    def scan(self, start: int = 0) -> Iterator[Loader]:
        for position in range(start, len(self)):
            yield partial(self.read, position)


Part = Shard | LooseRecords


@dataclass
class Contents:
    """What a reader found."""

    format: str
    parts: list[Part]
    schema: Schema | None = None
    """None leaves it to detection."""
    classes: dict[int, str] = field(default_factory=dict)
    box_classes: dict[int, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    side_files: list[File] = field(default_factory=list)
    """The annotations and label maps that were read."""
