"""The objects on a picture, as one table with a row for each."""

import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np

from augment.core import limits
from augment.core.arrays import Array, Size

Polygons = tuple[Array, ...]
"""The outline of one object: K×2 arrays of y and x in 0..1, one for each of its pieces."""
NEW = -1
"""Selects a blank row, for an object that is being added."""
Cell = TypeVar("Cell")


class DeferredMasks:
    """Instance masks that cost nothing until their pixels are asked for."""

    def __init__(self, draw: Callable[[Array], Array], rows: Array) -> None:
        """`draw` takes N row numbers and returns their N×H×W masks."""
        self._draw, self._rows = draw, rows

    def select(self, rows: Array) -> "DeferredMasks":
        return DeferredMasks(self._draw, np.append(self._rows, NEW)[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        stored = self._rows != NEW
        masks = self._draw(self._rows[stored])
        return np.asarray(
            masks if stored.all() else take_rows(masks, np.where(stored, stored.cumsum() - 1, NEW)), dtype
        )


class Objects(NamedTuple):
    """`Sample` says what each column holds. `pipeline.transform` moves the table with the picture."""

    boxes: Array
    labels: Array | None
    names: tuple[str, ...] | None
    oriented_boxes: Array | None
    polygons: tuple[Polygons, ...] | None
    masks: Array | DeferredMasks | None
    keypoints: Array | None
    fields: Mapping[str, Array]

    def select(self, rows: Array) -> "Objects":
        """These rows of every column, in this order."""
        listed = rows.tolist()
        take: Callable[[Array, Array], Array] = take_rows if NEW in listed else operator.getitem
        boxes, labels, names, corners, polygons, masks, keypoints, fields = self
        if masks is not None:
            masks = masks.select(rows) if isinstance(masks, DeferredMasks) else take(masks, rows)
        return Objects(
            take(boxes, rows),
            None if labels is None else take(labels, rows),
            None if names is None else _pick(names, listed, ""),
            None if corners is None else take(corners, rows),
            None if polygons is None else _pick(polygons, listed, ()),
            masks,
            None if keypoints is None else take(keypoints, rows),
            {name: take(column, rows) for name, column in fields.items()},
        )


def check_mask_stack(count: int, size: Size) -> None:
    limits.RECORD_BYTES.check(count * size[0] * size[1], f"the stack of its {count:,} instance masks")


def take_rows(column: Array, rows: Array) -> Array:
    """`NEW` gives a row of zeros, or of empty bytes."""
    if NEW in rows.tolist():
        blank_row = np.zeros((1, *column.shape[1:]), column.dtype)
        if column.dtype == object:
            blank_row[...] = b""
        column = np.concatenate([column, blank_row])
    return column[rows]


def _pick(column: tuple[Cell, ...], rows: list[int], blank: Cell) -> tuple[Cell, ...]:
    return tuple([blank if row == NEW else column[row] for row in rows])
