"""Labels and names."""

from typing import Any

import numpy as np

from augment.core.arrays import Array
from augment.core.text import decode_name
from augment.formats.record import Labels
from augment.formats.tfrecord.features.boxes import listed_numbers, numbers
from augment.formats.tfrecord.schema import LABEL_VECTOR_KEY, LabelVector, Schema
from tfrecord_io import Example
from tfrecord_io.example import listed

MOST_CLASSES = 100_000
"""A greater number is an id or a measurement, and no class."""


def texts(example: Example, key: str | None) -> list[str]:
    if not key:
        return []
    if example.kind(key) == "bytes":
        return list(map(decode_name, listed(example, key)))
    return list(map(str, example.get(key, ())))


def _first_text(example: Example, key: str | None) -> str | None:
    return next(iter(texts(example, key)), None) if key else None


def is_one_hot(values: Array) -> bool:
    return 1 < len(values) <= MOST_CLASSES and np.count_nonzero(values) == 1 and values.max() == 1


def label_values(example: Example, key: str, storage: str) -> Array:
    if storage == "list":
        return numbers(example, key)
    data = example[key][0] if example.kind(key) == "bytes" and len(example[key]) else b""
    return np.frombuffer(data if len(data) % np.dtype(storage).itemsize == 0 else b"", storage)


def read_label_vector(example: Example, schema: Schema) -> Array | None:
    vector = LabelVector(LABEL_VECTOR_KEY) if LABEL_VECTOR_KEY in example else schema.vector
    if vector is None or vector.key not in example:
        return None
    if vector.storage == "ids":
        return _multi_hot(numbers(example, vector.key), vector.size)
    values = label_values(example, vector.key, vector.storage)
    with np.errstate(over="ignore"):
        return values.astype(np.float32) if len(values) else None


def _multi_hot(ids: Array, size: int) -> Array:
    """An id beyond the classes known makes the vector longer, and is not lost. A negative one pads the list."""
    known = ids[(ids >= 0) & (ids < MOST_CLASSES)].astype(np.int64)
    return (np.bincount(known, minlength=size) > 0).astype(np.float32)


def has_several_labels(example: Example, schema: Schema) -> bool:
    """Whether a record has more than the one label that the schema expects."""
    if schema.label is None:
        return False
    if schema.one_hot:
        return bool(np.count_nonzero(label_values(example, schema.label, schema.one_hot)) > 1)
    return len(numbers(example, schema.label)) > 1


def _label(example: Example, schema: Schema) -> Any:
    """None for a record with no class, or with several."""
    if schema.label is None:
        return None
    if schema.one_hot:
        values = label_values(example, schema.label, schema.one_hot)
        return int(values.argmax()) if np.count_nonzero(values) == 1 else None
    return stored[0] if len(stored := listed_numbers(example, schema.label)) == 1 else None


def read_labels(example: Example, schema: Schema) -> Labels:
    label = _label(example, schema)
    ids = listed_numbers(example, schema.box_label) if schema.box_label else []
    if ids and isinstance(ids[0], float):
        ids = [int(value) if abs(value) < 2**63 else 0 for value in ids]  # NaN is no id either.
    name, label_name = _first_text(example, schema.name), _first_text(example, schema.label_text)
    return Labels(name, label, label_name or None, ids, texts(example, schema.box_text))
