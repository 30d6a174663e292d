"""Finding the boxes, and the features that have a value for each."""

import os
from dataclasses import replace
from itertools import permutations
from typing import get_args

import numpy as np

from augment.core.arrays import Array
from augment.core.errors import AugscopeError
from augment.formats.tfrecord.features.boxes import numbers, to_corners
from augment.formats.tfrecord.schema import API_BOXES, DETECTION_API, Boxes, BoxLayout, Schema
from augment.formats.tfrecord.schema_detection.evidence import Evidence, by_name, mostly, named
from augment.formats.tfrecord.schema_detection.labels import LABEL_WORDS
from augment.formats.tfrecord.schema_detection.landmarks import POINT_WORDS

_SIDE_WORDS = {
    "ymin": "y_?mins?|min_?y|y1|top",
    "xmin": "x_?mins?|min_?x|x1|left",
    "ymax": "y_?maxs?|y_?maxes|max_?y|y2|bottom",
    "xmax": "x_?maxs?|x_?maxes|max_?x|x2|right",
}
_LEAST_PIXELS, _SLACK, _GOOD_FIT = 2, 0.02, 0.9
"""Above what coordinates are pixels; how far fractions may stick out; the share of boxes that must be valid."""
_BOX_WORDS = "b?box|b?boxes|bounding_?box(es)?|rects?"
_PER_BOX_WORDS = "difficult|area|(is_?)?crowd|truncated|occluded|view|pose|weights?|scores?|group_of"
_NOT_CLASSES = f"{_PER_BOX_WORDS}|{POINT_WORDS}|masks?|id"


def find_boxes(evidence: Evidence, schema: Schema) -> Schema:
    boxes = _mapped_boxes(evidence) or _detected_boxes(evidence, has_picture=schema.image is not None)
    if boxes is None or evidence.source.map.get("boxes") == "":
        return schema
    rows = _rows(evidence, boxes.keys)
    for key in boxes.keys:
        if evidence.kind(key) == "bytes" and not evidence.is_tensor(key):
            raise AugscopeError(f'"{key}" holds no numbers, so it cannot be the boxes. Map another key.')
    # Under the API's own keys, pixels are a fault for `check` to report, not a convention.
    in_pixels = boxes != API_BOXES and mostly(bool(values.max() > _LEAST_PIXELS) for values in rows.values())
    boxes = replace(boxes, in_pixels=in_pixels)
    evidence.take(*boxes.keys)
    listed = ", ".join(f'"{key}"' for key in boxes.keys)
    evidence.say(f"The boxes are {listed}, as {boxes.layout} in {'pixels' if in_pixels else '0..1'}.")
    per_box = _per_box(evidence, boxes, {number: len(values) for number, values in rows.items()})
    ints = [key for key in per_box if evidence.kind(key) != "bytes" or evidence.is_tensor(key)]
    words = [key for key in per_box if key not in ints]
    plain = [[key for key in keys if not named(key, _NOT_CLASSES)] for keys in (ints, words)]
    points = [key for key in DETECTION_API.keypoints if key in evidence.keys]
    schema = replace(
        schema,
        boxes=boxes,
        box_label=evidence.choose("box_label", by_name(ints, *LABEL_WORDS) or plain[0][: len(plain[0]) == 1]),
        box_text=evidence.choose(
            "box_text", by_name(words, *LABEL_WORDS, "text|names?") or plain[1][: len(plain[1]) == 1]
        ),
        keypoints=tuple(points) if len(points) > 1 else (),
        per_box=tuple(per_box),
    )
    evidence.take(*per_box)
    return schema


def _rows(evidence: Evidence, keys: tuple[str, ...]) -> dict[int, Array]:
    rows = {}
    for number, example in enumerate(evidence.examples):
        columns = [numbers(example, key) for key in keys]
        if len({len(column) for column in columns}) == 1 and len(columns[0]) and sum(map(len, columns)) % 4 == 0:
            rows[number] = np.array(columns, np.float64).T.reshape(-1, 4)
    return rows


def _mapped_boxes(evidence: Evidence) -> Boxes | None:
    roles = evidence.source.map
    if sides := [roles[side] for side in _SIDE_WORDS if side in roles]:
        if len(sides) < 4:
            raise AugscopeError("Map all four of ymin, xmin, ymax and xmax, or one key as boxes.")
        return Boxes(tuple(sides))
    if key := roles.get("boxes"):
        name, _, layout = key.rpartition(":")
        if key in evidence.keys:
            return _with_layout(evidence, key) or Boxes((key,))
        if layout not in get_args(BoxLayout):
            raise AugscopeError(f'The layout of boxes is one of {", ".join(get_args(BoxLayout))}, not "{layout}".')
        return Boxes((name,), layout)  # type: ignore[arg-type]
    return None


def _detected_boxes(evidence: Evidence, has_picture: bool) -> Boxes | None:
    boxes = _named_boxes(evidence)
    if has_picture:
        return boxes or _unnamed_boxes(evidence)
    # With no picture, a name is not enough: "bbox_yaw" may be the heading of a car.
    is_believed = boxes is not None and (boxes == API_BOXES or _fit(evidence, boxes.keys, boxes.layout) >= _GOOD_FIT)
    return boxes if is_believed else None


def _named_boxes(evidence: Evidence) -> Boxes | None:
    if set(API_BOXES.keys) <= set(evidence.keys):
        return API_BOXES
    keys = evidence.free("float", "int64")
    near = by_name(keys, f"{_BOX_WORDS}|objects?")
    for layout, patterns, among in (
        ("yxyx", _SIDE_WORDS.values(), keys),
        (
            "cxcywh",
            (
                "cx|x_?cent(er|re)|cent(er|re)_?x",
                "cy|y_?cent(er|re)|cent(er|re)_?y",
                "w|widths?",
                "h|heights?",
            ),
            keys,
        ),
        ("xywh", (f"x|{_SIDE_WORDS['xmin']}", f"y|{_SIDE_WORDS['ymin']}", "w|widths?", "h|heights?"), near),
    ):
        if all(found := [by_name(among, pattern) for pattern in patterns]):
            return Boxes(tuple(matches[0] for matches in found), layout)  # type: ignore[arg-type]
    return next(filter(None, (_with_layout(evidence, key) for key in by_name(evidence.free(), _BOX_WORDS))), None)


def _fit(evidence: Evidence, keys: tuple[str, ...], layout: BoxLayout) -> float:
    """The share of the boxes that have an area and lie in the picture, when read so."""
    valid: list[bool] = []
    for number, rows in _rows(evidence, keys).items():
        corners = to_corners(rows, layout) / (
            evidence.sizes.get(number, (1e9, 1e9)) * 2 if rows.max() > _LEAST_PIXELS else 1
        )
        valid += np.ravel(
            (corners[:, 2:] > corners[:, :2]).all(1) & (corners >= -_SLACK).all(1) & (corners <= 1 + _SLACK).all(1)
        ).tolist()
    return float(np.mean(valid)) if valid else -1


def _with_layout(evidence: Evidence, key: str) -> Boxes | None:
    rows = _rows(evidence, (key,))
    if not mostly(number in rows for number in evidence.column(key)):
        return None
    layouts: list[BoxLayout] = list(get_args(BoxLayout))
    if mostly(bool(values.max() > _LEAST_PIXELS) for values in rows.values()):
        layouts = [*layouts[1:3], layouts[0], layouts[3]]  # Pixels usually come with x first.
    fits = {layout: _fit(evidence, (key,), layout) + named(key, layout) for layout in layouts}
    best, *rivals = [layout for layout in layouts if fits[layout] == max(fits.values())]
    if rivals:
        evidence.say(
            f'"{key}" fits {" and ".join(rivals)} as well as {best}. If one is right, map boxes={key}:{rivals[0]}.'
        )
    return Boxes((key,), best)


def _unnamed_boxes(evidence: Evidence) -> Boxes | None:
    floats = [
        key
        for key in evidence.free("float")
        if mostly(
            len(v) <= 4000 and v.min() >= -_SLACK and v.max() <= 1 + _SLACK for v in evidence.column(key).values()
        )
    ]
    for key in floats:
        if _fit(evidence, (key,), "yxyx") >= _GOOD_FIT and len(evidence.column(key)) > 1:
            return _with_layout(evidence, key)
    orders = [
        keys for keys in permutations(floats[:6], 4) if len(floats) <= 6 and _fit(evidence, keys, "yxyx") >= _GOOD_FIT
    ]
    if not orders:
        return None
    evidence.say("Four lists of fractions pair up as boxes, but no name says which is x. If they look wrong, map them.")
    return Boxes(max(orders, key=lambda keys: _whole_pixels(evidence, keys)))


def _whole_pixels(evidence: Evidence, keys: tuple[str, ...]) -> int:
    """Boxes are drawn on pixels, so the right axes give whole numbers."""
    pixels = [rows * (evidence.sizes[n] * 2) for n, rows in _rows(evidence, keys).items() if n in evidence.sizes]
    return sum(int((np.abs(values - np.rint(values)) < 1e-3).sum()) for values in pixels)


def _per_box(evidence: Evidence, boxes: Boxes, counts: dict[int, int]) -> list[str]:
    folder = os.path.commonprefix(boxes.keys).rpartition("/")[0].removesuffix("/bbox").removesuffix("/box")
    found = []
    for key in evidence.free():
        lengths = {
            n: len(numbers(evidence.examples[n], key)) or len(values) for n, values in evidence.column(key).items()
        }
        matches = [lengths.get(number) == count for number, count in counts.items() if count > 1]
        if folder not in ("", "image"):
            # A flag for the whole record can share the folder. It is there even when no box is.
            flag = set(lengths.values()) == {1} and (lengths.keys() > counts.keys() or not all(matches))
            belongs = key.startswith(f"{folder}/") and not named(key, "count|num_objects")
            belongs = belongs and (not flag or named(key, "|".join(LABEL_WORDS)))
        else:
            # With one box in every record seen, a length says nothing, and only the name can.
            belongs = not matches and named(key, "|".join([*LABEL_WORDS, _PER_BOX_WORDS]))
            belongs = belongs or bool(matches and all(matches) and not named(key, "shape|size"))
        if belongs or (matches and sum(matches) >= 0.8 * len(matches) and len(set(counts.values())) > 1):
            found.append(key)
    return found
