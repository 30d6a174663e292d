"""The record of every format that stores an image file and annotations for it."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from augment.core import codecs
from augment.core.arrays import Array, Size, blank
from augment.core.sample import Sample, changed, objects_of, with_objects
from augment.formats.record import Labels, Record, Revision, Shape, Stamp, Verification, labels_of
from augment.formats.value_ranges import scale_to_unit


@dataclass(frozen=True, eq=False)
class ImageRecord(Record):
    """The picture is turned upright by its EXIF tag, and the annotations lie on it as it then is."""

    data: bytes
    annotated: Sample
    """Its image is not used. Its names may be a file's and a folder's, which can hold bytes that are no text."""
    mask_data: bytes | None = None
    """An image file of class ids, which stands for the sample's mask."""
    stated_size: Size | None = None
    """As the annotations give it, right or wrong."""
    range: tuple[float, float] | None = None
    """The stored values of black and white, if the user gave them."""
    exported_as: Stamp | None = None

    def sample(self) -> Sample:
        image = scale_to_unit(codecs.decode(self.data, upright=True), self.range)
        return self._with(image=image, mask=self.mask((image.shape[0], image.shape[1])))

    def annotations(self, shape: Shape | None = None) -> Sample:
        if shape is None:
            header = codecs.read_header(self.data)
            shape = (*header.upright_size, header.channels)
        return self._with(image=blank(shape), mask=None, layers={})

    def _with(self, **changes: Any) -> Sample:
        name, label_name = self.annotated.name, self.annotated.label_name
        names = {"name": name and printable(name), "label_name": label_name and printable(label_name)}
        return changed(self.annotated, **names, **changes)

    def mask(self, size: Size) -> Array | None:
        if not self.mask_data:
            return self.annotated.mask
        ids = codecs.decode(self.mask_data, ids=True)
        return ids[..., 0] if ids.shape[2] == 1 else ids

    def layers(self, size: Size) -> Mapping[str, Array]:
        return self.annotated.layers

    def labels(self) -> Labels:
        return labels_of(self._with())

    def image_file(self) -> bytes:
        return self.data

    def image_checksum(self) -> int:
        return zlib.crc32(self.data)

    def verify(self) -> Verification:
        channels, header = codecs.verify(self.data)[2], codecs.read_header(self.data)
        return Verification((*header.upright_size, channels), self.data, header, self.stated_size)

    def revised(self, revise: Callable[[Record], Revision]) -> Record:
        revision, changes = revise(self), dict[str, Any]()
        if not _is_alike(annotated := _revise(self.annotated, revision), self.annotated, revision.rows):
            changes["annotated"] = annotated
        if revision.stated_shape and revision.stated_shape[:2] != self.stated_size:
            changes["stated_size"] = revision.stated_shape[:2]
        if revision.image is not None:
            from augment.core.pixels import as_uint8  # Late, so that reading alone never loads Numba.

            changes |= {"data": codecs.encode_png(as_uint8(revision.image)), "range": None}
        return replace(self, **changes) if changes else self

    def stamp(self) -> Stamp | None:
        return self.exported_as


def printable(name: str) -> str:
    return name if name.isascii() else name.encode(errors="surrogateescape").decode(errors="replace")


def _revise(sample: Sample, revision: Revision) -> Sample:
    objects = objects_of(sample) if revision.rows is None else objects_of(sample).select(revision.rows)
    if revision.boxes is not None:
        objects = objects._replace(boxes=revision.boxes.astype(np.float32))
    if revision.box_labels is not None:
        objects = objects._replace(labels=revision.box_labels)
    if revision.box_names is not None:
        objects = objects._replace(names=tuple(revision.box_names))
    return with_objects(sample, objects, label=sample.label if revision.label is None else revision.label)


def _is_alike(new: Sample, old: Sample, rows: Array | None) -> bool:
    same_rows = rows is None or rows.tolist() == list(range(len(old.boxes)))
    same_boxes = same_rows and np.array_equal(new.boxes, old.boxes, equal_nan=True)
    same_ids = np.array_equal(np.asarray(new.box_labels), np.asarray(old.box_labels))
    return same_boxes and same_ids and (new.box_names, new.label) == (old.box_names, old.label)
