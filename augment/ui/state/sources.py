"""The opened sources, which all visitors share. One whose files have changed is opened again."""

import hashlib
import math
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from augment.core.errors import AugscopeError, NetworkError
from augment.datasets.opening import open_source
from augment.datasets.record_set import RecordSet
from augment.storage.files import size_and_time
from augment.storage.remote import is_url
from augment.storage.source import Source

# Each is looked at in every run of a page.
_MOST_WATCHED = 1000
Item = TypeVar("Item")


class _Watch:
    """Of very many files, an even sample is watched. Their folders tell when any file comes or goes."""

    def __init__(self, dataset: RecordSet) -> None:
        files = dataset.contents.used_files()
        local = sorted({file.location for file in files if not is_url(file.location)})
        top = dataset.source.anchored().path
        folders = {os.path.dirname(path) for path in local if path != top}  # noqa: PTH120 - lists are long
        # A new class or split is a new folder beside these.
        folders |= {above for folder in folders if (above := os.path.dirname(folder)).startswith(top)}  # noqa: PTH120
        self._paths = [*_evenly(local), *_evenly(sorted(folders)), top]
        self._as_opened = self._times()
        stamps = [file.name for file in files]
        with suppress(OSError):
            stamps += [files[number].stamp() for number in _evenly(range(len(files)))]
        self.stamp = hashlib.sha256("\n".join(stamps).encode(errors="replace")).hexdigest()

    def _times(self) -> list[tuple[int, int] | None]:
        return list(map(size_and_time, self._paths))

    def is_current(self) -> bool:
        return self._times() == self._as_opened


def _evenly(items: Sequence[Item]) -> Sequence[Item]:
    return items[:: math.ceil(len(items) / _MOST_WATCHED) or 1]


_datasets = LRUCache[str, RecordSet](48)
_watches: WeakKeyDictionary[RecordSet, _Watch] = WeakKeyDictionary()
_lock = threading.Lock()


def stamp_of(dataset: RecordSet) -> str:
    """Stands for its files as they were when it was opened."""
    return _watches[dataset].stamp


def dataset_for(source: Source, again: bool = False) -> RecordSet:
    """`again` opens it anew, whether or not a change can be seen."""
    # Outside a visitor's own folder, all visitors see the same.
    private = len(source.within) > 1 and source.path.startswith(source.within[1])
    source = source if private else replace(source, within=source.within[:1])
    with _lock:
        known = None if again else _datasets.get(repr(source))
    if known is not None and _watches[known].is_current():
        return known
    dataset = open_source(source)
    watch = _Watch(dataset)
    with _lock:
        if known is not None and watch.stamp == stamp_of(known):  # Only a file beside it has come or gone.
            dataset = known
        _datasets[repr(source)], _watches[dataset] = dataset, watch
    _start_counting(dataset)
    return dataset


def _start_counting(dataset: RecordSet) -> None:
    def count() -> None:
        with suppress(OSError, AugscopeError, NetworkError):  # Whoever reads that file will be told.
            len(dataset)

    counting = threading.Thread(target=count, daemon=True)
    counting.start()
    counting.join(0.05)
