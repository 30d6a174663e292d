"""Boxes that a user has drawn or moved, laid over a dataset's own."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from augment.core.errors import AugscopeError, RecordError
from augment.core.objects import NEW
from augment.core.sample import Content
from augment.datasets.record_set import Address, RecordSet
from augment.formats.label_maps import Names
from augment.formats.record import Record, Revision

_RECORDS_SEARCHED = 5000
_OF_A_DRAWN_BOX: frozenset[Content] = frozenset(("boxes", "box_labels", "box_names"))


@dataclass(frozen=True)
class EditedBox:
    corners: tuple[float, float, float, float]
    name: str
    label: int
    origin: int = NEW
    """Which of the record's stored boxes this was, so that its other fields stay with it."""

    def __post_init__(self) -> None:
        if abs(self.label) >= 2**63:
            raise ValueError("the label does not fit 64 bits")


@dataclass(frozen=True)
class Edit:
    """All the boxes of one record."""

    part: int
    position: int
    boxes: tuple[EditedBox, ...]
    picture: int | None = None
    """A checksum of the image that they were drawn on, since files can come and go."""

    def fits(self, record: Record) -> bool:
        return self.picture in (None, record.image_checksum())


def is_editable(dataset: RecordSet) -> bool:
    return "image" in dataset.holds and "frames" not in dataset.holds


def with_edits(dataset: RecordSet, edits: tuple[Edit, ...]) -> RecordSet:
    # A stored job may name a record that has since been deleted.
    edits = tuple(edit for edit in edits if dataset.has(Address(edit.part, edit.position)))
    if not edits:
        return dataset
    if not is_editable(dataset):
        raise AugscopeError("Boxes can be edited on single pictures only.")
    holds = dataset.holds if "boxes" in dataset.holds else dataset.holds | _OF_A_DRAWN_BOX
    names = {box.label: box.name for edit in edits for box in edit.boxes if box.name and not box.name.isdecimal()}
    # Records that hold their own names need no list, and a partial one would pass for a label map.
    box_classes = names | dataset.box_classes if dataset.box_classes or "box_names" not in holds else {}
    return replace(
        dataset,
        contents=replace(dataset.contents, holds=holds, box_classes=box_classes),
        edits={Address(edit.part, edit.position): partial(_edited, edit) for edit in edits},
    )


def _edited(edit: Edit, record: Record) -> Record:
    if not edit.fits(record):
        raise RecordError("its edited boxes were drawn on another picture. Open the source again.")
    return record.revised(partial(_revision, edit.boxes))


def _revision(boxes: tuple[EditedBox, ...], record: Record) -> Revision:
    count = len(record.annotations().boxes)
    return Revision(
        rows=np.array([box.origin if 0 <= box.origin < count else NEW for box in boxes], int),
        boxes=np.reshape([box.corners for box in boxes], (-1, 4)).astype(float),
        box_labels=np.array([box.label for box in boxes], np.int64),
        box_names=[box.name for box in boxes],
    )


def box_classes_in_use(dataset: RecordSet) -> Names:
    """With no label map, the records themselves say which ids are taken."""
    names = dict(dataset.box_classes)
    for _, load in islice(dataset.scan(), _RECORDS_SEARCHED if "box_labels" in dataset.holds and not names else 0):
        with suppress(RecordError):
            labels = load().labels()
            ids, written = labels.box_labels, labels.box_names
            names.update(zip(ids, written if len(written) == len(ids) else map(str, ids), strict=True))
    return names


def label_for(name: str, names: Names) -> int:
    """The id of a class, which is added to `names` if it is new."""
    known = next((number for number, text in names.items() if text == name), None)
    if known is None:
        known = int(name) if name.isdecimal() and len(name) < 10 else max(names, default=0) + 1
        names.setdefault(known, name)
    return known
