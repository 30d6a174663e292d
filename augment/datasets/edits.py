"""Boxes that a user has drawn or moved, laid over a dataset's own."""

import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from augment.core.errors import AugscopeError, RecordError
from augment.datasets.record_set import Address, RecordSet
from augment.formats.tfrecord.decoding import Names, texts
from augment.formats.tfrecord.schema import DETECTION_API, Schema
from augment.formats.tfrecord.stored_boxes import keep_boxes, numbers, read_boxes, write_boxes, write_numbers
from augment.formats.tfrecord.stored_pixels import NOTHING, read_stored
from tfrecord_io import Example

_RECORDS_SEARCHED = 5000


@dataclass(frozen=True)
class EditedBox:
    corners: tuple[float, float, float, float]
    name: str
    label: int
    origin: int = -1
    """Which of the record's stored boxes this was, so that its other fields stay with it."""


@dataclass(frozen=True)
class Edit:
    """All the boxes of one record."""

    part: int
    position: int
    boxes: tuple[EditedBox, ...]
    picture: int | None = None
    """A checksum of the image that they were drawn on, since files can come and go."""

    def fits(self, example: Example, schema: Schema) -> bool:
        return self.picture in (None, picture_checksum(example, schema))


def picture_checksum(example: Example, schema: Schema) -> int:
    values = example.get(schema.image.key if schema.image else "", NOTHING)
    return zlib.crc32(b"".join(values) if values.dtype == object else values.tobytes())


def with_edits(dataset: RecordSet, edits: tuple[Edit, ...]) -> RecordSet:
    if not edits:
        return dataset
    schema = dataset.schema
    if schema.sequence or not schema.image:
        raise AugscopeError("Boxes can be edited on single pictures only.")
    if not schema.boxes:
        schema = replace(schema, **{key: getattr(DETECTION_API, key) for key in ("boxes", "box_label", "box_text")})
    names = {box.label: box.name for edit in edits for box in edit.boxes if box.name and not box.name.isdecimal()}
    return replace(
        dataset,
        schema=schema,
        # Records that hold their own names need no list, and a partial one would pass for a label map.
        box_classes=names | dataset.box_classes if dataset.box_classes or not schema.box_text else {},
        edits={Address(edit.part, edit.position): partial(_edited, schema, edit) for edit in edits},
    )


def _edited(schema: Schema, edit: Edit, example: Example) -> Example:
    if not edit.fits(example, schema):
        raise RecordError("its edited boxes were drawn on another picture. Open the source again.")
    boxes = edit.boxes
    if schema.boxes and schema.image:
        size = read_stored(example, schema.image).shape[:2] if schema.boxes.in_pixels else (1, 1)
        count = len(read_boxes(example, schema.boxes, size))
        keep_boxes(example, schema, np.array([box.origin if box.origin < count else -1 for box in boxes], int), count)
        write_boxes(example, schema.boxes, np.reshape([box.corners for box in boxes], (-1, 4)).astype(float), size)
    if schema.box_label:
        write_numbers(example, schema.box_label, np.array([box.label for box in boxes], np.int64))
    if schema.box_text:
        example[schema.box_text] = np.array([box.name for box in boxes], object)
    return example


def box_classes_in_use(dataset: RecordSet) -> Names:
    """With no label map, the records themselves say which ids are taken."""
    names, schema = dict(dataset.box_classes), dataset.schema
    for _, load in islice(dataset.scan(), _RECORDS_SEARCHED if schema.box_label and not names else 0):
        with suppress(RecordError):
            example = load()
            ids, written = numbers(example, schema.box_label or "").tolist(), texts(example, schema.box_text)
            names.update(zip(map(int, ids), written if len(written) == len(ids) else map(str, ids), strict=True))
    return names


def label_for(name: str, names: Names) -> int:
    """The id of a class, which is added to `names` if it is new."""
    known = next((number for number, text in names.items() if text == name), None)
    if known is None:
        known = int(name) if name.isdecimal() and len(name) < 10 else max(names, default=0) + 1
        names.setdefault(known, name)
    return known
