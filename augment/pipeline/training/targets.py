"""A script's picture and targets as a `Sample`, and a result as the script expects them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.errors import AugscopeError
from augment.core.sample import Sample
from augment.pipeline.training.boxes import MEANINGS, from_format, to_format
from augment.pipeline.training.pictures import as_array
from augment.pipeline.training.roles import key_of, roles_of

_TORCHVISION_FORMATS = {"XYXY": "pascal_voc", "XYWH": "coco"}
_ROW = "row"
_LABEL_KEYS = ("label", "labels", "target")


class Targets:
    """Boxes, keypoints and maps move. Whatever has one value for each box goes with its box, and the rest stays."""

    def __init__(self, pixels: Array, given: Mapping[str, Any], box_format: str | None) -> None:
        self._given, self._pixels, self._size = given, pixels, (pixels.shape[0], pixels.shape[1])
        self._roles = roles = roles_of(given, self._size)
        self._box_key, self._point_key = key_of(roles, "boxes"), key_of(roles, "keypoints")
        self._rows = [list(row) for row in _listed(given[self._box_key])] if self._box_key else []
        self._format = self._format_of(box_format)
        self._maps = {key: [as_array(given[key])] for key in roles if roles[key] == "map"}
        self._maps |= {key: list(map(as_array, given[key])) for key in roles if roles[key] == "stack"}
        self._per_box = [key for key in roles if roles[key] == "per box"]
        self._box_labels = next((key for key in self._per_box if _are_ids(given[key]) and "crowd" not in key), None)
        self._label_key = next(
            (key for key in _LABEL_KEYS if roles.get(key) == "other" and given[key] is not None), None
        )

    def sample(self) -> Sample:
        label = as_array(self._given[self._label_key] if self._label_key else None)
        is_numbers, ids = label.dtype.kind in "biuf", self._given[self._box_labels] if self._box_labels else None
        return Sample(
            self._pixels,
            self._boxes(),
            box_labels=None if ids is None else as_array(ids).astype(np.int64),
            box_fields={_ROW: np.arange(len(self._rows))},
            label=label.item() if is_numbers and not label.ndim else None,
            label_vector=label if is_numbers and label.ndim == 1 else None,
            label_name=str(label) if label.dtype.kind == "U" and not label.ndim else None,
            keypoints=self._keypoints(),
            mask=None if "mask" not in self._maps or self._is_a_layer("mask") else self._maps["mask"][0],
            layers={
                f"{key} {number}": plane
                for key in filter(self._is_a_layer, self._maps)
                for number, plane in enumerate(self._maps[key])
            },
        )

    def whole_sample(self) -> Sample:
        """For a result that stays a `Sample`: each target under the name that it has there."""
        sample = self.sample()
        if sample.label_name:
            raise AugscopeError(f'its label is the text "{sample.label_name}". Give the class\'s number.')
        layers = {name.removesuffix(" 0"): layer for name, layer in sample.layers.items()}
        masks = np.reshape(self._maps["masks"], (-1, *self._size)) if self._has_one_for_each_box("masks") else None
        return replace(
            sample,
            box_fields={key: as_array(self._given[key]) for key in self._per_box if key != self._box_labels},
            instance_masks=masks,
            layers={name: layer for name, layer in layers.items() if masks is None or name.split()[0] != "masks"},
            fields={k: v for k, v in self._given.items() if self._roles[k] == "other" and k != self._label_key},
        )

    def nearest_layers(self) -> list[str]:
        """Masks may be floats, and must not be blended all the same."""
        keys = [key for key in self._maps if "mask" in key and self._is_a_layer(key)]
        return [f"{key} {n}" for key in keys for n in range(len(self._maps[key]))]

    def moved(self, result: Sample) -> dict[str, Any]:
        kept, size = result.box_fields[_ROW].tolist(), (result.image.shape[0], result.image.shape[1])
        moved = dict(self._given) | {key: _picked(self._given[key], kept) for key in self._per_box}
        if self._box_key:
            moved[self._box_key] = self._moved_boxes(self._given[self._box_key], result.boxes, kept, size)
        if self._box_labels and result.box_labels is not None:
            moved[self._box_labels] = _like(result.box_labels, self._given[self._box_labels])
        if self._label_key and result.label not in (None, as_array(self._given[self._label_key]).tolist()):
            moved[self._label_key] = result.label
        if self._point_key and result.keypoints is not None:
            moved[self._point_key] = _moved_keypoints(self._given[self._point_key], result.keypoints, size)
        return moved | {key: self._moved_maps(key, result, kept) for key in self._maps}

    def _format_of(self, box_format: str | None) -> str | None:
        if stated := getattr(self._given.get(self._box_key or ""), "format", None):
            if stated.name not in _TORCHVISION_FORMATS:
                raise AugscopeError(f"Boxes in {stated.name} are not read. Convert them to XYXY.")
            return _TORCHVISION_FORMATS[stated.name]
        is_ours = self._box_key == "boxes" and all(value <= 1 for row in self._rows for value in row[:4])
        if self._box_key and not (box_format or is_ours):
            formats = "; ".join(f'"{name}" for {meaning}' for name, meaning in MEANINGS.items())
            raise AugscopeError(f"Say how the boxes are written, with transform(box_format=...): {formats}.")
        return box_format

    def _boxes(self) -> Array:
        try:
            boxes = np.array([row[:4] for row in self._rows], np.float64).reshape(len(self._rows), 4)
        except (ValueError, TypeError):
            raise AugscopeError(
                f"{self._box_key} must have a row for each box that begins with four numbers."
            ) from None
        return from_format(boxes, self._format, self._size) if self._format else boxes.astype(np.float32)

    def _moved_boxes(self, given: Any, boxes: Array, kept: list[int], size: Size) -> Any:
        """Whatever followed a row's four numbers stays with it."""
        boxes = to_format(boxes, self._format, size) if self._format else boxes
        rows = [box + self._rows[row][4:] for box, row in zip(boxes.tolist(), kept, strict=True)]
        width = len(self._rows[0]) if self._rows else 4
        return rows if isinstance(given, list | tuple) else np.array(rows, np.float32).reshape(-1, width)

    def _is_a_layer(self, key: str) -> bool:
        return key != "mask" or len(self._maps[key]) != 1

    def _has_one_for_each_box(self, key: str) -> bool:
        return key == "masks" and key in self._maps and bool(self._box_key) and len(self._maps[key]) == len(self._rows)

    def _moved_maps(self, key: str, result: Sample, kept: list[int]) -> Any:
        given, numbers = self._given[key], kept if self._has_one_for_each_box(key) else range(len(self._maps[key]))
        planes = [result.layers[f"{key} {n}"] for n in numbers] if self._is_a_layer(key) else [result.mask]
        if self._roles[key] == "map":
            return np.array(planes[0], order="C")
        if isinstance(given, list | tuple):
            return planes
        return np.array(planes, as_array(given).dtype).reshape(len(planes), *result.image.shape[:2], *given.shape[3:])

    def _keypoints(self) -> Array | None:
        """With N×K×3, the third number is a visibility. In a list of points it may be anything."""
        if self._point_key is None:
            return None
        given = self._given[self._point_key]
        points = as_array(given) if _is_an_array(given) else np.array([row[:2] for row in given], np.float64)
        seen = points[..., 2:3] if points.ndim == 3 and points.shape[2] > 2 else np.ones((*points.shape[:-1], 1))
        # Albumentations gives the number of a pixel, whose middle lies half a pixel on.
        placed = np.concatenate([(points[..., 1::-1] + 0.5) / self._size, seen], -1).astype(np.float32)
        return placed.reshape(-1, 3) if placed.ndim == 3 and len(placed) != len(self._rows) else placed


def _is_an_array(points: Any) -> bool:
    return hasattr(points, "shape") or isinstance(points[0][0], list | tuple)


def _moved_keypoints(given: Any, points: Array, size: Size) -> Any:
    places = (points[..., :2] * size - 0.5)[..., ::-1]
    if not _is_an_array(given):
        return [[*place, *row[2:]] for place, row in zip(places.tolist(), given, strict=True)]
    shape = as_array(given).shape
    if len(shape) == 2:
        return np.concatenate([places, as_array(given)[:, 2:]], -1).astype(np.float32)
    return np.concatenate([places, points[..., 2 : shape[2]]], -1).reshape(-1, *shape[1:]).astype(np.float32)


def _listed(rows: Any) -> Any:
    return as_array(rows).tolist() if hasattr(rows, "shape") else rows


def _are_ids(values: Any) -> bool:
    return all(isinstance(value, int | np.integer) for value in _listed(values))


def _picked(values: Any, rows: list[int]) -> Any:
    return [values[row] for row in rows] if isinstance(values, list | tuple) else as_array(values)[rows]


def _like(values: Array, given: Any) -> Any:
    return values.tolist() if isinstance(given, list | tuple) else values.astype(as_array(given).dtype)
