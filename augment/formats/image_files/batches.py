"""Objects in columns, as a reader hands them over."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from augment.core.arrays import Array, Size
from augment.formats.image_files.annotated_image import Box, MaskDrawer
from augment.formats.image_files.field_columns import Value, as_value


class Outline(NamedTuple):
    """`Box` explains both."""

    polygons: Sequence[Array] = ()
    read_mask: Callable[[Size], MaskDrawer] | None = None


NO_OUTLINE = Outline()


class Outlines(Protocol):
    """A list, or something that parses each when it is asked for."""

    def __getitem__(self, row: int, /) -> Outline: ...


class FieldValues(NamedTuple):
    """Those of one field that have one type. A field may have several such."""

    name: str
    kind: type
    place: int
    """Among the fields of its object."""
    rows: Array
    values: Array


class Batch(NamedTuple):
    """N objects, of any pictures."""

    owners: Array
    """The number of each one's picture, in the order in which the pictures were collected."""
    places: Array
    """A picture's objects are sorted by these."""
    corners: Array
    names: Sequence[str]
    classes: Array
    """Places in `names`, all of which are used."""
    fields: Sequence[FieldValues]
    point_counts: Array
    points: Array
    """The keypoints of one object after the other: y, x and visibility."""
    oriented: dict[int, Array]
    """By row."""
    outlines: Outlines
    has_mask: Array
    has_polygons: bool


def batch_of(boxes: Sequence[Box], owners: Sequence[int], places: Sequence[int]) -> Batch:
    names: dict[str, int] = {}
    classes = [names.setdefault(box.name, len(names)) for box in boxes]
    by_field: dict[tuple[str, type, int], dict[int, Value]] = defaultdict(dict)
    for row, box in enumerate(boxes):
        for place, (name, found) in enumerate(box.fields.items()):
            if (value := as_value(found)) is not None:
                by_field[name, type(value), place][row] = value
    return Batch(
        owners=np.array(owners, np.int64),
        places=np.array(places, np.int64),
        corners=np.array([box.corners for box in boxes], np.float64).reshape(-1, 4),
        names=list(names),
        classes=np.array(classes, np.int64),
        fields=[field_values(*field, by_row) for field, by_row in by_field.items()],
        point_counts=np.array([len(box.points) for box in boxes], np.int64),
        points=np.array([point for box in boxes for point in box.points], np.float64).reshape(-1, 3),
        oriented={row: box.oriented for row, box in enumerate(boxes) if box.oriented is not None},
        outlines=[
            Outline(box.polygons, box.read_mask) if box.polygons or box.read_mask else NO_OUTLINE for box in boxes
        ],
        has_mask=np.array([box.has_mask for box in boxes], bool),
        has_polygons=any(box.polygons for box in boxes),
    )


def field_values(name: str, kind: type, place: int, by_row: dict[int, Value]) -> FieldValues:
    values: Array = np.array(list(by_row.values()), object if kind is str else kind)
    return FieldValues(name, kind, place, np.array(list(by_row)), values)
