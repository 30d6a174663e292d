"""Bringing partners' objects, and swapped or mixed classes, into an Example that keeps its keys and types."""

import numpy as np

from augment.core.arrays import Array
from augment.core.objects import stacked_rows
from augment.core.sample import Sample
from augment.formats.tfrecord.features.boxes import count_boxes, per_box_keys, per_box_values, tensor_in, write_numbers
from augment.formats.tfrecord.features.object_masks import MaskStorage, mask_storage
from augment.formats.tfrecord.schema import LabelVector, Schema
from augment.formats.tfrecord.writing.conversion import as_example
from augment.formats.writer import Frame
from tfrecord_io import Example
from tfrecord_io.tensor import serialize_tensor


def join_objects(example: Example, schema: Schema, frame: Frame) -> MaskStorage | None:
    """Gives each per-box feature the rows that are left of every source. Returns how their masks are stored."""
    sources = [example.copy(), *map(as_example, frame.partners)]
    counts = [count_boxes(source, schema.boxes) for source in sources]
    kept = np.split(frame.kept, np.cumsum(counts)[:-1])
    for key in dict.fromkeys(key for source in sources for key in per_box_keys(source, schema)):
        if key != schema.instance_masks:
            _join(example, key, sources, kept)
    # These are written afterwards, in the type that they have here. A record with no box may not show it.
    source, count = next((source, count) for source, count in zip(sources, counts, strict=True) if count)
    example.update({key: source[key] for key in (schema.boxes.keys if schema.boxes else ())})
    has_masks = schema.instance_masks is not None and schema.instance_masks in source
    return mask_storage(source[schema.instance_masks or ""], count) if has_masks else None


def _join(example: Example, key: str, sources: list[Example], kept: list[Array]) -> None:
    columns, tensor = [], None
    for source, own in zip(sources, kept, strict=True):
        rows = per_box_values(source[key], len(own)) if key in source and len(own) else None
        columns.append(None if rows is None else rows[own])
        tensor = tensor if rows is None else tensor_in(source[key])
    if any(rows is not None for rows in columns):
        rows = stacked_rows(columns, [int(own.sum()) for own in kept])
        example[key] = rows if tensor is None else serialize_tensor(rows.reshape(-1, *tensor.shape[1:]))


def overwrite_classes(example: Example, schema: Schema, sample: Sample) -> None:
    if schema.label and schema.one_hot and isinstance(sample.label, int) and sample.label_vector is not None:
        one_hot = np.arange(len(sample.label_vector)) == sample.label
        _write_vector(example, LabelVector(schema.label, schema.one_hot), one_hot.astype(np.float32))
    elif schema.label and not schema.one_hot and sample.label is not None:
        write_numbers(example, schema.label, np.array([sample.label]))
    if schema.label_text and sample.label_name is not None:
        example[schema.label_text] = sample.label_name
    if schema.label_vector and sample.label_vector is not None:
        _write_vector(example, schema.label_vector, sample.label_vector)
    if schema.box_label and sample.box_labels is not None and len(sample.boxes):
        write_numbers(example, schema.box_label, sample.box_labels)
    if schema.box_text and schema.box_text in example and sample.box_names:
        example[schema.box_text] = np.array(sample.box_names, object)


def _write_vector(example: Example, feature: LabelVector, vector: Array) -> None:
    """A feature of whole numbers cannot hold a share, so it gets every class that has any of the picture."""
    whole = np.where(vector > 0, np.maximum(np.rint(vector), 1), np.rint(vector))
    if feature.storage == "ids":
        write_numbers(example, feature.key, np.flatnonzero(vector > 0))
    elif feature.storage == "list":
        write_numbers(example, feature.key, whole if example.kind(feature.key) == "int64" else vector)
    else:
        is_float = np.dtype(feature.storage).kind == "f"
        example[feature.key] = (vector if is_float else whole).astype(feature.storage).tobytes()
