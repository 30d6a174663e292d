"""Boxes out of their features and back into them, in any layout."""

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.errors import RecordError
from augment.core.sample import no_boxes
from augment.formats.tfrecord.schema import Boxes, Layout, Schema
from tfrecord_io import Example
from tfrecord_io.tensor import parse_tensor, serialize_tensor


def numbers(example: Example, key: str) -> Array:
    """A feature's numbers, be they a list or a serialised tensor. There are none if it holds neither."""
    values = example.get(key)
    if values is not None and values.dtype == object:
        values = parse_tensor(values[0]) if len(values) == 1 else None
    return np.empty(0, np.float32) if values is None else values.ravel()


def to_corners(rows: Array, layout: Layout) -> Array:
    if layout == "yxyx":
        return rows
    start = rows[:, 1::-1] - (rows[:, :1:-1] / 2 if layout == "cxcywh" else 0)
    return np.hstack([start, rows[:, :1:-1] + (0 if layout == "xyxy" else start)])


def _from_corners(corners: Array, layout: Layout) -> Array:
    if layout == "yxyx":
        return corners
    start, end = corners[:, 1::-1], corners[:, :1:-1]
    return np.hstack([(start + end) / 2 if layout == "cxcywh" else start, end if layout == "xyxy" else end - start])


def read_boxes(example: Example, boxes: Boxes | None, size: Size) -> Array:
    """As stored, valid or not."""
    if boxes is None:
        return no_boxes()
    columns = [numbers(example, key) for key in boxes.keys]
    lengths = [len(column) for column in columns]
    if len(set(lengths)) > 1 or sum(lengths) % 4:
        listed = ", ".join(f'"{key}" has {length}' for key, length in zip(boxes.keys, lengths, strict=True))
        raise RecordError(f"the boxes' numbers do not come in fours: {listed}.", "box_lists")
    corners = to_corners(np.array(columns, np.float32).T.reshape(-1, 4), boxes.layout)
    return np.ascontiguousarray(corners / np.array(size * 2) if boxes.in_pixels and min(size) else corners, np.float32)


def write_boxes(example: Example, boxes: Boxes, corners: Array, size: Size) -> None:
    rows = _from_corners(corners * np.array(size * 2) if boxes.in_pixels else corners, boxes.layout)
    for key, values in zip(boxes.keys, rows.T if len(boxes.keys) == 4 else [rows], strict=True):
        if key in example or len(rows):
            write_numbers(example, key, values)


def write_numbers(example: Example, key: str, values: Array) -> None:
    """Keeps the feature's type."""
    kind = example.kind(key)
    if kind == "bytes" and len(example[key]) and (old := parse_tensor(example[key][0])) is not None:
        example[key] = serialize_tensor((values if old.dtype.kind == "f" else np.rint(values)).astype(old.dtype))
    else:
        example[key] = np.rint(values).astype(np.int64) if kind == "int64" and values.dtype.kind == "f" else values


def per_box_keys(example: Example, schema: Schema) -> list[str]:
    """The features, coordinates aside, that have values for each box."""
    if schema.boxes is None:
        return []
    named = {schema.box_label, schema.box_text, schema.instance_masks, *schema.keypoints, *schema.per_box}
    return [
        key
        for key in example
        if (key in named or (key.startswith("image/object/") and not key.startswith(_NOT_PER_BOX)))
        and key not in schema.boxes.keys
    ]


def keep_boxes(example: Example, schema: Schema, kept: Array, count: int) -> None:
    """Of `count` boxes' per-box values, leaves those numbered in `kept`. A new box, -1, gets blanks."""
    for key in per_box_keys(example, schema):
        values = example[key]
        tensor = parse_tensor(values[0]) if values.dtype == object and len(values) == 1 else None
        values = values if tensor is None else np.atleast_1d(tensor)
        if (len(values) % count == 0 and len(values) > 0) if count else not len(values):
            rows = values.reshape(count, -1) if count else values.reshape(0, 1)
            blank = np.full((1, rows.shape[1]), b"" if values.dtype == object else 0, values.dtype)
            chosen = np.concatenate([rows, blank])[kept]
            example[key] = chosen if tensor is None else serialize_tensor(chosen.reshape(-1, *values.shape[1:]))


_NOT_PER_BOX = ("image/object/count", "image/object/densepose")
