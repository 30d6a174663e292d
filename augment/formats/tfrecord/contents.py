"""Settling the schema of some parts, and saying what they then hold."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from augment.core.errors import RecordError
from augment.core.findings import Problem
from augment.core.sample import Content
from augment.formats.contents import Contents
from augment.formats.parts import in_split
from augment.formats.record import Layout
from augment.formats.tfrecord.features.boxes import is_per_box
from augment.formats.tfrecord.features.masks import layer_features
from augment.formats.tfrecord.parts import ExamplePart, Shard
from augment.formats.tfrecord.schema import LABEL_VECTOR_KEY, ORIENTED_BOXES_KEY, OWN_PREFIX, POLYGONS_KEY, Schema
from augment.formats.tfrecord.schema_detection import detect
from augment.formats.tfrecord.verification import varying_features
from augment.storage.source import Source
from tfrecord_io import Example

_SEARCHED_RECORDS, _SEARCHED_BYTES = 5000, 1 << 25
_SAMPLED_FILES, _SAMPLED_RECORDS, _SAMPLED_BYTES = 4, 48, 1 << 20


@dataclass(frozen=True)
class ExampleContents(Contents):
    schema: Schema = field(default_factory=Schema)

    def odd_layouts(self, rows_of: Mapping[Layout, Sequence[int]]) -> Iterator[tuple[int, Problem]]:
        # A table's empty cell is a missing value, and no fault.
        return varying_features(self.schema, rows_of) if isinstance(self.parts[0], Shard) else iter(())


class Detected(NamedTuple):
    schema: Schema
    reasons: list[str]
    examples: list[Example]
    """Those that were looked at."""


def detect_schema(parts: Sequence[ExamplePart], source: Source, exported: Schema | None = None) -> Detected:
    """`exported` is the schema in an export's manifest, which holds unless the user overrules it."""
    chosen = in_split(parts, source)
    # Every split is sampled, so that all are read alike.
    examples = _first_examples([*chosen, *parts])
    if exported and not (source.map or source.shape or source.range):
        reasons = ["The export's manifest says how its records are stored."] if exported.image else []
        return Detected(exported, reasons, examples)
    wanted = {key for role, key in source.map.items() if key and role != "dtype" and ":" not in key}
    examples += _with_new_keys(chosen, examples, wanted) if wanted else []
    schema, reasons = detect(examples, source)
    # A detection set may open with a run of pictures that hold no object, and no key for one.
    unlabelled = schema.image and not (schema.boxes or schema.label or schema.label_text or schema.mask)
    if unlabelled and "image/encoded" in examples[0] and (later := _with_new_keys(chosen, examples, None)):
        schema, reasons = detect(examples := later + examples[: len(later)], source)
    return Detected(schema, reasons, examples)


def contents_of(format: str, parts: Sequence[ExamplePart], detected: Detected, **more: Any) -> ExampleContents:
    """The parts are read by this schema from now on."""
    schema = detected.schema
    for part in parts:
        part.schema = schema
    roles = {
        "image": schema.image and schema.image.key,
        "mask": schema.mask and schema.mask.key,
        "boxes": schema.boxes and ", ".join(schema.boxes.keys),
        "label": schema.label,
        "box_label": schema.box_label,
        "name": schema.name,
    }
    return ExampleContents(
        format,
        parts,
        _holds(schema, sorted({key for example in detected.examples for key in example})),
        reasons=detected.reasons,
        roles={role: key for role, key in roles.items() if isinstance(key, str)},
        other_pictures=schema.other_pictures,
        image_shape=schema.image.shape if schema.image else None,
        schema=schema,
        **more,
    )


def _holds(schema: Schema, keys: list[str]) -> frozenset[Content]:
    layers = layer_features(keys, schema)
    others = [key for key in keys if key not in (*schema.role_keys, *layers) and not key.startswith(OWN_PREFIX)]
    present: dict[Content, object] = {
        "image": schema.image,
        "frames": schema.sequence,
        "label": schema.label,
        "label_name": schema.label_text,
        "label_vector": LABEL_VECTOR_KEY in keys,
        "boxes": schema.boxes,
        "box_labels": schema.box_label,
        "box_names": schema.box_text,
        "oriented_boxes": ORIENTED_BOXES_KEY in keys,
        "polygons": POLYGONS_KEY in keys,
        "instance_masks": schema.instance_masks,
        "keypoints": schema.keypoints,
        "mask": schema.mask,
        "layers": layers,
        "fields": any(not is_per_box(key, schema) for key in others),
        "box_fields": any(is_per_box(key, schema) for key in others),
    }
    return frozenset(content for content, found in present.items() if found)


def _first_examples(parts: list[ExamplePart]) -> list[Example]:
    """A few records from each of the first files that have any, within a budget of bytes."""
    examples: list[Example] = []
    sampled = 0
    for part in dict.fromkeys(parts):
        before, size = len(examples), 0
        for load in islice(part.scan(), _SAMPLED_RECORDS):
            try:
                examples.append(load().example)
            except RecordError:
                continue
            size += len(examples[-1].serialize())
            if size > _SAMPLED_BYTES and len(examples) - before >= 3:
                break
        sampled += len(examples) > before
        if sampled == _SAMPLED_FILES:
            break
    return examples


def _with_new_keys(parts: list[ExamplePart], examples: list[Example], wanted: set[str] | None) -> list[Example]:
    """The first few records with keys that `examples` lack. For keys that the user named, the search has no end."""
    known = {key for example in examples for key in (*example, *example.lists)}
    found, size = list[Example](), 0
    loaders = (load for part in parts for load in part.scan())
    for load in islice(loaders, _SEARCHED_RECORDS if wanted is None else None if wanted - known else 0):
        with suppress(RecordError):
            example = load().example
            size += len(example.serialize())
            if (set(example) if wanted is None else wanted & set(example)) - known:
                found.append(example)
        if len(found) == 8 or (wanted is None and size > _SEARCHED_BYTES):
            break
    return found
