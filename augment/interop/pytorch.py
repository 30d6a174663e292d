"""A source with a pipeline, as a map-style dataset for PyTorch. Only `collate` needs torch itself."""

import ctypes
import importlib
import multiprocessing
from collections.abc import Collection
from multiprocessing.context import get_spawning_popen
from typing import Any

import numpy as np

from augment.core.errors import AugscopeError
from augment.core.wording import suggestion
from augment.datasets.dataset import Dataset
from augment.pipeline.pipeline import Pipeline

_PER_BOX = ("boxes", "box_labels", "instance_masks", "keypoints", "oriented_boxes")
_ON_REQUEST = ("polygons", "layers")
"""These are nested, which a loop that moves every tensor of a batch to a device does not expect."""


class Augmented:
    """Item `i` is a dict of arrays: `image` (C×H×W float32), `index`, and whichever annotations there are.

    The epoch is the copy number, so each epoch draws anew, and draws the same in every run.
    `include` adds "polygons" or "layers".
    """

    def __init__(self, dataset: Dataset, pipeline: Pipeline, *, include: Collection[str] = ()) -> None:
        self._include = (include,) if isinstance(include, str) else tuple(include)
        if unknown := [name for name in self._include if name not in _ON_REQUEST]:
            raise AugscopeError(f'"{unknown[0]}" cannot be included. {suggestion(unknown[0], _ON_REQUEST)}')
        self._dataset, self._pipeline = dataset, pipeline
        len(dataset)  # Index once, here, and not in each worker.
        self._epoch: Any = multiprocessing.RawValue(ctypes.c_int64, 0)

    def set_epoch(self, epoch: int) -> None:
        """Call it before each pass. The number is in shared memory, so persistent workers see it too."""
        self._epoch.value = epoch

    def __len__(self) -> int:
        return len(self._dataset)

    def __getitem__(self, number: int) -> dict[str, Any]:
        sample = self._pipeline(self._dataset[number], copy=self._epoch.value)
        item = {"image": np.ascontiguousarray(sample.image.transpose(2, 0, 1)), "index": sample.index}
        per_box = _PER_BOX if "boxes" in self._dataset._records.holds else ("keypoints",)
        values = {key: getattr(sample, key) for key in ("label", "label_vector", "mask", *per_box, *self._include)}
        return item | {key: value for key, value in values.items() if value is not None}

    def __getstate__(self) -> dict[str, Any]:
        # Shared memory can be handed only to a process that is being started.
        return self.__dict__ if get_spawning_popen() else self.__dict__ | {"_epoch": self._epoch.value}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if isinstance(self._epoch, int):
            self._epoch = multiprocessing.RawValue(ctypes.c_int64, self._epoch)


def collate(items: list[dict[str, Any]]) -> dict[str, Any]:
    """For `DataLoader(collate_fn=)`. Per-box values become lists of tensors, and the rest are stacked."""
    if len({item["image"].shape for item in items}) > 1:
        raise AugscopeError(
            'The images of a batch differ in shape. End the pipeline with a resize, and set "channels".'
        )
    return _batch(importlib.import_module("torch"), items, (*_PER_BOX, "polygons"))


def _batch(torch: Any, items: list[dict[str, Any]], unstacked: tuple[str, ...] = ()) -> dict[str, Any]:
    batch: dict[str, Any] = {}
    for key in dict.fromkeys(key for item in items for key in item):
        if any(isinstance(item.get(key), dict) for item in items):
            batch[key] = _batch(torch, [item.get(key, {}) for item in items])
            continue
        values = [_tensors(torch, key, item[key]) if key in item else None for item in items]
        batch[key] = values if key in unstacked or any(value is None for value in values) else torch.stack(values)
    return batch


def _tensors(torch: Any, key: str, value: Any) -> Any:
    if key == "polygons" and isinstance(value, tuple):
        return [[torch.as_tensor(piece) for piece in pieces] for pieces in value]
    return torch.as_tensor(value)
