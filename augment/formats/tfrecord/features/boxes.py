"""Boxes out of their features and back into them, in any layout."""

from typing import Any

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.codecs import image_format
from augment.core.errors import RecordError
from augment.core.objects import take_rows
from augment.core.sample import no_boxes
from augment.formats.tfrecord.schema import OBJECT_PREFIX, OWN_OBJECT_PREFIX, Boxes, BoxLayout, Schema
from tfrecord_io import Example
from tfrecord_io.example import listed, overwrite
from tfrecord_io.tensor import parse_tensor, serialize_tensor

_NOT_PER_BOX = ("image/object/count", "image/object/densepose")


def numbers(example: Example, key: str) -> Array:
    """A feature's numbers, be they a list or a serialised tensor. There are none if it holds neither."""
    values = example.get(key)
    if values is not None and values.dtype == object:
        values = parse_tensor(values[0]) if len(values) == 1 else None
    return np.empty(0, np.float32) if values is None else values.ravel()


def listed_numbers(example: Example, key: str) -> list[Any]:
    """Likewise, and quicker for a few."""
    values = listed(example, key)
    return numbers(example, key).tolist() if values and isinstance(values[0], bytes) else values


def to_corners(rows: Array, layout: BoxLayout) -> Array:
    if layout == "yxyx":
        return rows
    start = rows[:, 1::-1] - (rows[:, :1:-1] / 2 if layout == "cxcywh" else 0)
    return np.hstack([start, rows[:, :1:-1] + (0 if layout == "xyxy" else start)])


def _from_corners(corners: Array, layout: BoxLayout) -> Array:
    if layout == "yxyx":
        return corners
    start, end = corners[:, 1::-1], corners[:, :1:-1]
    return np.hstack([(start + end) / 2 if layout == "cxcywh" else start, end if layout == "xyxy" else end - start])


def read_boxes(example: Example, boxes: Boxes | None, size: Size) -> Array:
    """As stored, valid or not."""
    if boxes is None:
        return no_boxes()
    columns = _columns(example, boxes)
    rows = np.array(columns, np.float32, order="F").T
    corners = to_corners(rows if len(columns) == 4 else rows.reshape(-1, 4), boxes.layout)
    return np.ascontiguousarray(corners / np.array(size * 2) if boxes.in_pixels and min(size) else corners, np.float32)


def count_boxes(example: Example, boxes: Boxes | None) -> int:
    return sum(map(len, _columns(example, boxes))) // 4 if boxes else 0


def _columns(example: Example, boxes: Boxes) -> list[list[float]]:
    columns = [listed_numbers(example, key) for key in boxes.keys]
    lengths = list(map(len, columns))
    if len(set(lengths)) > 1 or sum(lengths) % 4:
        counts = ", ".join(f'"{key}" has {length}' for key, length in zip(boxes.keys, lengths, strict=True))
        raise RecordError(f"the boxes' numbers do not come in fours: {counts}.", "box_lists")
    return columns


def write_boxes(example: Example, boxes: Boxes, corners: Array, size: Size) -> None:
    rows = _from_corners(corners * np.array(size * 2) if boxes.in_pixels else corners, boxes.layout)
    columns = rows.T if len(boxes.keys) == 4 else rows.reshape(1, -1)
    for number, (key, values) in enumerate(zip(boxes.keys, columns.tolist(), strict=True)):
        if not overwrite(example, key, "float", values) and (key in example or values):
            write_numbers(example, key, columns[number] if len(boxes.keys) == 4 else rows)


def write_numbers(example: Example, key: str, values: Array) -> None:
    """Keeps the feature's type."""
    kind = example.kind(key)
    if kind == "bytes" and len(example[key]) and (old := parse_tensor(example[key][0])) is not None:
        example[key] = serialize_tensor((values if old.dtype.kind == "f" else _whole(values, key)).astype(old.dtype))
    elif kind == "int64" and values.dtype.kind == "f":
        example[key] = _whole(values, key).astype(np.int64)
    else:
        example[key] = values.astype(np.float64) if kind == "float" and values.dtype.kind != "f" else values


def _whole(values: Array, key: str) -> Array:
    if not (np.abs(values) < 2.0**63).all():
        raise RecordError(f'"{key}" holds whole numbers, so it cannot store NaN or infinity.', "box_nan")
    return np.asarray(np.rint(values))


def is_per_box(key: str, schema: Schema) -> bool:
    """Whether a feature, coordinates aside, has values for each box."""
    if schema.boxes is None or key in schema.boxes.keys:
        return False
    named = key in (schema.box_label, schema.box_text, schema.instance_masks, *schema.keypoints, *schema.per_box)
    return named or (key.startswith((OBJECT_PREFIX, OWN_OBJECT_PREFIX)) and not key.startswith(_NOT_PER_BOX))


def per_box_keys(example: Example, schema: Schema) -> list[str]:
    return [key for key in example if is_per_box(key, schema)]


def per_box_values(values: Array, count: int) -> Array | None:
    """A row for each of `count` boxes, or None if the values do not divide among them."""
    if (tensor := tensor_in(values)) is not None:
        values = tensor
    if not count:
        return None if len(values) else values.reshape(0, 1)
    return values.reshape(count, -1) if len(values) and len(values) % count == 0 else None


def keep_boxes(example: Example, schema: Schema, kept: Array, count: int) -> None:
    """Of `count` boxes' per-box values, leaves the rows in `kept`. A new box gets blanks."""
    for key in per_box_keys(example, schema):
        values = example[key]
        if key == schema.instance_masks and is_raw_stack(values, count):
            example[key] = take_rows(np.frombuffer(values[0], np.uint8).reshape(count, -1), kept).tobytes()
        elif (rows := per_box_values(values, count)) is not None:
            chosen, tensor = take_rows(rows, kept), tensor_in(values)
            example[key] = chosen if tensor is None else serialize_tensor(chosen.reshape(-1, *tensor.shape[1:]))


def is_raw_stack(values: Array, count: int) -> bool:
    """Whether one string of bare bytes holds the values of all `count` boxes."""
    if values.dtype != object or len(values) != 1 or count < 2 or not values[0] or len(values[0]) % count:
        return False
    return image_format(values[0]) is None and tensor_in(values) is None


def count_values(values: Array) -> int:
    """Those inside it, if the feature is a serialised tensor."""
    return len(values) if (tensor := tensor_in(values)) is None else tensor.size


def tensor_in(values: Array) -> Array | None:
    tensor = parse_tensor(values[0]) if values.dtype == object and len(values) == 1 else None
    return None if tensor is None else np.atleast_1d(tensor)
