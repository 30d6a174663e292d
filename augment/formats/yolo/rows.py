"""A sample's objects as the rows of a YOLO label file. Ultralytics skips a whole picture for one value outside 0..1."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from augment.core.arrays import Array
from augment.core.geometry import corners_of
from augment.core.objects import Objects
from augment.formats.writer import BOX_CUT, Copy, YoloTask
from augment.formats.writing import outlines

_UNSEEN = -0.001
"""Where a keypoint has no visibility, Ultralytics takes a negative place for unseen, and refuses one under -0.01."""


@dataclass
class Rows:
    """The numbers that follow each object's class."""

    copy: Copy
    objects: Objects
    task: YoloTask
    pose_shape: tuple[int, int]
    warnings: list[str]

    def __iter__(self) -> Iterator[tuple[int, list[float]]]:
        """With the object's place in the sample. One that no row can describe is left out."""
        for row, corners in enumerate(self.objects.boxes.tolist()):
            box = self._box(*corners)
            if box is None:
                self.warnings.append("boxes that are inverted, empty, NaN or outside the picture were left out")
            elif self.task == "detect":
                yield row, box
            elif self.task == "pose":
                yield row, box + self._keypoints(row)
            elif (points := self._polygon(row) if self.task == "segment" else self._corners(row)) is not None:
                yield row, points[:, ::-1].ravel().tolist()
            else:
                self.warnings.append("objects whose outlines are not in the picture were left out")

    def _box(self, top: float, left: float, bottom: float, right: float) -> list[float] | None:
        if not (min(bottom, 1) > max(top, 0) and min(right, 1) > max(left, 0) and bottom > top and right > left):
            return None
        box = [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
        if all(0 <= value <= 1 for value in box):
            return box
        self.warnings.append(BOX_CUT)
        return self._box(max(top, 0), max(left, 0), min(bottom, 1), min(right, 1))

    def _keypoints(self, row: int) -> list[float]:
        count, values = self.pose_shape
        table = np.zeros((count, 3)) if values == 3 else np.full((count, 3), _UNSEEN)
        if self.objects.keypoints is not None:
            points = self.objects.keypoints[row]
            if len(points) > count:
                self.warnings.append(f"keypoints beyond the first {count} of a box were left out")
            points = points[:count]
            seen = np.flatnonzero((points[:, 2] > 0) & ((points[:, :2] >= 0) & (points[:, :2] <= 1)).all(axis=1))
            table[seen] = points[seen][:, [1, 0, 2]]
        return table[:, :values].ravel().tolist()

    def _polygon(self, row: int) -> Array | None:
        pieces = self.objects.polygons[row] if self.objects.polygons else ()
        if not pieces and (mask := outlines.mask_of(self.objects, row)) is not None:
            pieces = outlines.traced(mask)
        # A crop can keep a corner of the box, and nothing of the object.
        if not pieces and not any(frame.had_an_outline(row) for frame in self.copy.frames):
            self.warnings.append("objects with no outline got their boxes as outlines")
            return self._rectangle(row)
        cut = (outlines.cut_to_picture(piece) for piece in pieces if np.isfinite(piece).all())
        pieces = tuple(piece for piece in cut if len(piece) and outlines.area_of(piece))
        return outlines.joined(pieces) if pieces else None

    def _corners(self, row: int) -> Array | None:
        if self.objects.oriented_boxes is None or not np.isfinite(corners := self.objects.oriented_boxes[row]).all():
            return self._rectangle(row)
        if outlines.is_inside(corners):
            return np.asarray(corners)
        if not len(visible := outlines.cut_to_picture(corners)):
            return None
        self.warnings.append("oriented boxes that stuck out were cut to their visible part")
        return outlines.largest_quadrilateral(visible)

    def _rectangle(self, row: int) -> Array:
        return corners_of(np.clip(self.objects.boxes[row], 0, 1))
