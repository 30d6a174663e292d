"""A record of another format as an Example, with the keys of the TensorFlow Object Detection API."""

from dataclasses import replace

import numpy as np

from augment.core import codecs
from augment.core.arrays import Array
from augment.core.errors import RecordError
from augment.core.sample import Content, Sample, changed, objects_of
from augment.formats.image_record import IMAGE_ID, ImageRecord
from augment.formats.inventory import Skeleton
from augment.formats.record import Record
from augment.formats.tfrecord.features.masks import write_map
from augment.formats.tfrecord.features.object_masks import write_object_masks
from augment.formats.tfrecord.features.points import write_polygons
from augment.formats.tfrecord.record import ExampleRecord
from augment.formats.tfrecord.schema import (
    API_BOXES,
    API_IMAGE,
    API_MASK,
    DETECTION_API,
    FLIP_PAIRS_KEY,
    LABEL_VECTOR_KEY,
    LAYER_PREFIX,
    OBJECT_MASKS_KEY,
    OBJECT_PREFIX,
    ORIENTED_BOXES_KEY,
    PICTURE_KEYPOINTS,
    Pixels,
    Schema,
)
from tfrecord_io import Example
from tfrecord_io.tensor import serialize_tensor

SOURCE_ID = "image/source_id"


def converted_schema(holds: frozenset[Content], value_range: tuple[float, float] | None, skeleton: Skeleton) -> Schema:
    schema = replace(DETECTION_API, image=replace(API_IMAGE, range=value_range))
    if "label" not in holds:
        schema = replace(schema, label=None, label_text=None)
    if "boxes" not in holds:
        schema = replace(schema, boxes=None, box_label=None, box_text=None)
    return replace(
        schema,
        mask=API_MASK if "mask" in holds else None,
        instance_masks=schema.instance_masks if "instance_masks" in holds else None,
        keypoints=schema.keypoints if skeleton.points else (),
        landmarks=PICTURE_KEYPOINTS if "keypoints" in holds and not skeleton.points else None,
    )


def as_example(record: Record) -> Example:
    """An Example's own, which is not to be changed. Of another format, a new one in which files keep their bytes."""
    if isinstance(record, ExampleRecord):
        return record.example
    record = _image_record(record)
    size = record.header.upright_size
    sample, mask = changed(record.annotated, name=record.stored_name, layers=record.layers(size)), record.mask(size)
    keeps_mask_file = mask is not None and record.mask_data and codecs.is_plain_png(record.mask_data, mask)
    example = new_example(changed(sample, mask=None if keeps_mask_file else mask), record.data, mask_effort=1)
    if record.stated_size:
        example["image/height"], example["image/width"] = record.stated_size
    if keeps_mask_file:
        example[API_MASK.key] = record.mask_data
    return example


def mask_feature(mask: Array) -> Pixels:
    """A PNG cannot hold the id -1, or a float."""
    is_tensor = mask.dtype not in (np.uint8, np.uint16)
    return replace(API_MASK, storage="tensor" if is_tensor else "encoded", dtype=mask.dtype.name)


def without_object_masks(record: Record) -> Record:
    """A record of another format whose masks, which are costly to draw, are not wanted in its Example."""
    if not isinstance(record, ImageRecord):
        return record
    return replace(record, annotated=changed(record.annotated, instance_masks=None))


def augmented_example(record: Record, sample: Sample) -> Example:
    """Of a record of another format. It still has the source's picture, and keeps the very bytes of its name."""
    record = _image_record(record)
    return new_example(changed(sample, name=record.stored_name), record.data)


def _image_record(record: Record) -> ImageRecord:
    if not isinstance(record, ImageRecord):
        raise TypeError(f"A {type(record).__name__} has no conversion to an Example.")
    return record


def new_example(sample: Sample, image_file: bytes, mask_effort: int = 3) -> Example:
    """All of a sample but its pixels, for which `image_file` stands."""
    example = Example()
    for name, value in sample.fields.items():
        try:
            example[SOURCE_ID if name == IMAGE_ID else name] = str(value) if name == IMAGE_ID else value
        except (TypeError, ValueError):
            raise RecordError(f'its field "{name}" is neither numbers nor text, so no feature can hold it.') from None
    example[API_IMAGE.key], example["image/format"] = image_file, codecs.image_format(image_file) or ""
    scalars = {"image/filename": sample.name, "image/class/label": sample.label, "image/class/text": sample.label_name}
    for key, value in scalars.items():
        if value is not None:
            example[key] = value
    if sample.label_vector is not None:
        example[LABEL_VECTOR_KEY] = sample.label_vector
    if sample.flip_pairs:
        example[FLIP_PAIRS_KEY] = np.array(sample.flip_pairs, np.int64)
    if sample.keypoints is not None and sample.keypoints.ndim == 2:
        example.update(zip(PICTURE_KEYPOINTS.keys, _point_columns(sample.keypoints), strict=True))
    if sample.mask is not None:
        write_map(example, mask_feature(sample.mask), sample.mask)
    for name, layer in sample.layers.items():
        example[LAYER_PREFIX + name] = serialize_tensor(layer)
    columns = sample.box_labels, sample.polygons, sample.oriented_boxes
    if len(sample.boxes) or sample.box_fields or any(column is not None for column in columns):
        _write_objects(example, sample, mask_effort)
    return example


def _point_columns(keypoints: Array) -> tuple[Array, Array, Array]:
    """Visibility is stored as a whole number. It is rounded up, since 0 would say that the point is not there."""
    y, x, visibility = keypoints.reshape(-1, 3).T
    return y, x, np.nan_to_num(np.ceil(visibility), posinf=0, neginf=0).astype(np.int64)


def _write_objects(example: Example, sample: Sample, mask_effort: int) -> None:
    columns = dict(sample.box_fields)
    if sample.box_labels is not None:
        columns["class/label"] = sample.box_labels
    if sample.box_names is not None:
        columns["class/text"] = np.array(sample.box_names, object)
    example.update({OBJECT_PREFIX + name: column for name, column in columns.items()})
    if sample.keypoints is not None and sample.keypoints.ndim == 3:
        example.update(zip(DETECTION_API.keypoints, _point_columns(sample.keypoints), strict=True))
    example.update(zip(API_BOXES.keys, sample.boxes.T, strict=True))
    if (masks := objects_of(sample).masks) is not None:
        write_object_masks(example, OBJECT_MASKS_KEY, masks, effort=mask_effort)
    if sample.polygons is not None:
        write_polygons(example, sample.polygons)
    if sample.oriented_boxes is not None:
        example[ORIENTED_BOXES_KEY] = sample.oriented_boxes
