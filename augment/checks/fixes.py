"""The fixes that change what a record means. None is applied unless it is asked for by name."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from augment.checks.boxes import in_pixels
from augment.core.arrays import Array, Size
from augment.datasets.record_set import RecordSet
from augment.formats.tfrecord.decoding import texts
from augment.formats.tfrecord.stored_boxes import keep_boxes, numbers, read_boxes, write_boxes, write_numbers
from augment.formats.tfrecord.stored_pixels import from_unit, read_stored, to_unit, write_shape, write_stored
from tfrecord_io import Example


class Fix(NamedTuple):
    summary: str
    change: Callable[[Example, RecordSet], None] | None
    """None drops the record."""
    spreads: bool = False
    """The fault is the writer's habit and shows only in some records, so the fix applies to all."""


def _shape(example: Example, dataset: RecordSet) -> tuple[int, int, int]:
    schema = dataset.schema
    shape = read_stored(example, schema.image, schema.upright).shape if schema.image else (1, 1, 1)
    return shape[0], shape[1], shape[2]


def _on_boxes(change: Callable[[Array, Size], Array]) -> Callable[[Example, RecordSet], None]:
    def apply(example: Example, dataset: RecordSet) -> None:
        if boxes := dataset.schema.boxes:
            size = _shape(example, dataset)[:2]
            write_boxes(example, boxes, change(read_boxes(example, boxes, size), size), size)

    return apply


def _drop_bad_boxes(example: Example, dataset: RecordSet) -> None:
    if boxes := dataset.schema.boxes:
        size = _shape(example, dataset)[:2]
        corners = read_boxes(example, boxes, size)
        kept = np.flatnonzero(np.isfinite(corners).all(axis=1) & (corners[:, 2:] != corners[:, :2]).all(axis=1))
        keep_boxes(example, dataset.schema, kept, len(corners))
        write_boxes(example, boxes, corners[kept], size)


def _update_size(example: Example, dataset: RecordSet) -> None:
    if dataset.schema.image:
        write_shape(example, dataset.schema.image, _shape(example, dataset))


def _count_from_one(example: Example, dataset: RecordSet) -> None:
    if (key := dataset.schema.box_label) and key in example:
        write_numbers(example, key, numbers(example, key) + 1)


def _ids_from_names(example: Example, dataset: RecordSet) -> None:
    schema = dataset.schema
    for key, text_key, names in (
        (schema.label, schema.label_text, dataset.classes),
        (schema.box_label, schema.box_text, dataset.box_classes),
    ):
        ids, written = {name: number for number, name in names.items()}, texts(example, text_key)
        if key and written and len(old := numbers(example, key)) == len(written):
            write_numbers(example, key, np.array([ids.get(t, n) for t, n in zip(written, old, strict=True)]))


def _to_rgb(example: Example, dataset: RecordSet) -> None:
    from augment.core.pixels import with_channels  # Late, so that checking never loads Numba.

    if pixels := dataset.schema.image:
        image = with_channels(to_unit(read_stored(example, pixels, dataset.schema.upright), pixels), 3)
        if pixels.storage == "encoded":
            pixels = replace(pixels, format="jpeg" if pixels.format == "jpeg" else "png", dtype="uint8", range=None)
            if "image/format" in example and pixels.format == "png":
                example["image/format"] = "png"
        write_stored(example, pixels, from_unit(image, pixels))


FIXES = {
    "swap-axes": Fix(
        "Exchange x and y in every box, in all records if it is common.",
        _on_boxes(lambda b, _: b[:, [1, 0, 3, 2]]),
        spreads=True,
    ),
    "swap-divisors": Fix(
        "Rescale boxes whose x was divided by the height, and y by the width.",
        _on_boxes(lambda boxes, size: boxes * np.array(size[::-1] * 2) / np.array(size * 2)),
        spreads=True,
    ),
    "scale-boxes": Fix(
        "Divide boxes that are in pixels by the image's size.",
        _on_boxes(lambda boxes, size: np.where(in_pixels(boxes)[:, None], boxes / np.array(size * 2), boxes)),
    ),
    "sort-corners": Fix(
        "Put each box's smaller coordinates first.",
        _on_boxes(lambda boxes, _: np.sort(boxes.reshape(-1, 2, 2), axis=1).reshape(-1, 4)),
    ),
    "clip-boxes": Fix(
        "Cut boxes to the image.",
        _on_boxes(lambda boxes, _: np.where(in_pixels(boxes)[:, None], boxes, np.clip(boxes, 0, 1))),
    ),
    "drop-bad-boxes": Fix("Remove boxes that are NaN or have no area, with their classes.", _drop_bad_boxes),
    "count-from-one": Fix("Add 1 to the class id of every box, in all records.", _count_from_one, spreads=True),
    "ids-from-names": Fix("Give each class the id that its name has in the label map.", _ids_from_names),
    "to-rgb": Fix("Encode odd images again with three channels.", _to_rgb),
    "update-size": Fix("Store the image's real height and width.", _update_size),
    "drop-unusable": Fix("Leave out records whose image, mask or lists cannot be used.", None),
    "drop-duplicates": Fix("Keep only the first record with each image.", None),
}
"""In the order in which they are applied."""
