"""Boxes as the browser draws them. Where each goes, its colour and its faults are all decided here."""

import math
from typing import Any

import numpy as np

from augment.analysis.colours import as_hex
from augment.analysis.overlays import box_colours, seen_points
from augment.checks.boxes import Margins, faults_of_box
from augment.core.arrays import Array, Size
from augment.core.sample import Sample, box_captions, objects_of
from augment.datasets.description import finite

Box = dict[str, Any]
MAY_STICK_OUT = Margins(slack=math.inf)
_FAULTS_IN_WORDS = {
    "box_nan": "NaN",
    "box_in_pixels": "in pixels",
    "box_out_of_range": "out of range",
    "box_inverted": "inverted",
    "box_empty": "empty",
}


def boxes_of(sample: Sample, size: Size, margins: Margins = MAY_STICK_OUT) -> list[Box]:
    """Each with its polygons, oriented box and keypoints. Only stored boxes are held to the picture."""
    names, colours, objects = box_captions(sample), box_colours(sample), objects_of(sample)
    boxes = []
    for row, box in enumerate(sample.boxes.tolist()):
        faults = faults_of_box(box, margins)
        entry = {
            "box": list(map(finite, box)),
            "corners": _corners(box, faults, size),
            "faults": [_FAULTS_IN_WORDS[kind] for kind in faults],
            "name": names[row],
            "label": None if objects.labels is None else int(objects.labels[row]),
            "colour": as_hex(colours[row]),
            "origin": row,
        }
        if objects.polygons is not None:
            entry["polygons"] = list(map(as_vertices, objects.polygons[row]))
        if objects.oriented_boxes is not None and objects.oriented_boxes[row].any():  # A drawn box has none.
            entry["oriented"] = as_vertices(objects.oriented_boxes[row])
        if objects.keypoints is not None and len(objects.keypoints) == len(sample.boxes):
            entry["points"] = as_vertices(seen_points(objects.keypoints[row]))
        boxes.append(entry)
    return boxes


def as_vertices(points: Array) -> list[list[float]]:
    """Rounded to less than a pixel of any picture that is shown, since long numbers would double a message."""
    listed: list[list[float]] = points[np.isfinite(points).all(axis=1)].astype(float).round(4).tolist()
    return listed


def _corners(box: list[float], faults: list[str], size: Size) -> list[float]:
    """In order and on the picture, so that a faulty box is never hidden."""
    if "box_nan" in faults:
        return [0, 0, 1, 1]
    if "box_in_pixels" in faults:
        box = [side / length for side, length in zip(box, size * 2, strict=True)]
    (top, bottom), (left, right) = sorted(box[0::2]), sorted(box[1::2])
    return [min(max(side, 0), 1) for side in (top, left, bottom, right)]


def about_faults(boxes: list[Box]) -> str:
    """The pipeline drops or cuts faulty boxes before its first step, so no step can warn of them."""
    faulty = [box for box in boxes if box["faults"]]
    if not faulty:
        return ""
    faults = list(dict.fromkeys(fault for box in faulty for fault in box["faults"]))
    fate = "cut to the picture" if faults == [_FAULTS_IN_WORDS["box_out_of_range"]] else "left out or cut"
    return (
        f"Faulty boxes, {fate}: {len(faulty)} of {len(boxes)} ({', '.join(faults)}). "
        "Repair, on Browse's Check tab, mends them."
    )
