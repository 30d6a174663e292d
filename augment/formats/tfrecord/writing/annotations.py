"""Writing an augmented sample's annotations over those of its source's Example. All else passes through."""

import numpy as np

from augment.core.errors import RecordError
from augment.core.remedies import SetOption
from augment.formats.tfrecord.features.boxes import keep_boxes, numbers, write_boxes
from augment.formats.tfrecord.features.masks import write_instance_masks, write_map
from augment.formats.tfrecord.features.points import write_keypoints, write_polygons
from augment.formats.tfrecord.schema import LABEL_VECTOR_KEY, ORIENTED_BOXES_KEY, Pixels, Schema
from augment.formats.writer import Frame
from tfrecord_io import Example


def overwrite_annotations(example: Example, target: Schema, frame: Frame, moved: dict[str, Pixels]) -> None:
    """`moved` are the features of the layers that must follow the picture."""
    sample = frame.sample
    if target.boxes and len(frame.kept):
        if sample.box_labels is None and len(numbers(example, target.box_label or "")):
            raise RecordError(f'"{target.box_label}" does not have one value for each box.', "box_lists")
        if len(sample.boxes) < len(frame.kept):
            keep_boxes(example, target, np.flatnonzero(frame.kept), len(frame.kept))
            if "image/object/count" in example:
                example["image/object/count"] = len(sample.boxes)
        write_boxes(example, target.boxes, sample.boxes, (sample.image.shape[0], sample.image.shape[1]))
    if target.mask and sample.mask is not None:
        write_map(example, target.mask, sample.mask)
    if target.instance_masks and sample.instance_masks is not None:
        write_instance_masks(example, target.instance_masks, sample.instance_masks)
    if sample.keypoints is not None:
        write_keypoints(example, target.keypoints, sample.keypoints)
    if sample.polygons is not None:
        write_polygons(example, sample.polygons)
    if sample.oriented_boxes is not None:
        example[ORIENTED_BOXES_KEY] = sample.oriented_boxes
    if sample.label_vector is not None:
        example[LABEL_VECTOR_KEY] = sample.label_vector
    for name, pixels in moved.items():
        if name in sample.layers:
            write_map(example, pixels, sample.layers[name])
        elif any(example.get(pixels.key, ())):
            remedies = (SetOption("To leave it out", "drop", pixels.key),)
            reason = f'"{pixels.key}" does not lie on this picture, as it does on others, so it cannot move with it.'
            raise RecordError(reason, "size_mismatch", remedies=remedies)
