"""Writing an augmented sample's annotations over those of its source's Example. All else passes through."""

import numpy as np

from augment.core.errors import RecordError
from augment.core.remedies import SetOption
from augment.core.sample import Sample, objects_of
from augment.formats.tfrecord.features.boxes import keep_boxes, numbers, write_boxes
from augment.formats.tfrecord.features.landmarks import write_landmarks
from augment.formats.tfrecord.features.masks import write_map
from augment.formats.tfrecord.features.object_masks import MaskStorage, mask_storage, write_object_masks
from augment.formats.tfrecord.features.pixels import NOTHING
from augment.formats.tfrecord.features.points import write_keypoints, write_polygons
from augment.formats.tfrecord.schema import LABEL_VECTOR_KEY, ORIENTED_BOXES_KEY, Pixels, Schema
from augment.formats.tfrecord.writing.mixed import join_objects, overwrite_classes
from augment.formats.writer import Frame
from tfrecord_io import Example


def overwrite_annotations(example: Example, target: Schema, frame: Frame, moved: dict[str, Pixels]) -> None:
    """`moved` are the features of the layers that must follow the picture."""
    sample = frame.sample
    size = sample.image.shape[0], sample.image.shape[1]
    # These come first: a layer may have a file for each box, and how masks are stored shows in their number.
    _overwrite_layers(example, sample, moved)
    storage: MaskStorage = "files"
    if target.instance_masks:
        storage = mask_storage(example.get(target.instance_masks, NOTHING), len(frame.kept))
    if target.boxes and len(frame.kept):
        if sample.box_labels is None and len(numbers(example, target.box_label or "")):
            raise RecordError(f'"{target.box_label}" does not have one value for each box.', "box_lists")
        if frame.partners:
            storage = join_objects(example, target, frame) or storage
        elif len(sample.boxes) < len(frame.kept):
            keep_boxes(example, target, np.flatnonzero(frame.kept), len(frame.kept))
        if (frame.partners or len(sample.boxes) < len(frame.kept)) and "image/object/count" in example:
            example["image/object/count"] = len(sample.boxes)
        write_boxes(example, target.boxes, sample.boxes, size)
    if target.mask and sample.mask is not None:
        write_map(example, target.mask, sample.mask)
    if target.instance_masks and (masks := objects_of(sample).masks) is not None:
        write_object_masks(example, target.instance_masks, masks, storage)
    if target.landmarks and sample.keypoints is not None:
        write_landmarks(example, target.landmarks, sample.keypoints, size)
    elif sample.keypoints is not None:
        write_keypoints(example, target.keypoints, sample.keypoints)
    if sample.polygons is not None:
        write_polygons(example, sample.polygons)
    if sample.oriented_boxes is not None:
        example[ORIENTED_BOXES_KEY] = sample.oriented_boxes
    if frame.has_new_classes:
        overwrite_classes(example, target, sample)
    if sample.label_vector is not None and LABEL_VECTOR_KEY in example:
        example[LABEL_VECTOR_KEY] = sample.label_vector


def _overwrite_layers(example: Example, sample: Sample, moved: dict[str, Pixels]) -> None:
    for name, pixels in moved.items():
        if name in sample.layers:
            write_map(example, pixels, sample.layers[name])
        elif any(example.get(pixels.key, ())):
            remedies = (SetOption("To leave it out", "drop", pixels.key),)
            reason = f'"{pixels.key}" does not lie on this picture, as it does on others, so it cannot move with it.'
            raise RecordError(reason, "size_mismatch", remedies=remedies)
