"""Finding the column of boxes, and telling COCO's order from corners. Hugging Face's datasets use both."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, NamedTuple

import numpy as np

from augment.core import codecs
from augment.core.arrays import Array
from augment.core.errors import RecordError
from augment.formats.tfrecord.rows import Cells

BOX_KEY = re.compile(r"(.*[/_])?b?box(es)?", re.IGNORECASE)
_ENOUGH_BOXES = 200
_SLACK = 1.02
"""Real boxes stick out a little."""
_LEAST_PIXELS = 2


class BoxColumn(NamedTuple):
    key: str
    layout: Literal["xywh", "xyxy"] | None
    """None where that is left to the detection of features."""

    @property
    def feature(self) -> str:
        """With the layout in its name, which a copy of these records is then read by too."""
        return f"{self.key}_{self.layout}" if self.layout else self.key


def find_boxes(rows: Iterable[Cells]) -> BoxColumn | None:
    """A stated area decides. Without one, COCO's x, y, width and height hold unless corners fit more boxes."""
    key, votes = None, list[Array]()
    for cells in rows:
        key = key or next((name for name in cells if BOX_KEY.fullmatch(name) and _are_boxes(cells[name])), None)
        if key and _are_boxes(cells.get(key)) and (size := _picture_size(cells)):
            votes.append(_fits(cells[key].reshape(-1, 4), size, cells.get(re.sub(r"[^/]*$", "area", key, count=1))))
        if sum(map(len, votes)) >= _ENOUGH_BOXES:
            break
    if not key or not votes:
        return BoxColumn(key, None) if key else None
    in_pixels, fit_as_xywh, fit_as_xyxy, area_as_xywh, area_as_xyxy = np.concatenate(votes).mean(axis=0)
    if in_pixels < 0.5 or max(fit_as_xywh, fit_as_xyxy) < 0.5:
        return BoxColumn(key, None)
    return BoxColumn(key, "xyxy" if fit_as_xyxy + area_as_xyxy > fit_as_xywh + area_as_xywh else "xywh")


def _are_boxes(values: object) -> bool:
    return isinstance(values, np.ndarray) and values.size % 4 == 0


def _picture_size(cells: Cells) -> tuple[int, int] | None:
    for value in cells.values():
        with suppress(RecordError):
            if isinstance(value, bytes) and codecs.image_format(value):
                return codecs.read_header(value).upright_size
    return None


def _fits(boxes: Array, size: tuple[int, int], areas: object) -> Array:
    """A row for each box, with the facts that `find_boxes` weighs."""
    start, rest, limit = boxes[:, :2].astype(float), boxes[:, 2:].astype(float), np.array(size[::-1]) * _SLACK
    has_areas = isinstance(areas, np.ndarray) and len(areas) == len(boxes)
    stated = np.asarray(areas, float) if has_areas else np.nan
    with np.errstate(all="ignore"):
        facts = [
            boxes.max(axis=1) > _LEAST_PIXELS,
            ((rest > 0) & (start + rest <= limit)).all(axis=1),
            ((rest > start) & (rest <= limit)).all(axis=1),
            np.isclose(rest.prod(axis=1), stated, rtol=0.02),
            np.isclose((rest - start).prod(axis=1), stated, rtol=0.02),
        ]
    return np.stack(facts, axis=1)
