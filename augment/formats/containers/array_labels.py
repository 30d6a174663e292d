"""What an array of labels means: class ids, names, one-hot rows, or several labels or targets."""

from typing import NamedTuple

import numpy as np

from augment.core.arrays import Array
from augment.core.text import decode_name
from augment.formats.label_maps import Names


class ArrayLabels(NamedTuple):
    values: list[Array]
    """For each array: one label for each record, or one row of them."""
    names: Names


def read_labels(arrays: list[Array]) -> ArrayLabels:
    """All splits are judged together, since a small one may lack a class, or a record with two labels."""
    tables = [array.reshape(len(array), int(np.prod(array.shape[1:]))) for array in arrays]
    if any(table.dtype.kind in "US" for table in tables):
        texts = [[", ".join(as_texts(row)) for row in table] for table in tables]
        ids = {name: number for number, name in enumerate(sorted({name for column in texts for name in column}))}
        return ArrayLabels([np.array([ids[name] for name in column]) for column in texts], dict(enumerate(ids)))
    if all(table.shape[1] == 1 or _is_one_hot(table) for table in tables):
        columns = [table[:, 0] if table.shape[1] == 1 else table.argmax(axis=1) for table in tables]
        dtype = np.int64 if all(map(_is_whole, columns)) else np.float64
        return ArrayLabels([column.astype(dtype) for column in columns], {})
    with np.errstate(over="ignore"):
        return ArrayLabels([table.astype(np.float32) for table in tables], {})


def as_texts(values: Array) -> list[str]:
    if values.dtype.kind == "U":  # NumPy fails on a number that is no character.
        codes = values.astype(values.dtype.newbyteorder("<"))
        return [codes[n : n + 1].tobytes().decode("utf-32-le", "replace").rstrip("\0") for n in range(len(codes))]
    return [decode_name(item) if isinstance(item, bytes) else str(item) for item in values.tolist()]


def _is_one_hot(table: Array) -> bool:
    return bool(((table == 1).sum(axis=1) == 1).all() and ((table == 0) | (table == 1)).all())


def _is_whole(column: Array) -> bool:
    return column.dtype.kind != "f" or bool((np.abs(column) < 2.0**53).all() and (column == np.rint(column)).all())
