"""The fixes that change what a record means. None is applied unless it is asked for by name."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from augment.checks.boxes import in_pixels, repeated_boxes
from augment.core.arrays import Array, Size
from augment.datasets.record_set import RecordSet
from augment.formats.label_maps import Names
from augment.formats.record import Record, Revision


class Fix(NamedTuple):
    summary: str
    revise: Callable[[RecordSet, Record], Revision] | None
    """None drops the record."""
    spreads: bool = False
    """The fault is the writer's habit and shows only in some records, so the fix applies to all."""


def _on_boxes(change: Callable[[Array, Size, float], Array]) -> Callable[[RecordSet, Record], Revision]:
    """`change` gets the boxes, the picture's size, and how far a box may reach before it counts as in pixels."""

    def revise(dataset: RecordSet, record: Record) -> Revision:
        if "boxes" not in dataset.holds:
            return Revision()
        sample = record.annotations()
        height, width, _ = sample.image.shape
        return Revision(boxes=change(sample.boxes, (height or 1, width or 1), dataset.contents.farthest_box))

    return revise


def _scaled(boxes: Array, size: Size, farthest: float) -> Array:
    return np.where(in_pixels(boxes, farthest)[:, None], boxes / np.array(size * 2), boxes)


def _clipped(boxes: Array, _: Size, farthest: float) -> Array:
    return np.where(in_pixels(boxes, farthest)[:, None], boxes, np.clip(boxes, 0, 1))


def _drop_bad_boxes(dataset: RecordSet, record: Record) -> Revision:
    if "boxes" not in dataset.holds:
        return Revision()
    boxes = record.annotations().boxes
    rows = np.flatnonzero(np.isfinite(boxes).all(axis=1) & (boxes[:, 2:] != boxes[:, :2]).all(axis=1))
    return Revision(rows, boxes[rows])


def _drop_repeated_boxes(dataset: RecordSet, record: Record) -> Revision:
    if "boxes" not in dataset.holds:
        return Revision()
    sample = record.annotations()
    rows = np.delete(np.arange(len(sample.boxes)), np.array(list(repeated_boxes(sample)), np.intp))
    return Revision(rows, sample.boxes[rows])


def _update_size(_: RecordSet, record: Record) -> Revision:
    return Revision(stated_shape=record.verify().shape)


def _count_from_one(_: RecordSet, record: Record) -> Revision:
    ids = record.labels().box_labels
    return Revision(box_labels=np.array(ids) + 1 if ids else None)


def _ids_from_names(dataset: RecordSet, record: Record) -> Revision:
    labels, revision = record.labels(), Revision()
    if labels.label is not None and labels.label_name:
        revision = revision._replace(label=_ids_by_name(dataset.classes).get(labels.label_name))
    if labels.box_names and len(labels.box_names) == len(labels.box_labels):
        ids, pairs = _ids_by_name(dataset.box_classes), zip(labels.box_names, labels.box_labels, strict=True)
        revision = revision._replace(box_labels=np.array([ids.get(name, old) for name, old in pairs]))
    return revision


def _ids_by_name(names: Names) -> dict[str, int]:
    return {name: number for number, name in names.items()}


def _to_rgb(_: RecordSet, record: Record) -> Revision:
    from augment.core.pixels import with_channels  # Late, so that checking never loads Numba.

    return Revision(image=with_channels(record.sample().image, 3))


FIXES = {
    "swap-axes": Fix(
        "Exchange x and y in every box, in all records if it is common.",
        _on_boxes(lambda b, *_: b[:, [1, 0, 3, 2]]),
        spreads=True,
    ),
    "swap-divisors": Fix(
        "Rescale boxes whose x was divided by the height, and y by the width.",
        _on_boxes(lambda boxes, size, _: boxes * np.array(size[::-1] * 2) / np.array(size * 2)),
        spreads=True,
    ),
    "scale-boxes": Fix("Divide boxes that are in pixels by the image's size.", _on_boxes(_scaled)),
    "sort-corners": Fix(
        "Put each box's smaller coordinates first.",
        _on_boxes(lambda boxes, *_: np.sort(boxes.reshape(-1, 2, 2), axis=1).reshape(-1, 4)),
    ),
    "clip-boxes": Fix("Cut boxes to the image.", _on_boxes(_clipped)),
    "drop-bad-boxes": Fix("Remove boxes that are NaN or have no area, with their classes.", _drop_bad_boxes),
    "drop-repeated-boxes": Fix("Keep only the first of equal boxes.", _drop_repeated_boxes),
    "count-from-one": Fix("Add 1 to the class id of every box, in all records.", _count_from_one, spreads=True),
    "ids-from-names": Fix("Give each class the id that its name has in the label map.", _ids_from_names),
    "to-rgb": Fix("Encode odd images again with three channels.", _to_rgb),
    "update-size": Fix("Store the image's real height and width.", _update_size),
    "drop-unusable": Fix("Leave out records whose image, mask or lists cannot be used.", None),
    "drop-duplicates": Fix("Keep only the first record with each image.", None),
}
"""In the order in which they are applied."""
