"""The base of the writers that store each record as a row of named values. `containers/own_rows.py` reads them back."""

from typing import Any, NamedTuple, get_args

import numpy as np

from augment.core.geometry import corners_of
from augment.core.sample import Content, Sample
from augment.formats.containers import own_rows
from augment.formats.image_record import AREA, IMAGE_ID
from augment.formats.writer import Copy, Setup
from augment.formats.writing.coco_objects import class_ids, coco_objects, repeats_an_image_id, warn_of_lost_outlines
from augment.formats.writing.fields import plain_fields
from augment.formats.writing.outlines import in_pixels, keypoints_in_pixels
from augment.formats.writing.pictures import encode_map, encode_mask
from augment.formats.writing.sample_writer import SampleWriter


class Row(NamedTuple):
    values: dict[str, Any]
    """Every row of an export has the same keys, but for the source's fields."""
    picture: bytes
    mask: bytes | None
    layers: dict[str, bytes]
    warnings: list[str]


class RowWriter(SampleWriter):
    holds = frozenset(get_args(Content)) - {"frames"}
    obeys = (*SampleWriter.obeys, "drop")

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.classes, self.box_classes = setup.inventory.classes, setup.inventory.box_classes
        self.skeleton = setup.inventory.skeleton
        self.keeps_image_ids = self.splits.mirror_the_source and not any(map(repeats_an_image_id, setup.contents.parts))

    def row_of(self, copy: Copy) -> Row:
        sample, picture, warnings = self.prepare(copy)
        values = self.values_of(sample, copy, warnings)
        layers = {name: encode_map(layer) for name, layer in sample.layers.items() if name not in self.options.drop}
        mask = None if sample.mask is None else encode_mask(sample.mask, copy)
        return Row(values, picture, mask, layers, warnings)

    def values_of(self, sample: Sample, copy: Copy, warnings: list[str]) -> dict[str, Any]:
        holds, size = self.source_holds, (sample.image.shape[0], sample.image.shape[1])
        values: dict[str, Any] = {"file_name": sample.name, "height": size[0], "width": size[1]}
        if holds & {"label", "label_name"}:
            values |= self._label(sample)
        if "label_vector" in holds:
            vector = sample.label_vector if copy.label_vector is None else copy.label_vector
            values["label_vector"] = None if vector is None else vector.ravel().tolist()
        if "keypoints" in holds and not self.skeleton.points:
            points = sample.keypoints
            values["keypoints"] = None if points is None else keypoints_in_pixels(points.reshape(-1, 3), size)
        reserved: tuple[str, ...] = own_rows.OF_A_ROW
        if "boxes" in holds:
            values["objects"] = self._objects(sample, copy, warnings)
            if not (self.keeps_image_ids and IMAGE_ID in sample.fields):  # Evaluation needs one of its own.
                values[IMAGE_ID], reserved = copy.slot + 1, (*reserved, IMAGE_ID)
        values |= plain_fields(sample.fields, self.options.drop, reserved, warnings)
        return values | {own_rows.MARK: own_rows.mark_of(copy.stamp, self.flip_pairs or sample.flip_pairs)}

    def _label(self, sample: Sample) -> dict[str, Any]:
        if isinstance(sample.label, float) or (found := self.classes.find(sample.label, sample.label_name)) is None:
            return {"label": sample.label, "label_name": sample.label_name}
        return {"label": found, "label_name": self.classes.names[found]}

    def _objects(self, sample: Sample, copy: Copy, warnings: list[str]) -> dict[str, list[Any]]:
        """A list for each kind of value, with an entry for each object."""
        holds, size = self.source_holds, (sample.image.shape[0], sample.image.shape[1])
        found, ids = list(coco_objects(sample, self.has_moved(copy))), class_ids(sample, self.box_classes)
        warn_of_lost_outlines(found, copy, warnings)
        columns: dict[str, list[Any]] = {
            "bbox": [one.bbox for one in found],
            "category": ids,
            "name": [self.box_classes.names[number] for number in ids],
            AREA: [one.area for one in found],
        }
        if "polygons" in holds:
            columns["segmentation"] = [one.polygons for one in found]
        if "instance_masks" in holds:
            columns["mask_runs"] = [one.runs or "" for one in found]
        if "oriented_boxes" in holds:
            upright = corners_of(sample.boxes)
            corners = upright if sample.oriented_boxes is None else sample.oriented_boxes
            columns["oriented_box"] = [in_pixels(own, size) for own in corners]
        if self.skeleton.points:
            points = np.empty((len(found), 0, 3)) if sample.keypoints is None else sample.keypoints
            columns["keypoints"] = [keypoints_in_pixels(own, size, self.skeleton.points) for own in points]
        return columns | plain_fields(sample.box_fields, (*self.options.drop, AREA), own_rows.OF_OBJECTS, warnings)
