"""Keypoints that are stored in a layout of their own, such as a face's landmarks."""

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.errors import RecordError
from augment.formats.tfrecord.features.boxes import numbers, write_numbers
from augment.formats.tfrecord.schema import Landmarks
from tfrecord_io import Example
from tfrecord_io.tensor import parse_tensor


def stored_points(example: Example, landmarks: Landmarks) -> Array:
    """A row for each point, with its numbers as they are stored."""
    width, lists = len(landmarks.order), [numbers(example, key) for key in landmarks.keys]
    if len(lists) == 1 and len(lists[0]) % width == 0:
        return lists[0].astype(np.float64).reshape(-1, width)
    groups = [lists[start : start + width] for start in range(0, len(lists), width)]
    if len(lists) == 1 or any(len({len(values) for values in group}) > 1 for group in groups):
        raise RecordError(f'"{landmarks.keys[0]}" does not hold whole points of {landmarks.order}.', "box_lists")
    return np.concatenate([np.array(group, np.float64).T for group in groups])


def is_placed(points: Array) -> Array:
    """People store NaN, (-1, -1) or (0, 0) for a point that nobody marked. A visible (0, 0) is the corner."""
    places = points[:, :2]
    is_corner = (places == 0).all(axis=1) & (points[:, 2:] > 0).any(axis=1)
    return np.asarray((np.isfinite(places).all(axis=1) & (places > 0).any(axis=1)) | is_corner)


def read_landmarks(example: Example, landmarks: Landmarks, size: Size, box_count: int) -> Array | None:
    """A point that is not placed lies at NaN, where no move can bring it into the picture."""
    points = stored_points(example, landmarks)
    if not len(points):
        return None
    placed = is_placed(points)
    places = points[:, _y_and_x(landmarks)] / _scale(landmarks, size)
    visibility = points[:, 2] if points.shape[1] == 3 else placed
    with np.errstate(over="ignore"):
        keypoints = np.column_stack([np.where(placed[:, None], places, np.nan), visibility]).astype(np.float32)
    if not landmarks.per_box:
        return keypoints
    if not box_count or len(points) % box_count:
        raise RecordError("the keypoints do not divide evenly among the boxes.", "box_lists")
    return keypoints.reshape(box_count, -1, 3)


def write_landmarks(example: Example, landmarks: Landmarks, keypoints: Array, size: Size) -> None:
    """A point that is not placed gets the mark that the record has for one."""
    old, keypoints = stored_points(example, landmarks), keypoints.reshape(-1, 3)
    points = np.empty((len(keypoints), len(landmarks.order)))
    points[:, _y_and_x(landmarks)] = keypoints[:, :2] * _scale(landmarks, size)
    points[:, 2:] = keypoints[:, 2 : points.shape[1]]
    marks = old[~is_placed(old), :2]
    points[~np.isfinite(keypoints[:, :2]).all(axis=1), :2] = marks[0] if len(marks) else -1
    if len(landmarks.keys) == 1:
        write_numbers(example, landmarks.keys[0], _shaped_as_before(example, landmarks.keys[0], points))
        return
    width = len(landmarks.order)
    for column in range(width):
        keys = landmarks.keys[column::width]
        ends = np.cumsum([len(numbers(example, key)) for key in keys])
        for key, values in zip(keys, np.split(points[:, column], ends[:-1]), strict=True):
            if key in example:
                write_numbers(example, key, _shaped_as_before(example, key, values))


def _shaped_as_before(example: Example, key: str, values: Array) -> Array:
    tensor = parse_tensor(example[key][0]) if example.kind(key) == "bytes" and len(example[key]) else None
    return values if tensor is None or not tensor.size else values.reshape(-1, *tensor.shape[1:])


def _y_and_x(landmarks: Landmarks) -> list[int]:
    return [landmarks.order.index(axis) for axis in "yx"]


def _scale(landmarks: Landmarks, size: Size) -> Array:
    return np.array(size if landmarks.in_pixels and min(size) else (1, 1), np.float64)
