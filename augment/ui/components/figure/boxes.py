"""Boxes as the browser draws them. Where each goes, its colour and its faults are all decided here."""

import math
from collections.abc import Iterable
from typing import Any

from augment.checks.boxes import faults_of_box
from augment.core.arrays import Array, Size
from augment.core.sample import Sample, box_captions
from augment.datasets.description import finite

Box = dict[str, Any]
# Okabe and Ito's colours, which colour-blind people can tell apart.
PALETTE = ("#56b4e9", "#e69f00", "#009e73", "#f0e442", "#cc79a7", "#d55e00", "#3d9be0")
_FAULTS_IN_WORDS = {
    "box_nan": "NaN",
    "box_in_pixels": "in pixels",
    "box_out_of_range": "out of range",
    "box_inverted": "inverted",
    "box_empty": "empty",
}


def boxes_of(sample: Sample, rows: Array, origins: Iterable[int], size: Size, slack: float = math.inf) -> list[Box]:
    """`origins` say which of the sample's boxes each row is. Only stored boxes have a `slack` to be held to."""
    names, labels = box_captions(sample), sample.box_labels
    boxes = []
    for box, origin in zip(rows[:, :4].tolist(), map(int, origins), strict=True):
        faults = faults_of_box(box, slack)
        label = None if labels is None else int(labels[origin])
        boxes.append(
            {
                "box": list(map(finite, box)),
                "corners": _corners(box, faults, size),
                "faults": [_FAULTS_IN_WORDS[kind] for kind in faults],
                "name": names[origin],
                "label": label,
                "colour": _colour(label, names[origin]),
                "origin": origin,
            }
        )
    return boxes


def _corners(box: list[float], faults: list[str], size: Size) -> list[float]:
    """In order and on the picture, so that a faulty box is never hidden."""
    if "box_nan" in faults:
        return [0, 0, 1, 1]
    if "box_in_pixels" in faults:
        box = [side / length for side, length in zip(box, size * 2, strict=True)]
    (top, bottom), (left, right) = sorted(box[0::2]), sorted(box[1::2])
    return [min(max(side, 0), 1) for side in (top, left, bottom, right)]


def _colour(label: int | None, name: str) -> str:
    number = sum(map(ord, name)) if label is None else abs(label)
    return PALETTE[number % len(PALETTE)]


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
