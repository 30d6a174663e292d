"""Finding keypoints under keys of their own. A wrong guess would spoil them, so their layout must be beyond doubt."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import get_args

import numpy as np

from augment.core.arrays import Array
from augment.core.errors import AugscopeError, RecordError
from augment.formats.tfrecord.features.boxes import numbers
from augment.formats.tfrecord.features.landmarks import is_placed, stored_points
from augment.formats.tfrecord.schema import OBJECT_PREFIX, PICTURE_KEYPOINTS, Landmarks, PointOrder, Schema
from augment.formats.tfrecord.schema_detection.evidence import Evidence, mostly, named

POINT_WORDS = "landmarks?|marks|key_?points?|kpts?|kps|points|pts|joints"
_ORDERS: tuple[PointOrder, ...] = get_args(PointOrder)
_X = re.compile(r"(?<![a-zA-Z])[xX](?=s?(?![a-zA-Z]))|(?<=[a-z])X(?![a-z])")
_LEAST_PIXELS, _SLACK = 2, 0.05
"""Above what coordinates are pixels, and how far points may stick out."""
_GOOD_FIT, _BAD_FIT = 0.98, 0.9
"""The shares of points inside the picture from which a layout is believed, and below which it is refuted."""


def find_landmarks(evidence: Evidence, schema: Schema) -> Schema:
    if "keypoints" in evidence.source.map:
        schema, landmarks = replace(schema, keypoints=()), _mapped(evidence)
    else:
        landmarks = _detected(evidence, schema) if schema.image and not schema.keypoints else None
    if landmarks is None:
        return schema
    landmarks = replace(landmarks, in_pixels=_in_pixels(_points(evidence, landmarks)))
    if schema.boxes and (landmarks.keys[0] in schema.per_box or landmarks.keys[0].startswith(OBJECT_PREFIX)):
        landmarks = replace(landmarks, per_box=True)
    evidence.take(*landmarks.keys)
    listed = ", ".join(f'"{key}"' for key in landmarks.keys)
    evidence.say(f"The keypoints are {listed}, as {landmarks.order} in {'pixels' if landmarks.in_pixels else '0..1'}.")
    box_label = None if schema.box_label in landmarks.keys else schema.box_label
    return replace(schema, landmarks=landmarks, box_label=box_label)


def _mapped(evidence: Evidence) -> Landmarks | None:
    keys = evidence.mapped("keypoints")
    if not keys:
        return None
    layout = evidence.source.map["keypoints"].removeprefix(",".join(keys)).removeprefix(":")
    order = next((order for order in _ORDERS if order == layout), None)
    if order is None or (len(keys) > 1 and len(keys) % len(order)):
        raise AugscopeError(
            f'Say how the keypoints are stored, as in "{keys[0]}:xy". The order is one of {", ".join(_ORDERS)}, '
            "for one key, or for a key for each letter with commas between them."
        )
    if not _points(evidence, landmarks := Landmarks(tuple(keys), order)):
        raise AugscopeError(f'"{keys[0]}" does not hold points of {order}. Map another key, or another order.')
    return landmarks


def _detected(evidence: Evidence, schema: Schema) -> Landmarks | None:
    unused = [*evidence.free(), *(key for key in schema.per_box if key not in (schema.box_text, schema.instance_masks))]
    if set(PICTURE_KEYPOINTS.keys) <= set(unused):  # Our own keys, whose points a crop may have left outside.
        return PICTURE_KEYPOINTS
    keys = [key for key in unused if named(key, POINT_WORDS) and not named(key, "3d|world|z|xyz|num|count")]
    paired = _paired(evidence, keys)
    if paired and _fit(evidence, paired) >= _BAD_FIT:
        return paired
    return next(filter(None, (_interleaved(evidence, key) for key in keys if not _X.search(key))), None)


def _paired(evidence: Evidence, keys: list[str]) -> Landmarks | None:
    """Keys that differ only in an x and a y, such as "landmarks/x", or "landmarks/nose_x" for each point."""
    twins = {key: _X.sub(lambda x: "y" if x[0] == "x" else "Y", key) for key in keys}
    pairs = [(x, y) for x, y in twins.items() if y != x and y in keys]
    if not pairs:
        return None
    count = _lengths(evidence, pairs[0][0])
    seen = [key for key in keys if named(key, r"v|vis|visib\w+") and _lengths(evidence, key) == count]
    if len(pairs) == 1 and seen:
        return Landmarks((*pairs[0], seen[0]), "xyv")
    are_single = all(set(_lengths(evidence, x).values()) == {1} for x, _ in pairs)
    chosen = pairs if are_single and not pairs[0][0].startswith(OBJECT_PREFIX) else pairs[:1]
    return Landmarks(tuple(key for pair in chosen for key in pair))


def _lengths(evidence: Evidence, key: str) -> dict[int, int]:
    return {number: len(numbers(evidence.examples[number], key)) for number in evidence.column(key)}


def _interleaved(evidence: Evidence, key: str) -> Landmarks | None:
    """Its name gives the order, or else only one order keeps the points inside pictures that are not square."""
    lists = [numbers(evidence.examples[number], key) for number in evidence.column(key)]
    has_flags = all(len(values) % 3 == 0 and np.isin(values[2::3], (0, 1, 2)).all() for values in lists)
    if not has_flags and any(len(values) % 2 for values in lists):
        return None
    fits = {order: _fit(evidence, Landmarks((key,), order)) for order in _ORDERS if (len(order) == 3) == has_flags}
    for order, fit in fits.items():
        if named(key, f"{order[:2]}v?"):
            return Landmarks((key,), order) if fit >= _BAD_FIT else None
    best, other = sorted(fits, key=lambda order: -fits[order])
    if fits[best] < _GOOD_FIT or fits[other] >= _BAD_FIT or (not has_flags and _fits_in_halves(evidence, key)):
        return None
    return Landmarks((key,), best)


def _fits_in_halves(evidence: Evidence, key: str) -> bool:
    """Some store every x and then every y."""
    halves = {n: values.reshape(2, -1).T for n, values in _points(evidence, Landmarks((key,))).items()}
    return max(_share_inside(evidence, halves, order) for order in ("xy", "yx")) >= _GOOD_FIT


def _points(evidence: Evidence, landmarks: Landmarks) -> dict[int, Array]:
    found = {}
    for number in evidence.sizes:
        with suppress(RecordError):
            if len(points := stored_points(evidence.examples[number], landmarks)):
                found[number] = points
    return found


def _in_pixels(points: dict[int, Array]) -> bool:
    """Points that are marked as unseen may lie anywhere, so they count only if there are no others."""
    placed = [rows[is_placed(rows)] for rows in points.values()]
    seen = [rows[(rows[:, 2:] > 0).all(axis=1)] for rows in placed]
    telling = seen if any(map(len, seen)) else placed
    return mostly((rows[:, :2] > _LEAST_PIXELS).any() for rows in telling if len(rows))


def _fit(evidence: Evidence, landmarks: Landmarks) -> float:
    return _share_inside(evidence, _points(evidence, landmarks), landmarks.order)


def _share_inside(evidence: Evidence, points: dict[int, Array], order: str) -> float:
    """Of the points that are placed."""
    inside, in_pixels = list[bool](), _in_pixels(points)
    for number, rows in points.items():
        size = evidence.sizes[number][:: -1 if order[0] == "x" else 1]
        places = rows[is_placed(rows), :2] / (size if in_pixels else 1)
        inside += ((places >= -_SLACK) & (places <= 1 + _SLACK)).all(axis=1).ravel().tolist()
    return float(np.mean(inside)) if inside else 0
