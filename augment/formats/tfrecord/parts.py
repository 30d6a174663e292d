"""Parts whose records are Examples, and the usual one, a shard."""

import shutil
import tempfile
import weakref
from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from io import FileIO
from pathlib import Path

from augment.core.errors import RecordError
from augment.core.remedies import RunCommand
from augment.formats.parts import Part, ShardSet
from augment.formats.tfrecord.record import ExampleRecord
from augment.formats.tfrecord.schema import Schema
from augment.storage.files import File
from tfrecord_io import DamagedRecordError, Example, RecordFile, TFRecordError
from tfrecord_io.compression import Inflated
from tfrecord_io.errors import Damage
from tfrecord_io.shards import parse_shard


class ExamplePart(Part):
    schema = Schema()
    """Set once it has been detected, from the first records of several parts."""

    @abstractmethod
    def read(self, position: int) -> ExampleRecord: ...

    def scan(self, start: int = 0) -> Iterator[Callable[[], ExampleRecord]]:
        for position in range(start, len(self)):
            yield partial(self.read, position)


class Shard(ExamplePart):
    file: File

    def __init__(self, file: File) -> None:
        self.file, self.name = file, file.name
        self.records = RecordFile(file.shown, file.open)

    def __len__(self) -> int:
        return len(self.records)

    def files(self) -> list[File]:
        return [self.file]

    def has(self, position: int) -> bool:
        return self.records.has(position)

    def place(self, position: int) -> tuple[str, int]:
        return self.file.shown, position

    def read(self, position: int) -> ExampleRecord:
        try:
            stored: bytes | DamagedRecordError = self.records[position]
        except DamagedRecordError as error:
            stored = error
        return self.parse(stored, position)

    def scan(self, start: int = 0) -> Iterator[Callable[[], ExampleRecord]]:
        for position, stored in enumerate(self.records.scan(start), start):
            yield partial(self.parse, stored, position)

    def parse(self, stored: bytes | DamagedRecordError, position: int) -> ExampleRecord:
        if isinstance(stored, DamagedRecordError):
            remedy = RunCommand("To copy the records that are whole", "repair")
            raise RecordError(f"{stored.reason}.", stored.kind, *self.place(position), remedies=(remedy,))
        try:
            return ExampleRecord(Example.parse(stored), self.schema, self.place(position))
        except TFRecordError:
            reason = f"it holds {len(stored):,} bytes that are not a tf.train.Example or SequenceExample."
            raise RecordError(reason, "not_example", *self.place(position)) from None

    def compression(self) -> str | None:
        return self.records.compression if self.file.size else None

    def damage(self) -> Damage | None:
        return self.records.stream_damage

    def shard_set(self) -> ShardSet | None:
        shard = None if self.file.member else parse_shard(self.file.location)
        return ShardSet(shard.pattern(), shard.total) if shard and shard.total > 1 else None

    def record_bytes(self) -> int:
        first = next(self.records.scan(), b"")
        return max(len(first), 1) if isinstance(first, bytes) else super().record_bytes()

    def prepare_random_access(self) -> None:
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
