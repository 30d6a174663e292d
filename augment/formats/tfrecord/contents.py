"""Settling the schema of some parts, and saying what they then hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from augment.core.arrays import Size
from augment.core.findings import Problem
from augment.core.sample import Content
from augment.formats.contents import Contents, RowsOfLayout
from augment.formats.parts import in_split
from augment.formats.tfrecord.features.boxes import is_per_box
from augment.formats.tfrecord.features.labels import has_several_labels, read_label_vector
from augment.formats.tfrecord.features.masks import layer_features
from augment.formats.tfrecord.layouts import varying_features
from augment.formats.tfrecord.parts import ExamplePart, Shard
from augment.formats.tfrecord.sampling import first_examples, further_examples, search, with_keys
from augment.formats.tfrecord.schema import LABEL_VECTOR_KEY, ORIENTED_BOXES_KEY, OWN_PREFIX, POLYGONS_KEY, Schema
from augment.formats.tfrecord.schema_detection import detect
from augment.formats.tfrecord.schema_detection.evidence import Evidence, named
from augment.storage.source import Source
from tfrecord_io import Example


@dataclass(frozen=True)
class ExampleContents(Contents):
    schema: Schema = field(default_factory=Schema)

    def odd_layouts(self, rows_of: RowsOfLayout) -> Iterator[tuple[int, Problem]]:
        # A table's empty cell is a missing value, and no fault.
        return varying_features(self.schema, rows_of) if isinstance(self.parts[0], Shard) else iter(())


class Detected(NamedTuple):
    schema: Schema
    reasons: list[str]
    examples: list[Example]
    """Those that were looked at."""


def detect_schema(
    parts: Sequence[ExamplePart], source: Source, exported: Schema | None = None, patch_size: Size | None = None
) -> Detected:
    """`exported` is the schema in an export's manifest, which holds unless the user overrules it.

    `patch_size` is the size of the pictures, where a file beside the records gives it.
    """
    chosen = in_split(parts, source)
    # Every split is sampled, so that all are read alike.
    examples = first_examples([*chosen, *parts])
    if exported and not (source.map or source.shape or source.range):
        reasons = ["The export's manifest says how its records are stored."] if exported.image else []
        return Detected(exported, reasons, examples)
    known = {key for example in examples for key in (*example, *example.lists)}
    mapped = {key for role in source.map if role != "dtype" for key in Evidence(examples, source).mapped(role)}
    examples += with_keys(chosen, mapped - known) if mapped - known else []
    schema, reasons = detect(examples, source, patch_size)
    # A detection set may open with a run of pictures that hold no object, and no key for one.
    unlabelled = schema.image and not (schema.boxes or schema.label or schema.label_text or schema.mask)
    if unlabelled and "image/encoded" in examples[0] and (later := search(chosen, lambda e: not known.issuperset(e))):
        schema, reasons = detect(examples := later + examples[: len(later)], source, patch_size)
    # A set with several labels may open with a run of pictures that have one.
    may_have_several = schema.one_hot or named(schema.label or "", "labels|classes|categories|targets")
    if may_have_several and (later := search(parts, partial(has_several_labels, schema=schema))):
        schema, reasons = detect(examples := examples + later, source, patch_size)
    if schema.label_vector and schema.label_vector.storage == "ids":
        vectors = (read_label_vector(example, schema) for example in further_examples(parts))
        schema = schema.with_class_count(max((len(vector) for vector in vectors if vector is not None), default=0))
    return Detected(schema, reasons, examples)


def contents_of(format: str, parts: Sequence[ExamplePart], detected: Detected, **more: Any) -> ExampleContents:
    """The parts are read by this schema from now on."""
    schema = detected.schema
    for part in parts:
        part.schema = schema
    roles = {
        "image": schema.image and ", ".join(schema.image.keys),
        "mask": schema.mask and schema.mask.key,
        "boxes": schema.boxes and ", ".join(schema.boxes.keys),
        "label": schema.label or (schema.label_vector and schema.label_vector.key),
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
        divides_boxes=bool(schema.image and schema.boxes and schema.boxes.in_pixels),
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
        "label_vector": LABEL_VECTOR_KEY in keys or schema.label_vector,
        "boxes": schema.boxes,
        "box_labels": schema.box_label,
        "box_names": schema.box_text,
        "oriented_boxes": ORIENTED_BOXES_KEY in keys,
        "polygons": POLYGONS_KEY in keys,
        "instance_masks": schema.instance_masks,
        "keypoints": schema.keypoints or schema.landmarks,
        "mask": schema.mask,
        "layers": layers,
        "fields": any(not is_per_box(key, schema) for key in others),
        "box_fields": any(is_per_box(key, schema) for key in others),
    }
    return frozenset(content for content, found in present.items() if found)
