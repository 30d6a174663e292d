"""Working out which feature is the picture, the label and the boxes. Names are hints; content decides."""

from dataclasses import replace

from augment.core.errors import AugscopeError
from augment.core.wording import suggestion
from augment.formats.tfrecord.features.sequences import frames
from augment.formats.tfrecord.schema import Schema
from augment.formats.tfrecord.schema_detection.boxes import find_boxes
from augment.formats.tfrecord.schema_detection.evidence import Evidence
from augment.formats.tfrecord.schema_detection.image_and_mask import find_pictures
from augment.formats.tfrecord.schema_detection.labels import find_label, find_name
from augment.storage.source import Source
from tfrecord_io import Example

DTYPES = ("uint8", "int8", "uint16", "int16", "int32", "int64", "float16", "float32", "float64")
SIDES = ("ymin", "xmin", "ymax", "xmax")
ROLES = (
    "image",
    "mask",
    "label",
    "label_text",
    "name",
    "height",
    "width",
    "boxes",
    *SIDES,
    "box_label",
    "box_text",
)


def detect(examples: list[Example], source: Source) -> tuple[Schema, list[str]]:
    """A schema for records like these, and the reasons for it."""
    evidence = Evidence([frame for example in examples for frame in frames(example, 1 + 16 // len(examples))], source)
    for role, key in source.map.items():
        if role == "dtype":
            if key not in DTYPES:
                raise AugscopeError(f'"{key}" is not a dtype of raw pixels. {suggestion(key, DTYPES)}')
            continue
        if role not in ROLES:
            raise AugscopeError(f'"{role}" is not a role that a feature can have. {suggestion(role, ROLES)}')
        if key and key.rpartition(":")[0] not in evidence.keys and key not in evidence.keys:
            raise AugscopeError(f'{source.path} has no feature "{key}". {suggestion(key, evidence.keys)}')
        if role in ("height", "width") and evidence.kind(key) == "bytes":
            raise AugscopeError(f'"{key}" holds no numbers, so it cannot be the {role}. Map another key.')
    schema = find_pictures(evidence)
    for find in (find_boxes, find_label, find_name):
        schema = find(evidence, schema)
    if schema.image and any(schema.image.key in example.lists for example in examples):
        evidence.say("The image is a feature list, so each record is a sequence of frames.")
        schema = replace(schema, sequence=True)
    return schema, evidence.reasons
