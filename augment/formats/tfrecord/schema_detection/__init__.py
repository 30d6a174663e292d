"""Working out which feature is the picture, the label and the boxes. Names are hints; content decides."""

from dataclasses import replace

from augment.core.arrays import Size
from augment.core.errors import AugscopeError
from augment.core.wording import suggestion
from augment.formats.tfrecord.features.sequences import frames
from augment.formats.tfrecord.schema import Schema
from augment.formats.tfrecord.schema_detection.boxes import find_boxes
from augment.formats.tfrecord.schema_detection.evidence import Evidence
from augment.formats.tfrecord.schema_detection.image import find_image
from augment.formats.tfrecord.schema_detection.labels import find_label, find_name
from augment.formats.tfrecord.schema_detection.landmarks import find_landmarks
from augment.formats.tfrecord.schema_detection.maps import find_maps
from augment.formats.tfrecord.schema_detection.object_masks import find_object_masks
from augment.storage.source import Source
from tfrecord_io import Example

DTYPES = ("uint8", "int8", "uint16", "int16", "int32", "int64", "float16", "float32", "float64")
SIDES = ("ymin", "xmin", "ymax", "xmax")
ROLES = (
    "image",
    "mask",
    "label",
    "label_text",
    "label_vector",
    "name",
    "height",
    "width",
    "boxes",
    *SIDES,
    "box_label",
    "box_text",
    "instance_masks",
    "keypoints",
)


def detect(examples: list[Example], source: Source, patch_size: Size | None = None) -> tuple[Schema, list[str]]:
    """A schema for records like these, and the reasons for it."""
    flat = [frame for example in examples for frame in frames(example, 1 + 16 // len(examples))]
    evidence = Evidence(flat, source, patch_size)
    for role, key in source.map.items():
        if role == "dtype":
            if key not in DTYPES:
                raise AugscopeError(f'"{key}" is not a dtype of raw pixels. {suggestion(key, DTYPES)}')
            continue
        if role not in ROLES:
            raise AugscopeError(f'"{role}" is not a role that a feature can have. {suggestion(role, ROLES)}')
        if absent := [name for name in evidence.mapped(role) if name not in evidence.keys]:
            raise AugscopeError(f'{source.path} has no feature "{absent[0]}". {suggestion(absent[0], evidence.keys)}')
        if role in ("height", "width") and evidence.kind(key) == "bytes":
            raise AugscopeError(f'"{key}" holds no numbers, so it cannot be the {role}. Map another key.')
    image, others = find_image(evidence)
    schema = find_object_masks(evidence, find_boxes(evidence, Schema(image)), others)
    schema = find_maps(evidence, schema, others)
    for find in (find_landmarks, find_label, find_name):
        schema = find(evidence, schema)
    if schema.image and any(schema.image.key in example.lists for example in examples):
        evidence.say("The image is a feature list, so each record is a sequence of frames.")
        schema = replace(schema, sequence=True)
    return schema, evidence.reasons
