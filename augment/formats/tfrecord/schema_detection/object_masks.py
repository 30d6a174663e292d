"""Finding the features that hold a mask for each object, under any key."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from augment.core.codecs import decode, image_format
from augment.core.errors import AugscopeError, RecordError
from augment.formats.tfrecord.features.boxes import count_boxes
from augment.formats.tfrecord.features.object_masks import StoredMasks
from augment.formats.tfrecord.features.raw_shapes import roughness
from augment.formats.tfrecord.schema import OBJECT_MASKS_KEY, Pixels, Schema
from augment.formats.tfrecord.schema_detection.evidence import Evidence, by_name, mostly, named

_OBJECT_WORDS = "instances?|objects?|masks"
_SMALLEST_AREA = 16
"""On a smaller picture, any list might have a value for each pixel by chance."""


def find_object_masks(evidence: Evidence, schema: Schema, others: dict[str, Pixels]) -> Schema:
    """`others` are the features that hold pixels, besides the image. With one object, its mask passes for one."""
    if schema.boxes is None:
        if evidence.mapped("instance_masks"):
            raise AugscopeError("Instance masks belong to boxes, and none were found. Map the boxes too.")
        return schema
    counts = _box_counts(evidence, schema)
    keys = {*schema.per_box, *others, *evidence.free()}.difference(evidence.mapped("mask"))
    fitting = [key for key in sorted(keys) if _has_one_for_each_box(evidence, key, counts, key in schema.per_box)]
    standard = [key for key in evidence.keys if key == OBJECT_MASKS_KEY]
    key = evidence.choose("instance_masks", [*standard, *by_name(fitting, "masks?", ".*")])
    if key and key not in standard:
        evidence.say(f'"{key}" holds a mask for each box.')
    # It may have been the only further list for the boxes, and so have passed for their classes.
    label, text = (None if role == key else role for role in (schema.box_label, schema.box_text))
    return replace(schema, instance_masks=key, box_label=label, box_text=text)


def _box_counts(evidence: Evidence, schema: Schema) -> dict[int, int]:
    """Of the records that have a picture and boxes."""
    counts = {}
    for number, size in evidence.sizes.items():
        with suppress(RecordError):
            count = count_boxes(evidence.examples[number], schema.boxes)
            if count and size[0] * size[1] >= _SMALLEST_AREA:
                counts[number] = count
    return counts


def _stored(evidence: Evidence, key: str, number: int, count: int) -> StoredMasks | None:
    with suppress(RecordError):
        return StoredMasks(evidence.examples[number], key, evidence.sizes[number], count)
    return None


def _has_one_for_each_box(evidence: Evidence, key: str, counts: dict[int, int], is_per_box: bool) -> bool:
    stored = [_stored(evidence, key, n, counts[n]) for n in _filled(evidence, key) if n in counts]
    if not mostly(stored):
        return False
    several = next((masks for masks in stored if masks and masks.count > 1), None)
    if several is None:  # One mask for one box could as well be the picture's own.
        return is_per_box or (named(key, _OBJECT_WORDS) and all(stored))
    return several.storage not in ("list", "raw_stack") or _objects_come_first(several)


def _filled(evidence: Evidence, key: str) -> list[int]:
    """The records in which a feature is more than empty strings."""
    return [n for n, values in evidence.column(key).items() if values.dtype != object or any(values)]


def _objects_come_first(masks: StoredMasks) -> bool:
    """Bare values could also be H×W×N, or the colours of a picture."""
    stack = masks.draw(np.arange(masks.count))
    with np.errstate(all="ignore"):
        return roughness(stack.transpose(1, 2, 0)) <= roughness(stack.reshape(*masks.size, -1))


def lists_of_masks(evidence: Evidence, schema: Schema) -> dict[str, Pixels]:
    """Further features with several PNG files of the image's size: masks without boxes, or a second set."""
    used = {*(schema.image.keys if schema.image else ()), schema.instance_masks, *evidence.source.map.values()}
    found = {}
    for key in (key for key in evidence.keys if evidence.kind(key) == "bytes" and key not in used):
        column = {n: evidence.column(key)[n] for n in _filled(evidence, key) if n in evidence.sizes}
        are_files = all(image_format(values[0]) == "png" for values in column.values())
        is_list = key in schema.per_box or any(len(values) > 1 for values in column.values())
        if are_files and is_list and mostly(stored := [_stored(evidence, key, n, len(v)) for n, v in column.items()]):
            with suppress(RecordError):
                files = column[next(n for n, masks in zip(column, stored, strict=True) if masks)]
                if (first := decode(files[0], ids=True)).shape[2] == 1:
                    found[key] = Pixels(key, dtype=first.dtype.name, format="png", one_file_each=True)
    return found
