"""Boxes as trainers write them. All have x first, where a `Sample` has y."""

from typing import Any

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.errors import AugscopeError
from augment.core.wording import suggestion
from augment.pipeline.settings import BOX_FORMATS

MEANINGS = {
    "pascal_voc": "x_min, y_min, x_max, y_max in pixels",
    "coco": "x_min, y_min, width, height in pixels",
    "yolo": "x_centre, y_centre, width, height in 0..1",
    "albumentations": "x_min, y_min, x_max, y_max in 0..1",
}
_IN_PIXELS = ("pascal_voc", "coco")
_FAR_OUTSIDE = 2
"""As a share of the picture."""


def checked_format(name: Any) -> str | None:
    if name is not None and name not in BOX_FORMATS:
        raise AugscopeError(f'"{name}" is no box format. {suggestion(name, BOX_FORMATS)}')
    return None if name is None else str(name)


def from_format(boxes: Array, format: str, size: Size) -> Array:
    """Refuses boxes that cannot be in this format."""
    shares = boxes / (np.tile(size[::-1], 2) if format in _IN_PIXELS else 1)
    first, second = shares[:, :2], shares[:, 2:]
    ends = {"coco": (first, first + second), "yolo": (first - second / 2, first + second / 2)}
    low, high = ends.get(format, (first, second))
    is_wrong = (high < low).any(axis=1) | ~(np.abs(shares) < _FAR_OUTSIDE).all(axis=1)
    is_wrong |= format in _IN_PIXELS and boxes.size > 0 and 0 < boxes.max() <= 1 < min(size)
    if is_wrong.any():
        raise AugscopeError(
            f"The box {boxes[is_wrong][0].round(3).tolist()} on a picture of {size[1]}×{size[0]} is not "
            f"{MEANINGS[format]}, as {format} has it. Mend the box, or pass another box_format."
        )
    return np.hstack([low[:, ::-1], high[:, ::-1]]).astype(np.float32)


def to_format(boxes: Array, format: str, size: Size) -> Array:
    low, high = boxes[:, 1::-1], boxes[:, :1:-1]
    halves = {"coco": (low, high - low), "yolo": ((low + high) / 2, high - low)}.get(format, (low, high))
    return np.asarray(np.hstack(halves) * (np.tile(size[::-1], 2) if format in _IN_PIXELS else 1), np.float32)
