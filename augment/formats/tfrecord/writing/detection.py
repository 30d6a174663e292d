"""What the decoders of Model Garden and of the Object Detection API take for granted in a record with their keys."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from augment.core import codecs
from augment.core.arrays import Array, Size
from augment.core.objects import DeferredMasks, mask_rows
from augment.core.sample import changed, has_instance_masks, objects_of
from augment.formats.tfrecord.features.boxes import count_boxes, numbers, read_boxes
from augment.formats.tfrecord.features.object_masks import StoredMasks, has_object_masks
from augment.formats.tfrecord.record import ExampleRecord
from augment.formats.tfrecord.schema import API_BOXES, OBJECT_MASKS_KEY, OBJECT_PREFIX, Schema
from augment.formats.tfrecord.writing.conversion import SOURCE_ID
from augment.formats.writer import ORIGINAL, Copy
from tfrecord_io import Example
from tfrecord_io.example import listed

AREA_KEY = f"{OBJECT_PREFIX}area"


def has_api_keys(schema: Schema) -> bool:
    return bool(schema.image and schema.boxes and schema.boxes.keys == API_BOXES.keys and not schema.sequence)


def counting_areas(copy: Copy) -> tuple[Copy, dict[int, int]]:
    """With masks that note their areas, by row, as they are drawn. That saves decoding them again once written."""
    areas: dict[int, int] = {}
    if len(copy.frames) != 1 or not has_instance_masks(copy.sample):
        return copy, areas
    masks = objects_of(copy.sample).masks

    def draw(rows: Array) -> Array:
        assert masks is not None
        drawn = mask_rows(masks, rows)
        areas.update(zip(rows.tolist(), map(np.count_nonzero, drawn), strict=True))
        return drawn

    counted = changed(copy.sample, instance_masks=DeferredMasks(draw, np.arange(len(copy.sample.boxes))))
    return copy._replace(frames=[copy.frames[0]._replace(sample=counted)]), areas


@dataclass(frozen=True)
class DetectionKeys:
    schema: Schema
    moves_pixels: bool
    keypoints: int
    """For each box."""
    source_has_ids: bool

    @property
    def first_id(self) -> int:
        """For records that lack one. Those of the others are taken to be smaller than a billion."""
        return 10**9 if self.source_has_ids else 1

    def complete(self, example: Example, copy: Copy, mask_areas: Mapping[int, int]) -> None:
        """A TFRecord source's lists are the user's own, and are only kept true. `mask_areas` are all or none."""
        if not listed(example, SOURCE_ID):
            example[SOURCE_ID] = b"%d" % (self.first_id + copy.slot)  # Evaluation reads it as a number.
        is_converted = not isinstance(copy.source, ExampleRecord)
        has_stale_areas = self.moves_pixels and AREA_KEY in example
        if not (is_converted or has_stale_areas) or not (count := count_boxes(example, self.schema.boxes)):
            return
        if is_converted:
            self._give_each_box_a_mask(example, count)
            self._give_each_box_its_keypoints(example, count)
        if len(stated := numbers(example, AREA_KEY)) == count:
            areas = self._areas(example, self._still_true(stated, copy), mask_areas)
            is_whole = not is_converted and example.kind(AREA_KEY) == "int64"
            example[AREA_KEY] = np.rint(areas).astype(np.int64) if is_whole else areas
        elif is_converted and self.schema.instance_masks:  # The decoder would take the areas of the boxes.
            example[AREA_KEY] = self._areas(example, np.zeros(count), mask_areas)

    def _still_true(self, areas: Array, copy: Copy) -> Array:
        """With 0 for the others. Beside copies, which count pixels, an original's cannot be shares of the picture."""
        if not self.moves_pixels:
            return areas
        return np.where((areas > 1) & (copy.number == ORIGINAL), areas, 0)

    def _size(self, example: Example) -> Size:
        return ExampleRecord(example, self.schema).shape()[:2]

    def _give_each_box_a_mask(self, example: Example, count: int) -> None:
        if self.schema.instance_masks and OBJECT_MASKS_KEY not in example:
            blank = codecs.encode_png(np.zeros((*self._size(example), 1), np.uint8))
            example[OBJECT_MASKS_KEY] = np.array([blank] * count, object)

    def _give_each_box_its_keypoints(self, example: Example, count: int) -> None:
        """Those that are added are unseen."""
        for key, dtype in zip(self.schema.keypoints, (np.float32, np.float32, np.int64), strict=False):
            if len(stored := numbers(example, key)) < count * self.keypoints:
                rows = stored.reshape(count, len(stored) // count).astype(dtype)
                example[key] = np.pad(rows, [(0, 0), (0, self.keypoints - rows.shape[1])]).ravel()

    def _areas(self, example: Example, known: Array, mask_areas: Mapping[int, int]) -> Array:
        """Each that is not `known`, being 0 or NaN, is that of the object's mask in pixels, or else of its box."""
        areas, unknown = known.astype(np.float32), np.flatnonzero(~(known > 0))
        if not len(unknown):
            return areas
        size = self._size(example)
        boxes = read_boxes(example, self.schema.boxes, size)[unknown]
        areas[unknown] = np.prod((boxes[:, 2:] - boxes[:, :2]) * size, axis=1)
        if len(mask_areas) == len(known):
            areas[unknown] = [mask_areas[row] or areas[row] for row in unknown.tolist()]
        elif has_object_masks(example, self.schema, len(known)):
            masks = StoredMasks(example, self.schema.instance_masks or "", size, len(known))
            for row in unknown:
                areas[row] = np.count_nonzero(masks.draw(np.array([row]))) or areas[row]
        return areas
