"""What all visitors share: opened datasets and decoded pictures, each within a limit."""

import os
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, ParamSpec, TypeVar

from cachetools import LRUCache, cached
from cachetools.keys import hashkey

from augment.core.errors import AugscopeError
from augment.core.sample import Sample
from augment.datasets.edits import Edit, with_edits
from augment.datasets.opening import open_source
from augment.datasets.record_set import Address, RecordSet
from augment.pipeline.preview import reduced
from augment.storage.source import Source

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
MEGABYTE = 1_000_000


def remembered(
    capacity: int, weigh: Callable[[Any], int] = lambda _: 1, key: Callable[..., Hashable] = hashkey
) -> Callable[[Callable[Arguments, Value]], Callable[Arguments, Value]]:
    """Keeps a function's latest results, up to a total weight. One that outweighs them all is kept alone."""
    results = LRUCache[Hashable, Any](capacity, lambda value: min(weigh(value), capacity))
    return cached(results, key, threading.Lock())


def bytes_of(sample: Sample) -> int:
    """Its masks are drawn for this, as they will be for the page."""
    values = [*(getattr(sample, name) for name in vars(sample)), *sample.layers.values(), *sample.fields.values()]
    return sum(len(value) if isinstance(value, bytes) else getattr(value, "nbytes", 200) for value in values)


class RecordKey(NamedTuple):
    """All that decides one record's sample, and so the key of whatever is made from it."""

    stored: RecordSet
    address: Address
    edit: Edit | None

    @property
    def dataset(self) -> RecordSet:
        return with_edits(self.stored, (self.edit,) if self.edit else ())


@remembered(250 * MEGABYTE, bytes_of)
def sample_of(record: RecordKey) -> Sample:
    return record.dataset.sample(record.address)


@remembered(50 * MEGABYTE, bytes_of)
def reduced_sample(record: RecordKey, longest: int) -> Sample:
    return Sample(reduced(sample_of(record).image, longest))


_datasets = LRUCache[Hashable, RecordSet](48)
_datasets_lock = threading.Lock()


def dataset_for(source: Source, again: bool = False) -> RecordSet:
    """`again` opens it anew, as does a change to the file or folder that it names."""
    # Outside a visitor's own folder, all visitors see the same.
    private = len(source.within) > 1 and source.path.startswith(source.within[1])
    source = source if private else replace(source, within=source.within[:1])
    if again:
        with _datasets_lock:
            _datasets.pop(_dataset_key(source), None)
    return _opened(source)


def _dataset_key(source: Source) -> Hashable:
    modified = 0
    with suppress(OSError, ValueError):
        modified = os.stat(source.anchored().path).st_mtime_ns  # noqa: PTH116
    return repr(source), modified


@cached(_datasets, _dataset_key, _datasets_lock)
def _opened(source: Source) -> RecordSet:
    dataset = open_source(source)

    def count() -> None:
        with suppress(OSError, AugscopeError):  # Whoever reads that file will be told.
            len(dataset)

    counting = threading.Thread(target=count, daemon=True)
    counting.start()
    counting.join(0.05)
    return dataset
