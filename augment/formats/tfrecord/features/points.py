"""Keypoints, polygons and the corners of oriented boxes."""

import numpy as np

from augment.core.arrays import Array
from augment.core.errors import RecordError
from augment.core.objects import Polygons
from augment.formats.tfrecord.features.boxes import numbers
from augment.formats.tfrecord.schema import FLIP_PAIRS_KEY, ORIENTED_BOXES_KEY, POLYGONS_KEY
from tfrecord_io import Example

_VERTEX_BYTES = 12
"""A vertex is three little-endian float32: y, x, and 1 if it begins a polygon or else 0."""


def read_keypoints(example: Example, keys: tuple[str, ...], box_count: int) -> Array | None:
    if not keys or not len(y := numbers(example, keys[0])):
        return None
    x, visible = numbers(example, keys[1]), numbers(example, "".join(keys[2:]))
    if len(x) != len(y) or (box_count and len(y) % box_count):
        raise RecordError("the keypoints do not divide evenly among the boxes.", "box_lists")
    points = np.stack([y, x, visible if len(visible) == len(y) else np.isfinite(y)], axis=1).astype(np.float32)
    return points.reshape(box_count, -1, 3) if box_count else points


def write_keypoints(example: Example, keys: tuple[str, ...], keypoints: Array) -> None:
    """Into those of `keys` that the record has, keeping their types."""
    for key, column in zip(keys, keypoints.reshape(-1, 3).T, strict=False):
        if key in example:
            example[key] = column.astype(np.int64) if example.kind(key) == "int64" else column
    if len(keys) < 3 or keys[2] not in example:
        for key in keys[:2]:  # With no visibility stored, NaN is the Object Detection API's mark for unseen.
            example[key] = np.where(keypoints[..., 2].ravel() > 0, example[key], np.float32("nan"))


def read_flip_pairs(example: Example) -> tuple[tuple[int, int], ...]:
    stored = numbers(example, FLIP_PAIRS_KEY)
    if len(stored) and (stored.dtype.kind != "i" or len(stored) % 2 or stored.min() < 0):
        raise RecordError(f'"{FLIP_PAIRS_KEY}" does not hold pairs of keypoint numbers.', "box_lists")
    return tuple((left, right) for left, right in stored.reshape(-1, 2).tolist())


def read_polygons(example: Example, box_count: int) -> tuple[Polygons, ...]:
    stored = example[POLYGONS_KEY]
    if stored.dtype != object or len(stored) != box_count or any(len(data) % _VERTEX_BYTES for data in stored):
        raise RecordError(f'"{POLYGONS_KEY}" does not hold the polygons of each box.', "box_lists")
    tables = (np.frombuffer(data, "<f4").reshape(-1, 3) for data in stored)
    return tuple(tuple(np.split(table[:, :2].copy(), np.flatnonzero(table[:, 2]))[1:]) for table in tables)


def write_polygons(example: Example, polygons: tuple[Polygons, ...]) -> None:
    def packed(piece: Array) -> bytes:
        table = np.zeros((len(piece), 3), "<f4")
        table[:, :2], table[:1, 2] = piece, 1
        return table.tobytes()

    example[POLYGONS_KEY] = np.array([b"".join(map(packed, pieces)) for pieces in polygons], object)


def read_oriented_boxes(example: Example, box_count: int) -> Array:
    if len(corners := numbers(example, ORIENTED_BOXES_KEY)) != 8 * box_count:
        raise RecordError(f'"{ORIENTED_BOXES_KEY}" does not hold eight numbers for each box.', "box_lists")
    return corners.astype(np.float32).reshape(-1, 4, 2)
