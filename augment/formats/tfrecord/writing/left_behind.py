"""Naming the features that might lie on the picture, and that an export copies as they are."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.codecs import image_format
from augment.core.errors import RecordError
from augment.core.remedies import MapRole, Message, Remedy, SetOption
from augment.formats.tfrecord.features.boxes import count_boxes, is_per_box, numbers
from augment.formats.tfrecord.features.raw_shapes import infer_shape
from augment.formats.tfrecord.features.sequences import frames
from augment.formats.tfrecord.record import ExampleRecord
from augment.formats.tfrecord.schema import OWN_PREFIX, Schema
from augment.formats.tfrecord.schema_detection.evidence import named
from augment.formats.tfrecord.schema_detection.landmarks import POINT_WORDS
from augment.formats.writer import Setup
from tfrecord_io import Example

_PLACE_WORDS = (
    f"{POINT_WORDS}|polygons?|polylines?|contours?|corners|vertices|quads?|b?box(es)?|rects?|rois?|cent(er|re)s?"
    r"|[xy]s?|[xy]\d|[xy]_?(min|max)|c[xy]|coords?|coordinates|angles?|rle|densepose|homography|intrinsics"
)
_MAP_WORDS = r"masks?|seg|segmentation|heat_?maps?|depth|disparity|flow|density|b\d\d?a?"
_NOT_PLACES = "shape|size|ids?|count|num|names?|text|format|visib\\w+|scores?|confidences?|3d|rotation_y"
_COORDINATES_IN_TEXT = re.compile(rb"(\d+(\.\d+)?[\s,;\[\]()]+){3}\d")
_MOST_COORDINATES, _SMALLEST_MAP = 4000, 16 * 16
"""A longer list is no set of points, and a shorter one is no map of its own size."""
_LEAST_PIXELS, _SHARE_INSIDE = 2, 0.75
"""Above what coordinates are pixels, and how many of them must lie in the picture."""
_COORDINATES, _PIXELS = "coordinates", "pixels"


def name_what_stays(examples: Sequence[Example], source: Schema, target: Schema, setup: Setup) -> list[Message]:
    """A needless line costs the user a glance, and a missing one a training run, so whatever is in doubt is named."""
    looks = dict.fromkeys(target.other_pictures, _PIXELS)
    settled = {*target.role_keys, *(layer.key for layer in target.layers), *setup.options.drop}
    if target.label_vector and target.label_vector.storage == "list":
        settled.discard(target.label_vector.key)  # The targets of a regression may be points.
    for example in examples:
        with suppress(RecordError):
            looks |= _doubtful(example, source, settled | looks.keys())
    return [_message(key, what, setup.contents.roles is not None) for key, what in sorted(looks.items())]


def _message(key: str, what: str, can_map: bool) -> Message:
    remedies: list[Remedy] = [SetOption("To leave it out", "drop", key)]
    if what == _COORDINATES and can_map:
        remedies.insert(0, MapRole("If it is x and y of each point in turn, to move it", "keypoints", f"{key}:xy"))
    text = f'"{key}" looks like {what}, but is not understood. It stays as it is, and will not follow the picture.'
    return Message(text, tuple(remedies))


def _doubtful(example: Example, schema: Schema, settled: set[str]) -> Iterator[tuple[str, str]]:
    size = ExampleRecord(example, schema).shape()[:2]
    flat = frames(example, 1)[0]
    box_count = count_boxes(flat, schema.boxes)
    for key in flat:
        if key in settled or key.startswith(OWN_PREFIX) or not len(flat[key]):
            continue
        values, owners = numbers(flat, key), max(box_count, 1) if is_per_box(key, schema) else 1
        if _looks_like_pixels(values, flat[key], size) or (named(key, _MAP_WORDS) and _is_large(flat[key])):
            yield key, _PIXELS
        elif named(key, _NOT_PLACES):
            continue
        elif named(key, _PLACE_WORDS) or _has_coordinates_in_text(flat[key]) or _could_be_points(values, owners, size):
            yield key, _COORDINATES


def _looks_like_pixels(values: Array, stored: Array, size: Size) -> bool:
    """An image file, a value for each pixel, or a square of values, as a band at a coarser resolution is."""
    area = max(size[0] * size[1], 1)
    if len(values):
        is_square = len(values) >= _SMALLEST_MAP and math.isqrt(len(values)) ** 2 == len(values)
        return (len(values) % area == 0 and area > 1) or (is_square and infer_shape([values]) is not None)
    blobs = stored if stored.dtype == object else ()
    return any(image_format(data) or (len(data) >= _SMALLEST_MAP and len(data) % area == 0) for data in blobs)


def _is_large(stored: Array) -> bool:
    return (sum(map(len, stored)) if stored.dtype == object else len(stored)) >= _SMALLEST_MAP


def _has_coordinates_in_text(stored: Array) -> bool:
    return stored.dtype == object and any(_COORDINATES_IN_TEXT.search(data[:4096]) for data in stored)


def _could_be_points(values: Array, owners: int, size: Size) -> bool:
    """Pairs or triples that fit the picture, as fractions or as pixels, and that are no flags or probabilities."""
    each = len(values) // owners
    if not 2 <= each <= _MOST_COORDINATES or (each % 2 and each % 3):
        return False
    placed = values[np.isfinite(values) & (values != -1)].astype(np.float64)
    if np.isin(placed, (0, 1)).all() or math.isclose(placed.sum(), owners, abs_tol=1e-4):
        return False
    extent = max(size) if placed.max() > _LEAST_PIXELS else 1
    return bool(np.mean((placed >= 0) & (placed <= extent)) >= _SHARE_INSIDE)
