"""An image file with its annotations, as a reader parses them. Loading it measures them against the picture."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from augment.core import codecs, limits
from augment.core.arrays import Array, Size, blank
from augment.core.errors import RecordError
from augment.core.objects import DeferredMasks, check_mask_stack
from augment.core.sample import Sample
from augment.formats.identify import describe_file
from augment.formats.image_record import ImageRecord, printable
from augment.storage.files import File

Corners = tuple[float, float, float, float]
MaskDrawer = Callable[[Size], Array]


@dataclass(slots=True)
class Box:
    """One object. Its coordinates are in pixels, unless its image says `fractions`."""

    corners: Corners
    """ymin, xmin, ymax, xmax."""
    name: str
    fields: dict[str, int | float] = field(default_factory=dict)
    polygons: Sequence[Array] = ()
    """K×2 each: y and x."""
    draw_mask: MaskDrawer | None = None
    """At the size that was annotated."""
    points: list[tuple[float, float, float]] = field(default_factory=list)
    """y, x and visibility."""
    label: int = 0


@dataclass(slots=True)
class AnnotatedImage:
    file: File
    boxes: list[Box] | None = None
    size: Size | None = None
    """As the annotation states it."""
    fractions: bool = False
    split: str | None = None
    class_name: str | None = None
    label: int = 0
    mask: File | None = None

    def load(self, value_range: tuple[float, float] | None, with_polygons: bool) -> ImageRecord:
        """`with_polygons` is for the whole dataset, so that all its records have the same columns."""
        data = self.file.read()
        if codecs.image_format(data) is None:
            raise RecordError(f"it is {describe_file(self.file)}")
        header = codecs.read_header(data)
        stated = self.size if self.size and min(self.size) > 0 else None
        if stated and max(stated) >= 2**31:
            raise RecordError(f"its annotation gives a size of {stated[1]}×{stated[0]}. Mend it.", "bad_annotation")
        # Some labelling tools obey the rotation tag and some do not. The size that they wrote tells which.
        stored = header.height, header.width
        sideways = stored != header.upright_size and (stated == stored or (not stated and self._only_fits(stored)))
        drawn_on = stated or (stored if sideways else header.upright_size)
        known: dict[str, Any] = {"name": self.file.name}
        if self.class_name is not None:
            known |= {"label": self.label, "label_name": self.class_name}
        if self.boxes is not None:
            surface = _Surface(drawn_on, header.orientation if sideways else 1, header.upright_size, self.fractions)
            known |= _columns(self.boxes, surface)
            if with_polygons:
                known["polygons"] = [map(surface.place_points, box.polygons) for box in self.boxes]
        mask_data = self.mask.read() if self.mask else None
        stated_size = header.upright_size if sideways else drawn_on
        return ImageRecord(data, Sample(_NO_IMAGE, **known), mask_data, stated_size, value_range)

    def _only_fits(self, size: Size) -> bool:
        reach = np.max([box.corners[2:] for box in self.boxes or []] or [(0, 0)], axis=0)
        return not self.fractions and bool((reach <= size).all() and (reach > size[::-1]).any())


_NO_IMAGE = blank((0, 0, 0))


@dataclass(frozen=True)
class _Surface:
    """What the annotations were drawn on, and how that lies on the upright picture."""

    size: Size
    orientation: int
    picture_size: Size
    fractions: bool

    def place_points(self, points: Array) -> Array:
        points = points if self.fractions else np.divide(points, self.size)
        if self.orientation == 1:
            return points
        points = points[..., ::-1] if self.orientation > 4 else points
        return np.asarray(
            np.where([self.orientation in (3, 4, 7, 8), self.orientation in (2, 3, 6, 7)], 1 - points, points)
        )

    def place_mask(self, mask: Array) -> Array:
        mask = codecs.turn_upright(mask, self.orientation)
        if mask.shape == self.picture_size:
            return mask
        sides = zip(mask.shape, self.picture_size, strict=True)
        rows, columns = (((np.arange(new) + 0.5) * old / new).astype(int) for old, new in sides)
        return np.asarray(mask[np.ix_(rows, columns)])


def _columns(boxes: list[Box], surface: _Surface) -> dict[str, Any]:
    corners = surface.place_points(np.reshape([box.corners for box in boxes], (-1, 2, 2)))
    if surface.orientation > 1:
        corners = np.sort(corners, axis=1)
    field_names = dict.fromkeys(name for box in boxes for name in box.fields)
    with np.errstate(over="ignore"):  # What float32 cannot hold becomes infinity, which the check reports.
        columns = {
            "boxes": corners.reshape(-1, 4).astype(np.float32),
            "box_labels": np.array([box.label for box in boxes], np.int64),
            "box_names": tuple(printable(box.name) for box in boxes),
            "box_fields": {name: [box.fields.get(name, 0) for box in boxes] for name in field_names},
            "keypoints": _keypoints(boxes, surface),
            "instance_masks": _masks(boxes, surface),
        }
    return columns


def _keypoints(boxes: list[Box], surface: _Surface) -> Array | None:
    if not (count := max((len(box.points) for box in boxes), default=0)):
        return None
    limits.RECORD_BYTES.check(24 * count * len(boxes), "the table of its keypoints")
    points = np.array([box.points + [(0, 0, 0)] * (count - len(box.points)) for box in boxes], np.float64)
    return np.concatenate([surface.place_points(points[..., :2]), np.trunc(points[..., 2:])], 2).astype(np.float32)


def _masks(boxes: list[Box], surface: _Surface) -> DeferredMasks | None:
    if not any(box.draw_mask for box in boxes):
        return None
    limits.PIXELS.check(math.prod(surface.size), "the size in its annotation")
    check_mask_stack(len(boxes), max(surface.size, surface.picture_size, key=math.prod))
    # A polygon can always be drawn later. Any other form can be faulty, which reading the record must tell.
    masks = [box.draw_mask(surface.size) if box.draw_mask and not box.polygons else box.draw_mask for box in boxes]
    return DeferredMasks(partial(_draw, masks, surface), np.arange(len(boxes)))


def _draw(masks: list[Array | MaskDrawer | None], surface: _Surface, rows: Array) -> Array:
    stack = np.zeros((len(rows), *surface.picture_size), np.uint8)
    for plane, row in zip(stack, rows, strict=True):
        if (mask := masks[row]) is not None:
            plane[:] = surface.place_mask(mask(surface.size) if callable(mask) else mask)
    return stack
