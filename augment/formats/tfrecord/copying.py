"""Writing a part again as one TFRecord file, for a repair. A record that is not changed keeps its very bytes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

from augment.formats.contents import Contents
from augment.formats.parts import Loader, Part
from augment.formats.record import Record
from augment.formats.tfrecord.parts import Shard
from augment.formats.tfrecord.rows import Rows
from augment.formats.tfrecord.writing.portable import make_row_portable, portable_example
from tfrecord_io import RecordWriter


def copy_name(part: Part) -> str:
    return part.name if isinstance(part, Shard) else f"{part.split or 'data'}.tfrecord"


def copies_side_files(contents: Contents) -> bool:
    """Those beside shards are label maps, which still apply. Another format's annotations do not."""
    return isinstance(contents.parts[0], Shard)


@contextmanager
def open_copy(part: Part, stream: IO[bytes]) -> Iterator[Callable[[bytes], None]]:
    """Gives the function that appends a record. A shard keeps its compression."""
    with RecordWriter(stream, part.records.compression if isinstance(part, Shard) else "none") as writer:
        yield writer.write


def scan_with_bytes(part: Part) -> Iterator[tuple[bytes | None, Loader]]:
    """Each record with its bytes, if it is stored whole in a TFRecord file."""
    if isinstance(part, Shard):
        for position, stored in enumerate(part.records.scan()):
            yield stored if isinstance(stored, bytes) else None, partial(part.parse, stored, position)
    else:
        yield from ((None, load) for load in part.scan())


def serialize(record: Record, part: Part) -> bytes:
    example = portable_example(record)
    if isinstance(part, Rows):
        make_row_portable(example, part.schema)
    return example.serialize()
