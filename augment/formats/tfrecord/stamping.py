"""The features by which an exported record says where it comes from."""

from augment.formats.record import Record, Stamp
from augment.formats.tfrecord.features.pixels import whole_number
from augment.formats.tfrecord.record import ExampleRecord
from augment.formats.tfrecord.schema import COPY_KEY, INDEX_KEY
from augment.formats.writer import Copy
from tfrecord_io import Example

ORIGINAL_KEY = "augscope/original"
"""Only in an augmented export of an export, where the index is that of a record which is itself a copy."""


def stamp(example: Example, copy: Copy, is_augmenting: bool) -> None:
    """Without a pipeline, a record of an export stays the copy that it was."""
    earlier, now = copy.source.stamp(), Stamp(copy.record_index, copy.number)
    if earlier and is_augmenting:
        example[ORIGINAL_KEY] = original_index(copy.source)
    example[INDEX_KEY], example[COPY_KEY] = earlier if earlier and not is_augmenting else now


def original_index(record: Record) -> int | None:
    """The index of the picture that it was first made from, however many exports ago."""
    if isinstance(record, ExampleRecord) and (index := whole_number(record.example, ORIGINAL_KEY)) is not None:
        return index
    return found.record_index if (found := record.stamp()) else None
