"""A script's picture and targets as a `Sample`, and a result as the script expects them."""

import sys
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from augment.core.arrays import Array
from augment.core.errors import AugscopeError
from augment.core.sample import Sample
from augment.ops.parameters import FAR_BEYOND_WHITE
from augment.pipeline.training.boxes import MEANINGS, from_format, to_format

_MOST_CHANNELS_FIRST = 4
_TORCHVISION_FORMATS = {"XYXY": "pascal_voc", "XYWH": "coco"}
_ROW = "row"
_LABELS = ("labels", "class_labels", "box_labels", "category_ids")
_OF_THE_PICTURE = ("image_id", "size", "orig_size")
"""These may have as many values as there are boxes, by chance."""


def is_tensor(value: Any) -> bool:
    return (torch := sys.modules.get("torch")) is not None and isinstance(value, torch.Tensor)


def as_array(value: Any) -> Array:
    return np.asarray(value.detach().cpu() if is_tensor(value) else value)


def as_picture(image: Any) -> Array:
    if isinstance(image, Image.Image) and image.mode in ("P", "1", "CMYK", "YCbCr", "HSV", "LAB"):
        image = image.convert("L" if image.mode == "1" else "RGB")
    pixels = as_array(image)
    if pixels.ndim not in (2, 3) or pixels.dtype.kind not in "uif":
        got = f"an array of the shape {pixels.shape}" if pixels.ndim else f"a {type(image).__name__}"
        raise AugscopeError(f"An image is one PIL image, H×W×C array or C×H×W tensor, and this is {got}.")
    pixels = pixels.transpose(1, 2, 0) if is_tensor(image) and pixels.ndim == 3 else np.atleast_3d(pixels)
    if pixels.shape[0] <= _MOST_CHANNELS_FIRST < min(pixels.shape[1:]):
        raise AugscopeError(f"An array is H×W×C and a tensor C×H×W, and this one's shape is {tuple(image.shape)}.")
    if pixels.dtype.kind == "f" and pixels.size and pixels.max() > FAR_BEYOND_WHITE:
        warnings.warn(
            "An image of floats has values far above 1, which is white. Pass bytes, or divide by 255.", stacklevel=4
        )
    return pixels


def named_targets(target: Any) -> dict[str, Any]:
    """What follows the image in a dataset's item: a dict, boxes of torchvision, a mask, or a label."""
    if isinstance(target, Mapping):
        return dict(target)
    if hasattr(target, "canvas_size"):
        return {"boxes" if hasattr(target, "format") else "keypoints": target}
    if isinstance(target, list) and any(isinstance(member, Mapping) for member in target):
        raise AugscopeError('A list of annotations is not read. Give one dict with "boxes" and "labels".')
    is_a_map = isinstance(target, Image.Image) or len(getattr(target, "shape", ())) > 1
    return {"mask" if is_a_map else "label": target}


class Targets:
    """Boxes, keypoints and maps move. Whatever has one value for each box goes with its box, and the rest stays."""

    def __init__(self, pixels: Array, given: Mapping[str, Any], box_format: str | None) -> None:
        self._given, self._pixels, self._size = given, pixels, (pixels.shape[0], pixels.shape[1])
        self._box_key = next((key for key in ("bboxes", "boxes") if given.get(key) is not None), None)
        self._rows = [list(row) for row in _listed(given[self._box_key])] if self._box_key else []
        self._format = self._format_of(box_format)
        self._maps = {key: planes for key, value in given.items() if (planes := self._as_maps(key, value)) is not None}
        self._per_box = [key for key in given if self._box_key and self._is_per_box(key)]
        self._box_labels = next((key for key in self._per_box if _are_ids(given[key]) and "crowd" not in key), None)

    def sample(self) -> Sample:
        label, ids = self._given.get("label"), self._given[self._box_labels] if self._box_labels else None
        label = None if label is None or "label" in self._per_box else as_array(label)
        numbers = label if label is not None and label.dtype.kind in "biuf" else None
        return Sample(
            self._pixels,
            self._boxes(),
            box_labels=None if ids is None else as_array(ids).astype(np.int64),
            box_fields={_ROW: np.arange(len(self._rows))},
            label=numbers.item() if numbers is not None and not numbers.ndim else None,
            label_vector=numbers if numbers is not None and numbers.ndim == 1 else None,
            label_name=str(label) if label is not None and label.dtype.kind == "U" and not label.ndim else None,
            keypoints=self._keypoints(),
            mask=self._maps["mask"][0] if len(self._maps.get("mask", ())) == 1 else None,
            layers={
                f"{key} {n}": plane
                for key, planes in self._maps.items()
                for n, plane in enumerate(planes)
                if self._is_a_layer(key)
            },
        )

    def whole_sample(self) -> Sample:
        """For a result that stays a `Sample`: each target under the name that it has there."""
        sample, masks = self.sample(), self._maps.get("masks")
        has_a_mask_for_each_box = masks is not None and self._box_key and len(masks) == len(self._rows)
        moving = (self._box_key, self._box_labels, "label", "keypoints", *self._maps, *self._per_box)
        return replace(
            sample,
            box_fields={key: as_array(self._given[key]) for key in self._per_box if key != self._box_labels},
            instance_masks=np.reshape(masks or (), (-1, *self._size)) if has_a_mask_for_each_box else None,
            layers={
                name.removesuffix(" 0"): layer
                for name, layer in sample.layers.items()
                if not (has_a_mask_for_each_box and name.startswith("masks "))
            },
            fields={key: value for key, value in self._given.items() if key not in moving},
        )

    def nearest_layers(self) -> list[str]:
        """Masks may be floats, and must not be blended all the same."""
        keys = [key for key in self._maps if "mask" in key and self._is_a_layer(key)]
        return [f"{key} {n}" for key in keys for n in range(len(self._maps[key]))]

    def moved(self, result: Sample) -> dict[str, Any]:
        kept, size = result.box_fields[_ROW].tolist(), (result.image.shape[0], result.image.shape[1])
        moved = dict(self._given)
        moved |= {key: _picked(self._given[key], kept) for key in self._per_box}
        if self._box_key:
            boxes = to_format(result.boxes, self._format, size) if self._format else result.boxes
            rows = [box + self._rows[row][4:] for box, row in zip(boxes.tolist(), kept, strict=True)]
            width = np.shape(self._given[self._box_key])[-1] if self._rows else 4
            is_list = isinstance(self._given[self._box_key], list | tuple)
            moved[self._box_key] = rows if is_list else np.array(rows, np.float32).reshape(-1, width)
        if self._box_labels and result.box_labels is not None:
            moved[self._box_labels] = _like(result.box_labels, self._given[self._box_labels])
        if result.label is not None and result.label != as_array(self._given["label"]):
            moved["label"] = result.label
        if result.keypoints is not None:
            moved["keypoints"] = self._moved_keypoints(result.keypoints, size)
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

    def _is_per_box(self, key: str) -> bool:
        value = self._given[key]
        is_listed = isinstance(value, list | tuple) or bool(getattr(value, "shape", ()))
        is_other = key in (self._box_key, *self._maps, *_OF_THE_PICTURE) or key.startswith(("keypoint", "kp"))
        if key in _LABELS and is_listed and len(value) != len(self._rows):
            raise AugscopeError(f"{key} has {len(value)} values for {len(self._rows)} boxes. Give one for each.")
        return is_listed and not is_other and len(value) == len(self._rows)

    def _as_maps(self, key: str, value: Any) -> list[Array] | None:
        """Each H×W or H×W×C. There are several in a stack or a list."""
        if not (isinstance(value, Image.Image | np.ndarray) or is_tensor(value) or key == "masks") or value is None:
            return None
        is_stack = key == "masks" or (is_tensor(value) and value.ndim == 3)
        planes = list(map(as_array, value)) if is_stack else [as_array(value)]
        if (
            key != self._box_key
            and all(plane.shape[:2] == self._size for plane in planes)
            and (planes or key == "masks")
        ):
            return planes
        if "mask" in key or (key.startswith("image") and planes and planes[0].ndim > 1):
            raise AugscopeError(
                f"{key} has the shape {planes[0].shape}, and the image {self._size}. Make them the same size."
            )
        return None

    def _is_a_layer(self, key: str) -> bool:
        return key != "mask" or len(self._maps[key]) != 1

    def _moved_maps(self, key: str, result: Sample, kept: list[int]) -> Any:
        given, count = self._given[key], len(self._maps[key])
        planes = [result.layers[f"{key} {n}"] for n in range(count)] if self._is_a_layer(key) else [result.mask]
        if key == "masks" and self._box_key and count == len(self._rows):
            planes = [planes[row] for row in kept]
        if isinstance(given, list | tuple):
            return planes
        if key == "masks" or (is_tensor(given) and given.ndim == 3):
            return np.array(planes, as_array(given).dtype).reshape(
                len(planes), *result.image.shape[:2], *given.shape[3:]
            )
        return np.array(planes[0], order="C")

    def _points(self) -> Array | None:
        if (given := self._given.get("keypoints")) is None or not len(given):
            return None
        return as_array(given) if hasattr(given, "shape") else np.array([row[:2] for row in given], np.float64)

    def _keypoints(self) -> Array | None:
        """With N×K×3, the third number is a visibility. In a list of points it may be anything."""
        if (points := self._points()) is None:
            return None
        seen = points[..., 2:3] if points.ndim == 3 and points.shape[2] > 2 else np.ones((*points.shape[:-1], 1))
        # Albumentations gives the number of a pixel, whose middle lies half a pixel on.
        return np.concatenate([(points[..., 1::-1] + 0.5) / self._size, seen], -1).astype(np.float32)

    def _moved_keypoints(self, points: Array, size: tuple[int, int]) -> Any:
        given, places = self._given["keypoints"], (points[..., :2] * size - 0.5)[..., ::-1]
        if not hasattr(given, "shape"):
            return [[*place, *row[2:]] for place, row in zip(places.tolist(), given, strict=True)]
        rest = points[..., 2 : given.shape[2]] if points.ndim == 3 else as_array(given)[..., 2:]
        return np.concatenate([places, rest], -1).astype(np.float32)


def _listed(rows: Any) -> Any:
    return as_array(rows).tolist() if hasattr(rows, "shape") else rows


def _are_ids(values: Any) -> bool:
    return all(isinstance(value, int | np.integer) for value in _listed(values))


def _picked(values: Any, rows: list[int]) -> Any:
    return [values[row] for row in rows] if isinstance(values, list | tuple) else as_array(values)[rows]


def _like(values: Array, given: Any) -> Any:
    return values.tolist() if isinstance(given, list | tuple) else values.astype(as_array(given).dtype)
