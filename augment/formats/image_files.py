"""A loose image file with its annotations, dressed as a record with the Object Detection API's keys."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from augment.core import codecs, limits
from augment.core.arrays import Array, Size
from augment.core.errors import RecordError
from augment.formats.identify import identify
from augment.formats.parts import Contents, LooseRecord, LooseRecords, Part
from augment.formats.split_names import settle, split_of_path
from augment.formats.tfrecord.decoding import check_instance_masks
from augment.formats.tfrecord.schema import DETECTION_API, Pixels
from augment.storage.files import File
from tfrecord_io import Example

_MASK = Pixels("image/segmentation/class/encoded")
Corners = tuple[float, float, float, float]


@dataclass(slots=True)
class Box:
    corners: Corners
    """ymin, xmin, ymax, xmax: in pixels, unless the item says `fractions`."""
    name: str
    extras: dict[str, int | float] = field(default_factory=dict)
    """Stored under image/object/."""
    outline: Callable[[Size], Array] | None = None
    """Draws the object's mask at the annotated size."""
    points: list[tuple[float, float, float]] = field(default_factory=list)
    """y, x and visibility."""
    label: int = 0


@dataclass(slots=True)
class Item:
    file: File
    boxes: list[Box] | None = None
    size: Size | None = None
    """As the annotation states it."""
    fractions: bool = False
    split: str | None = None
    class_name: str | None = None
    label: int = 0
    mask: File | None = None

    def load(self) -> Example:
        data = self.file.read()
        if codecs.image_format(data) is None:
            raise RecordError(f"it is {identify(self.file)}")
        header = codecs.read_header(data)
        stated = self.size if self.size and min(self.size) > 0 else None
        if stated and max(stated) >= 2**31:
            raise RecordError(f"its annotation gives a size of {stated[1]}×{stated[0]}. Mend it.", "bad_annotation")
        # Some labelling tools obey the rotation tag and some do not. The size that they wrote tells which.
        stored = header.height, header.width
        sideways = stored != header.upright_size and (stated == stored or (not stated and self._only_fits(stored)))
        drawn_on = stated or (stored if sideways else header.upright_size)
        height, width = header.upright_size if sideways else drawn_on
        features: dict[str, Any] = {
            "image/encoded": data,
            "image/format": header.format,
            "image/height": height,
            "image/width": width,
            "image/filename": self.file.name,
        }
        if self.class_name is not None:
            features |= {"image/class/label": self.label, "image/class/text": self.class_name}
        if self.mask:
            features[_MASK.key] = self.mask.read()
        if self.boxes is not None:
            features |= self._objects(drawn_on, header.orientation if sideways else 1, header.upright_size)
        return Example(features)

    def _only_fits(self, size: Size) -> bool:
        reach = np.max([box.corners[2:] for box in self.boxes or []] or [(0, 0)], axis=0)
        return not self.fractions and bool((reach <= size).all() and (reach > size[::-1]).any())

    def _objects(self, drawn_on: Size, orientation: int, actual: Size) -> dict[str, Any]:
        boxes, scale = self.boxes or [], np.array((1, 1) if self.fractions else drawn_on)
        corners = np.reshape([box.corners for box in boxes], (-1, 2, 2)) / scale
        if orientation > 1:
            corners = np.sort(_upright(corners, orientation), axis=1)
        extras = dict.fromkeys(key for box in boxes for key in box.extras)
        objects: dict[str, Any] = {
            **dict(
                zip(
                    ("bbox/ymin", "bbox/xmin", "bbox/ymax", "bbox/xmax"),
                    corners.reshape(-1, 4).T,
                    strict=True,
                )
            ),
            "class/label": np.array([box.label for box in boxes], np.int64),
            "class/text": np.array([box.name for box in boxes], object),
            **{key: [box.extras.get(key, 0) for box in boxes] for key in extras},
        }
        if any(box.outline for box in boxes):
            limits.PIXELS.check(math.prod(drawn_on), "the size in its annotation")
            check_instance_masks(len(boxes), max(drawn_on, actual, key=math.prod))
            masks = (box.outline(drawn_on) if box.outline else np.zeros(drawn_on, np.uint8) for box in boxes)
            upright = (_stretched(codecs.turn_upright(mask[..., None], orientation), actual) for mask in masks)
            objects["mask"] = [codecs.encode_png(mask, effort=1) for mask in upright]
        if count := max((len(box.points) for box in boxes), default=0):
            limits.RECORD_BYTES.check(24 * count * len(boxes), "the table of its keypoints")
            points = np.array([box.points + [(0, 0, 0)] * (count - len(box.points)) for box in boxes], np.float64)
            y, x = _upright(points[..., :2] / scale, orientation).reshape(-1, 2).T
            objects |= {
                "keypoint/y": y,
                "keypoint/x": x,
                "keypoint/visibility": points[..., 2].astype(np.int64),
            }
        return {f"image/object/{key}": values for key, values in objects.items()}


def _upright(points: Array, orientation: int) -> Array:
    points = points[..., ::-1] if orientation > 4 else points
    return np.where([orientation in (3, 4, 7, 8), orientation in (2, 3, 6, 7)], 1 - points, points)


def _stretched(mask: Array, size: Size) -> Array:
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(int) for old, new in zip(mask.shape, size, strict=False)
    )
    return mask if mask.shape[:2] == size else mask[np.ix_(rows, columns)]


def gather(format: str, items: Iterable[Item], box_ids: dict[str, int] | None = None, **more: Any) -> Contents:
    """Sorts items into splits, and numbers their classes: those of images from 0, and those of boxes from 1."""
    ordered = sorted(items, key=lambda item: item.file.name.encode(errors="surrogateescape"))
    boxes = [box for item in ordered for box in item.boxes or []]
    box_ids = dict(box_ids or {})
    unnumbered = sorted({box.name for box in boxes} - box_ids.keys())
    box_ids |= {name: number for number, name in enumerate(unnumbered, max(box_ids.values(), default=0) + 1)}
    class_ids = {name: n for n, name in enumerate(sorted({i.class_name for i in ordered if i.class_name is not None}))}
    for box in boxes:
        box.label = box_ids[box.name]
    groups: dict[str | None, list[LooseRecord]] = {}
    splits = settle(item.split or split_of_path(item.file.name, by_file_name=False) for item in ordered)
    for item, split in zip(ordered, splits, strict=True):
        item.label = class_ids.get(item.class_name or "", 0)
        groups.setdefault(split, []).append(LooseRecord(item.file, item.load))
    parts: list[Part] = [LooseRecords(split or format, entries, split) for split, entries in groups.items()]
    absent: dict[str, Any] = {} if class_ids else {"label": None, "label_text": None}
    if all(item.boxes is None for item in ordered):
        absent |= {"boxes": None, "box_label": None, "box_text": None}
    absent |= {} if any(box.outline for box in boxes) else {"instance_masks": None}
    absent |= {} if any(box.points for box in boxes) else {"keypoints": ()}
    absent |= {"mask": _MASK} if any(item.mask for item in ordered) else {}
    schema = replace(DETECTION_API, upright=True, **absent)
    classes, box_classes = ({number: name for name, number in ids.items()} for ids in (class_ids, box_ids))
    return Contents(format, parts, schema, classes, box_classes, **more)
