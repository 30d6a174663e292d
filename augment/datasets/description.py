"""A source and one of its records, in plain values fit for JSON or a table."""

import math
from typing import Any

from augment.core import codecs
from augment.core.arrays import Array
from augment.core.errors import RecordError
from augment.core.sample import Sample, box_captions
from augment.core.wording import byte_size
from augment.datasets.record_set import RecordSet
from augment.formats.tfrecord.decoding import frames
from augment.formats.tfrecord.stored_pixels import stored_bytes
from tfrecord_io import Example
from tfrecord_io.example import kind_of

_SHOWN_VALUES, _SHOWN_CHARACTERS = 8, 100


def describe(dataset: RecordSet, number: int) -> tuple[dict[str, Any], RecordError | None]:
    """What could be learnt, and what stopped the record from being read, if anything did."""
    found: dict[str, Any] = {
        "records": len(dataset),
        "format": dataset.format,
        "compression": dataset.compression,
    }
    found |= {"splits": split_sizes(dataset), "reading": dataset.reasons, "features": {}, "record": None}
    if number or len(dataset):
        address = dataset.address(number)
        try:
            example = dataset.example(address)
            found["features"] = describe_features(example)
            if dataset.schema.image:
                found["record"] = _describe_sample(dataset.decode(example, address)) | {
                    "orientation": orientation(dataset, example)
                }
        except RecordError as error:
            return found, error
    return found, None


def split_sizes(dataset: RecordSet) -> dict[str, int]:
    return {name: sum(len(part) for part in dataset.parts if part.split == name) for name in dataset.splits}


def describe_features(example: Example) -> dict[str, dict[str, Any]]:
    features = {
        key: {"kind": example.kind(key), "length": len(example[key]), "preview": preview(example[key])}
        for key in example
    }
    for key in example.lists:
        steps = example.steps(key)
        first = f", the first {preview(steps[0])}" if steps else ""
        kind = next((kind_of(step) for step in steps if len(step)), None)
        features[key] = {"kind": kind, "length": len(steps), "preview": f"{len(steps)} steps{first}"}
    return features


def preview(values: Array) -> str:
    shown = [
        _bytes(v) if isinstance(v, bytes) else f"{v:.6g}" if isinstance(v, float) else str(v)
        for v in values[:_SHOWN_VALUES].tolist()
    ]
    return ", ".join(shown) + (", …" if len(values) > _SHOWN_VALUES else "")


def _bytes(value: bytes) -> str:
    if name := codecs.image_format(value):
        return f"{name.upper()}, {byte_size(len(value))}"
    text = value[: 4 * _SHOWN_CHARACTERS].decode(errors="replace")[:_SHOWN_CHARACTERS]
    if "\ufffd" in text or not "".join(text.split()).isprintable():
        return f"{len(value):,} bytes: {value[:12].hex(' ')}{' …' if len(value) > 12 else ''}"
    return f'"{text}"' if len(text) < _SHOWN_CHARACTERS else f'"{text}…" ({byte_size(len(value))})'


def orientation(dataset: RecordSet, example: Example) -> int:
    image = dataset.schema.image
    if image is None or image.storage != "encoded":
        return 1
    return codecs.read_header(stored_bytes(frames(example, 1)[0], image)).orientation


def finite(value: Any) -> Any:
    """JSON has no NaN, and float32 has seven digits."""
    return (float(f"{value:.7g}") if math.isfinite(value) else None) if isinstance(value, float) else value


def _describe_sample(sample: Sample) -> dict[str, Any]:
    return {
        "name": sample.name,
        **dict(zip(("height", "width", "channels"), sample.image.shape, strict=True)),
        "label": finite(sample.label),
        "label_name": sample.label_name,
        "boxes": [list(map(finite, box)) for box in sample.boxes.tolist()],
        "box_labels": None if sample.box_labels is None else sample.box_labels.tolist(),
        "box_names": box_captions(sample),
        "has_mask": sample.mask is not None or sample.instance_masks is not None,
    }
