"""One record's picture, which can be enlarged, and its objects as a table."""

from typing import Any

import numpy as np

from augment.analysis.overlays import seen_points
from augment.core.sample import Sample
from augment.ui.components.base.component import Component
from augment.ui.components.figure.cards import Card

_RECORD = Component("record", ("figure/figure.css", "record/record.css"))


def show(card: Card, sample: Sample) -> None:
    """`sample` need have no pixels."""
    columns = {name: cells for name, cells in _columns(card, sample).items() if any(cells)}
    _RECORD.show({"card": card, "table": {"header": list(columns), "rows": list(zip(*columns.values(), strict=True))}})


def _columns(card: Card, sample: Sample) -> dict[str, list[str]]:
    boxes = card["boxes"]
    top, left, bottom, right = (
        np.reshape([box["corners"] for box in boxes], (-1, 4)) * ([card["height"], card["width"]] * 2)
    ).T
    columns = {
        "Class": [box["name"] for box in boxes],
        "Id": ["" if box["label"] is None else str(box["label"]) for box in boxes],
        "At x, y": [f"{x:.0f}, {y:.0f}" for x, y in zip(left, top, strict=True)],
        "Size": [f"{width:.0f}×{height:.0f}" for width, height in zip(right - left, bottom - top, strict=True)],
        "Fault": [", ".join(box["faults"]) for box in boxes],
        "Vertices": [" + ".join(str(len(piece)) for piece in box.get("polygons", ())) for box in boxes],
    }
    if sample.keypoints is not None and sample.keypoints.ndim == 3 and len(sample.keypoints) == len(boxes):
        columns["Keypoints"] = [f"{len(seen_points(points))} of {len(points)}" for points in sample.keypoints]
    return columns | {name: list(map(_cell, column)) for name, column in sample.box_fields.items()}


def _cell(value: Any) -> str:
    if isinstance(value, bytes):
        return value[:40].decode(errors="replace")
    return f"{value:g}" if isinstance(value, float | np.floating) else str(value)[:40]
