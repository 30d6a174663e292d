"""The objects on a picture, as one table with a row for each."""

import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np

from augment.core import limits
from augment.core.arrays import Array, Size
from augment.core.errors import RecordError
from augment.core.remedies import SetOption

Polygons = tuple[Array, ...]
"""The outline of one object: K×2 arrays of y and x in 0..1, one for each of its pieces."""
NEW = -1
"""Selects a blank row, for an object that is being added."""
Cell = TypeVar("Cell")
BOX_FLAGS = {"is_crowd": "(is_?)?crowd", "difficult": "(is_?)?difficult"}
"""The box fields that training needs, to leave a box out of the loss or the score, with the names that they go by."""


class DeferredMasks:
    """Instance masks that cost nothing until their pixels are asked for."""

    def __init__(self, draw: Callable[[Array], Array], rows: Array) -> None:
        """`draw` takes N row numbers and returns their N×H×W masks."""
        self._draw, self._rows = draw, rows

    def select(self, rows: Array) -> "DeferredMasks":
        return DeferredMasks(self._draw, np.append(self._rows, NEW)[rows])

    def __iter__(self) -> Iterator[Array]:
        """Each H×W mask in turn, so that only one is in memory."""
        for row in range(len(self._rows)):
            yield np.asarray(self.select(np.array([row])))[0]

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


def box_flags_among(names: Iterable[str]) -> dict[str, str]:
    """For each of `BOX_FLAGS` that is among these box fields, its name there."""
    found: dict[str, str] = {}
    for name in names:
        last_word = name.rpartition("/")[2].lower()
        found |= {flag: name for flag, words in BOX_FLAGS.items() if re.fullmatch(words, last_word)}
    return found


def check_mask_stack(count: int, size: Size, key: str = "image/object/mask") -> None:
    """For whoever draws `count` masks at once. `key` is the feature under which an export stores them."""
    if (needed := count * size[0] * size[1]) > limits.RECORD_BYTES.value:
        reason = limits.RECORD_BYTES.refusal(f"the stack of its {count:,} instance masks has {needed:,} bytes")
        raise RecordError(reason, remedies=(SetOption("To export the boxes alone", "drop", key),))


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
