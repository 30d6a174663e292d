"""Labels and names."""

from typing import Any

import numpy as np

from augment.core.arrays import Array
from augment.formats.record import Labels
from augment.formats.tfrecord.features.boxes import numbers
from augment.formats.tfrecord.schema import Schema
from tfrecord_io import Example


def texts(example: Example, key: str | None) -> list[str]:
    if not key:
        return []
    return [v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in example.get(key, ())]


def _first_text(example: Example, key: str | None) -> str | None:
    return next(iter(texts(example, key)), None) if key else None


def one_hot_values(example: Example, key: str, storage: str) -> Array:
    if storage == "list":
        return numbers(example, key)
    data = example[key][0] if example.kind(key) == "bytes" and len(example[key]) else b""
    return np.frombuffer(data if len(data) % np.dtype(storage).itemsize == 0 else b"", storage)


def read_labels(example: Example, schema: Schema) -> Labels:
    label: Any = None
    if schema.label and len(values := one_hot_values(example, schema.label, schema.one_hot or "list")):
        label = int(values.argmax()) if schema.one_hot else values[0].item()
    ids = numbers(example, schema.box_label) if schema.box_label else None
    if ids is not None and ids.dtype.kind == "f":
        ids = np.nan_to_num(ids, posinf=0, neginf=0).astype(np.int64)
    name, label_name = _first_text(example, schema.name), _first_text(example, schema.label_text)
    return Labels(name, label, label_name or None, [] if ids is None else ids.tolist(), texts(example, schema.box_text))
