"""A source with a pipeline, as a map-style dataset for PyTorch. Only `collate` needs torch itself."""

import ctypes
import importlib
import multiprocessing
import operator
from collections.abc import Collection
from multiprocessing.context import get_spawning_popen
from typing import Any

import numpy as np

from augment.core.arrays import Array
from augment.core.errors import AugscopeError
from augment.core.objects import BOX_FLAGS, box_flags_among
from augment.core.pool import Pool
from augment.core.sample import Sample
from augment.core.wording import suggestion
from augment.datasets.caching import CachedPool, CachedRecords
from augment.datasets.dataset import Dataset, Selection, as_selection
from augment.datasets.pool import Pools, RecordPool
from augment.datasets.record_set import Address
from augment.interop.items import Items
from augment.pipeline.apply import apply
from augment.pipeline.fusing import rows_needed
from augment.pipeline.pipeline import Pipeline, drawing_from
from augment.pipeline.plan import Plan
from augment.pipeline.steps import mixes
from augment.pipeline.training.boxes import checked_format, to_format

_PER_BOX = ("boxes", "box_labels", "instance_masks", "keypoints", "oriented_boxes")
_ON_REQUEST = ("polygons", "layers", "name", "fields", "box_fields")
"""These are text or nested, which a loop that moves every tensor of a batch to a device does not expect."""


class Augmented:
    """Item `i` is a dict of arrays: `image` (C×H×W float32), `index`, and whichever annotations there are.

    `dataset` is what `open_dataset` gives, a slice or a `Subset` of it, or any sequence of `Sample`s or of
    (image, target). The epoch is the copy number, so each epoch draws anew, and draws the same in every run.
    `include` adds "polygons", "layers", "name", "fields" or "box_fields". Boxes are ymin, xmin, ymax, xmax in 0..1,
    unless `box_format` is pascal_voc, coco, yolo or albumentations. Those of a target are read in that format too.
    A pipeline that mixes draws its partners from the dataset, unless it has been bound to another.
    `cache=True` keeps decoded pictures for all workers, up to 8 GB, or as many bytes as AUGSCOPE_MAX_CACHED_BYTES says.
    """

    def __init__(
        self,
        dataset: Any,
        pipeline: Pipeline,
        cache: bool = False,
        *,
        include: Collection[str] = (),
        box_format: str | None = None,
    ) -> None:
        self._include = (include,) if isinstance(include, str) else tuple(include)
        if unknown := [name for name in self._include if name not in _ON_REQUEST]:
            raise AugscopeError(f'"{unknown[0]}" cannot be included. {suggestion(unknown[0], _ON_REQUEST)}')
        self._box_format = checked_format(box_format or pipeline.settings.box_format)
        self._dataset = (
            dataset
            if isinstance(dataset, Dataset)
            else as_selection(dataset) or Items(dataset, self._box_format, cache)
        )
        self._pipeline = pipeline
        self._prepare()
        len(dataset)  # Index once, here, and not in each worker.
        self._cached = None
        if cache and self._records is not None:
            self._cached = CachedRecords(self._records, pipeline.settings.decode_min_side)
        if mixes(pipeline.steps) and self._records is not None and self._records.holds & {"label", "label_name"}:
            _ = self._records.inventory.classes  # Likewise: with no label map, it reads every record.
        pipeline._load_kernels()
        self._epoch: Any = multiprocessing.RawValue(ctypes.c_int64, 0)

    def _prepare(self) -> None:
        whole = self._dataset.dataset if isinstance(self._dataset, Selection) else self._dataset
        self._records = whole._records if isinstance(whole, Dataset) else None
        self._pools = Pools(self._dataset._records) if isinstance(self._dataset, Dataset) else None
        self._bound: dict[Pool, Pipeline] = {}
        if self._pools is None and self._pipeline.pool is None:
            self._pipeline = self._pipeline.bind(self._dataset)

    def set_epoch(self, epoch: int) -> None:
        """Call it before each pass. The number is in shared memory, so persistent workers see it too."""
        self._epoch.value = epoch

    def __len__(self) -> int:
        return len(self._dataset)

    def __getitem__(self, number: int) -> dict[str, Any]:
        given, plan = self._planned(operator.index(number), self._epoch.value)
        sample = apply(plan, given)
        item = {"image": sample.image.transpose(2, 0, 1), "index": sample.index}
        holds = _contents_of(given) if self._records is None else self._records.holds
        per_box = _PER_BOX if "boxes" in holds else ("keypoints",)
        values = {key: getattr(sample, key) for key in ("label", "label_vector", "mask", *per_box, *self._include)}
        if "box_fields" in holds:
            values |= _box_flags(sample)
        if "boxes" in holds and self._box_format:
            values["boxes"] = to_format(sample.boxes, self._box_format, sample.image.shape[:2])
        return item | {key: value for key, value in values.items() if value is not None}

    def _planned(self, number: int, copy: int) -> tuple[Sample, Plan]:
        """The sample may have only those pixels that the plan reads."""
        if (records := self._records) is None:
            return (sample := self._dataset[number]), self._pipeline._plan(sample, copy)
        address = records.asked_for(self._dataset.indices[number] if isinstance(self._dataset, Selection) else number)
        pipeline, min_side = self._bound_at(address), self._pipeline.settings.decode_min_side
        if self._cached:
            return (sample := self._cached.sample(address)), pipeline._plan(sample, copy)
        sample, pending = records.decode_later(records.record(address), address, records.index(address), min_side)
        plan = pipeline._plan(sample, copy)
        if pending and not pending.decode(rows_needed(plan, sample.image)):
            sample = records.sample(address, min_side)
        return sample, plan

    def _bound_at(self, address: Address) -> Pipeline:
        """The pipeline that mixes this record with those of the right split."""
        pool = self._pipeline.pool
        if pool is None and self._pools:
            pool = self._pools.at(address)
        if not isinstance(pool, RecordPool):
            return self._pipeline
        if pool not in self._bound:
            cached = self._cached if pool.dataset is self._records else None
            self._bound[pool] = drawing_from(self._pipeline, CachedPool(pool, cached) if cached else pool)
        return self._bound[pool]

    def __getstate__(self) -> dict[str, Any]:
        # Shared memory can be handed only to a process that is being started.
        return self.__dict__ if get_spawning_popen() else self.__dict__ | {"_epoch": self._epoch.value}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update({"_box_format": None, "_cached": None} | state)
        self._prepare()
        if isinstance(self._epoch, int):
            self._epoch = multiprocessing.RawValue(ctypes.c_int64, self._epoch)


def _contents_of(sample: Sample) -> set[str]:
    has_boxes = len(sample.boxes) or sample.box_labels is not None
    return {*["boxes"] * bool(has_boxes), *["box_fields"] * bool(sample.box_fields)}


def _box_flags(sample: Sample) -> dict[str, Array]:
    """Both, whichever this record has, so that every item has the same keys."""
    numeric = [name for name, column in sample.box_fields.items() if column.ndim == 1 and column.dtype.kind in "biuf"]
    stored = {flag: sample.box_fields[name] for flag, name in box_flags_among(numeric).items()}
    return {flag: stored.get(flag, np.zeros(len(sample.boxes))).astype(np.int64) for flag in BOX_FLAGS}


def collate(items: list[dict[str, Any]]) -> dict[str, Any]:
    """For `DataLoader(collate_fn=)`. Per-box values become lists of tensors, and the rest are stacked.

    Text stays a list, and so does whatever some items lack or have in another shape.
    """
    if len({item["image"].shape for item in items}) > 1:
        raise AugscopeError(
            'The images of a batch differ in shape. End the pipeline with a resize, and set "channels".'
        )
    return _batch(importlib.import_module("torch"), _with_even_vectors(items), (*_PER_BOX, *BOX_FLAGS, "polygons"))


def _with_even_vectors(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A record with a class beyond those known has a longer label vector."""
    length = max((len(item.get("label_vector", ())) for item in items), default=0)
    return [
        item | {"label_vector": np.pad(item["label_vector"], (0, length - len(item["label_vector"])))}
        if "label_vector" in item
        else item
        for item in items
    ]


def _batch(torch: Any, items: list[dict[str, Any]], unstacked: Collection[str] = ()) -> dict[str, Any]:
    batch: dict[str, Any] = {}
    for key in dict.fromkeys(key for item in items for key in item):
        if any(isinstance(item.get(key), dict) for item in items):
            nested = [item.get(key, {}) for item in items]
            batch[key] = _batch(torch, nested, set().union(*nested) if key == "box_fields" else ())
            continue
        values: list[Any] = [_tensors(torch, key, item[key]) if key in item else None for item in items]
        stacks = all(map(torch.is_tensor, values)) and len({value.shape for value in values}) == 1
        batch[key] = torch.stack(values) if stacks and key not in unstacked else values
    return batch


def _tensors(torch: Any, key: str, value: Any) -> Any:
    if key == "polygons" and isinstance(value, tuple):
        return [[torch.as_tensor(piece) for piece in pieces] for pieces in value]
    is_text = isinstance(value, str | bytes) or (isinstance(value, np.ndarray) and value.dtype.kind in "OSU")
    return value if is_text else torch.as_tensor(value)
