"""Any record as named features: its own, or those that an export would give it."""

import itertools
import os
from collections import deque
from collections.abc import Generator, Iterator, Mapping
from typing import Any

import numpy as np

from augment.core import codecs
from augment.core.arrays import Array
from augment.core.wording import byte_size
from augment.formats.contents import Contents
from augment.formats.record import Record
from augment.formats.tfrecord.contents import ExampleContents
from augment.formats.tfrecord.schema import API_BOXES, OBJECT_MASKS_KEY, POLYGONS_KEY
from augment.formats.tfrecord.writing.conversion import as_example
from tfrecord_io import Example, RecordFile, find_shards
from tfrecord_io.example import kind_of

_SHOWN_VALUES, _SHOWN_CHARACTERS = 8, 100


def features_of(record: Record, contents: Contents) -> Mapping[str, Array]:
    """Where only some pictures have masks of objects, the others get an empty list, so that all go in one batch."""
    example = as_example(record)
    if not isinstance(contents, ExampleContents) and "instance_masks" in contents.holds:
        example.setdefault(OBJECT_MASKS_KEY, np.empty(0, object))
    return example


def list_features(contents: Contents) -> set[str]:
    """The features that are lists even in a record where they hold one value."""
    if not isinstance(contents, ExampleContents):
        return {*API_BOXES.keys, OBJECT_MASKS_KEY}
    schema = contents.schema
    return {*schema.per_box, *(schema.boxes.keys if schema.boxes else ())}


def interleaved_examples(pattern: str | os.PathLike[str], cycle: int) -> Generator[Example, None, None]:
    """One from each of `cycle` open files in turn, as `tf.data`'s `interleave` gives them."""
    waiting = (iter(RecordFile(path)) for path in find_shards(pattern))
    turns = deque(itertools.islice(waiting, cycle))
    while turns:
        if (record := next(turns[0], None)) is not None:
            turns.rotate(-1)
            yield Example.parse(record)
        else:
            turns.popleft()
            turns.extend(itertools.islice(waiting, 1))


def describe_features(record: Record) -> dict[str, dict[str, Any]]:
    example = as_example(record)
    features = {
        key: {"kind": example.kind(key), "length": len(example[key]), "preview": _preview(example[key])}
        for key in example
    }
    if polygons := features.pop(POLYGONS_KEY, None):  # Last, and not as the bytes that would mean nothing to a reader.
        features[POLYGONS_KEY] = polygons | {"preview": "The vertices of each box's polygons"}
    for key in example.lists:
        steps = example.steps(key)
        first = f", the first {_preview(steps[0])}" if steps else ""
        kind = next((kind_of(step) for step in steps if len(step)), None)
        features[key] = {"kind": kind, "length": len(steps), "preview": f"{len(steps)} steps{first}"}
    return features


def feature_bytes(record: Record, key: str) -> list[bytes]:
    """The values of a feature that holds bytes, over all its steps if it has any."""
    return [value for values in _lists_of(record, key) if values.dtype == object for value in values]


def feature_in_full(record: Record, key: str) -> Iterator[str]:
    """Every value, as pieces of one text. A sequence has a line for each step."""
    for values in _lists_of(record, key):
        for number, value in enumerate(values):
            separator = "" if number == len(values) - 1 else "\n" if isinstance(value, bytes) else ", "
            if isinstance(value, bytes):
                yield (text if _is_text(text := value.decode(errors="replace")) else value.hex(" ")) + separator
            else:
                yield f"{value!s}{separator}"
        yield "\n"


def _lists_of(record: Record, key: str) -> list[Array]:
    example = as_example(record)
    return list(example.steps(key)) if key in example.lists else [example[key]] if key in example else []


def _is_text(decoded: str) -> bool:
    return "\ufffd" not in decoded and "".join(decoded.split()).isprintable()


def _preview(values: Array) -> str:
    shown = [
        _bytes(v) if isinstance(v, bytes) else f"{v:.6g}" if isinstance(v, float) else str(v)
        for v in values[:_SHOWN_VALUES].tolist()
    ]
    return ", ".join(shown) + (", …" if len(values) > _SHOWN_VALUES else "")


def _bytes(value: bytes) -> str:
    if name := codecs.image_format(value):
        return f"{name.upper()}, {byte_size(len(value))}"
    text = value[: 4 * _SHOWN_CHARACTERS].decode(errors="replace")[:_SHOWN_CHARACTERS]
    if not _is_text(text):
        return f"{len(value):,} bytes: {value[:12].hex(' ')}{' …' if len(value) > 12 else ''}"
    return f'"{text}"' if len(text) < _SHOWN_CHARACTERS else f'"{text}…" ({byte_size(len(value))})'
