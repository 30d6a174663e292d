"""From an annotated image file to a record. Its annotations are measured against the picture."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from augment.core import codecs, limits
from augment.core.arrays import Array, Size, blank
from augment.core.errors import RecordError
from augment.core.findings import Problem
from augment.core.objects import DeferredMasks, check_mask_stack
from augment.core.sample import Content, Sample
from augment.formats.identify import describe_file
from augment.formats.image_files.annotated_image import AnnotatedImage, Box, MaskDrawer
from augment.formats.image_files.field_columns import Types, columns_of, filled
from augment.formats.image_files.masks.values import ColourIds
from augment.formats.image_files.object_masks import fill_polygons
from augment.formats.image_record import ImageRecord

_NO_IMAGE = blank((0, 0, 0))
_ENDINGS = {
    "jpeg": (".jpg", ".jpeg", ".jpe", ".jfif"),
    "tiff": (".tif", ".tiff"),
    "ppm": (".ppm", ".pgm"),
    "heic": (".heic", ".heif", ".avif"),
}


class Shared(NamedTuple):
    """What holds for all pictures of a split, so that their records have the same columns."""

    holds: frozenset[Content]
    value_range: tuple[float, float] | None
    class_ids: Mapping[str, int]
    fields: Types
    box_fields: Types
    flip_pairs: tuple[tuple[int, int], ...]
    colour_ids: ColourIds | None
    mostly_outlined: bool


def load(image: AnnotatedImage, shared: Shared) -> ImageRecord:
    data = image.file.read()
    if codecs.image_format(data) is None:
        raise RecordError(f"it is {describe_file(image.file)}")
    header = codecs.read_header(data)
    stated = image.size if image.size and min(image.size) > 0 else None
    if stated and max(stated) >= 2**31:
        raise RecordError(f"its annotation gives a size of {stated[1]}×{stated[0]}. Mend it.", "bad_annotation")
    # Some labelling tools obey the rotation tag and some do not. The size that they wrote tells which.
    stored = header.height, header.width
    sideways = stored != header.upright_size and (stated == stored or (not stated and _only_fits(image, stored)))
    drawn_on = stated or (stored if sideways else header.upright_size)
    known = {"name": image.file.readable_name, "fields": filled(image.fields or {}, shared.fields)}
    known |= _labels(image, shared.class_ids, "label_vector" in shared.holds)
    if image.boxes is not None:
        surface = _Surface(drawn_on, header.orientation if sideways else 1, header.upright_size, image.fractions)
        known |= _objects(image.boxes, surface, shared)
    return ImageRecord(
        data,
        Sample(_NO_IMAGE, **known),  # type: ignore[arg-type]
        image.mask.read() if image.mask else None,
        header.upright_size if sideways else drawn_on,
        shared.value_range,
        colour_ids=shared.colour_ids,
        layer_data={name: file.read() for name, file in (image.layers or {}).items()},
        file_name=image.file.name,
        lost_annotations=image.lost_annotations,
        was_annotated_sideways=sideways,
        problems=tuple(_problems(image, header.format, shared)),
    )


def _only_fits(image: AnnotatedImage, size: Size) -> bool:
    reach = np.max([box.corners[2:] for box in image.boxes or []] or [(0, 0)], axis=0)
    return not image.fractions and bool((reach <= size).all() and (reach > size[::-1]).any())


def _labels(image: AnnotatedImage, ids: Mapping[str, int], with_vector: bool) -> dict[str, Any]:
    known: dict[str, Any] = {}
    targets = image.targets
    if image.class_name is not None:
        known |= {"label": ids[image.class_name], "label_name": image.class_name}
        targets = targets or {image.class_name: 1}
    if with_vector and targets is not None:
        known["label_vector"] = np.zeros(max(ids.values(), default=-1) + 1)
        known["label_vector"][[ids[name] for name in targets]] = list(targets.values())
    return known


def _problems(image: AnnotatedImage, format: str, shared: Shared) -> Iterator[Problem]:
    if (ending := image.file.suffix) and ending not in _ENDINGS.get(format, (f".{format}",)):
        reason = f"the file is a {format.upper()}, although its name ends in {ending}. Some loaders go by the ending."
        yield Problem("wrong_ending", reason, severity="note")
    bare = [number for number, box in enumerate(image.boxes or []) if not box.has_mask]
    if bare and (shared.mostly_outlined or len(bare) < len(image.boxes or [])):
        reason = f"box {bare[0]} has no polygon or mask, unlike others. A segmentation model gets no outline for it."
        yield Problem("box_among_polygons", reason, severity="note")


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


def _objects(boxes: list[Box], surface: _Surface, shared: Shared) -> dict[str, Any]:
    corners = surface.place_points(np.reshape([box.corners for box in boxes], (-1, 2, 2)))
    if surface.orientation > 1:
        corners = np.sort(corners, axis=1)
    with np.errstate(over="ignore"):  # What float32 cannot hold becomes infinity, which the check reports.
        columns = {
            "boxes": corners.reshape(-1, 4).astype(np.float32),
            "box_labels": np.array([box.label for box in boxes], np.int64),
            "box_names": tuple(box.name for box in boxes),
            "box_fields": columns_of([box.fields for box in boxes], shared.box_fields),
            "keypoints": _keypoints(boxes, surface),
            "instance_masks": _masks(boxes, surface),
            "flip_pairs": shared.flip_pairs,
        }
        if "polygons" in shared.holds:
            columns["polygons"] = [[surface.place_points(p).astype(np.float32) for p in box.polygons] for box in boxes]
        if "oriented_boxes" in shared.holds:
            four_corners = np.reshape(list(map(_four_corners, boxes)), (-1, 4, 2))
            columns["oriented_boxes"] = surface.place_points(four_corners).astype(np.float32)
    return columns


def _four_corners(box: Box) -> Array:
    top, left, bottom, right = box.corners
    upright = (top, left), (top, right), (bottom, right), (bottom, left)
    return np.array(upright) if box.oriented is None else box.oriented


def _keypoints(boxes: list[Box], surface: _Surface) -> Array | None:
    if not (count := max((len(box.points) for box in boxes), default=0)):
        return None
    limits.RECORD_BYTES.check(24 * count * len(boxes), "the table of its keypoints")
    points = np.array([box.points + [(0, 0, 0)] * (count - len(box.points)) for box in boxes], np.float64)
    return np.concatenate([surface.place_points(points[..., :2]), np.trunc(points[..., 2:])], 2).astype(np.float32)


def _masks(boxes: list[Box], surface: _Surface) -> DeferredMasks | None:
    if not any(box.has_mask for box in boxes):
        return None
    limits.PIXELS.check(math.prod(surface.size), "the size in its annotation")
    return DeferredMasks(partial(_draw, [_drawer(box, surface) for box in boxes], surface), np.arange(len(boxes)))


def _drawer(box: Box, surface: _Surface) -> MaskDrawer | None:
    if box.read_mask:
        return box.read_mask(surface.size)
    scale = surface.size if surface.fractions else 1
    return partial(fill_polygons, [points * scale for points in box.polygons], surface.size) if box.has_mask else None


def _draw(drawers: list[MaskDrawer | None], surface: _Surface, rows: Array) -> Array:
    check_mask_stack(len(rows), surface.picture_size)
    stack = np.zeros((len(rows), *surface.picture_size), np.uint8)
    for plane, row in zip(stack, rows, strict=True):
        if draw := drawers[row]:
            plane[:] = surface.place_mask(draw())
    return stack
