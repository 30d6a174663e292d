"""What all visitors share: opened datasets and decoded pictures, each within a limit."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Generic, TypeVar

from augment.core.errors import AugscopeError
from augment.core.sample import Sample
from augment.datasets.opening import open_source
from augment.datasets.record_set import RecordSet
from augment.storage.source import Source

Value = TypeVar("Value")


class Cache(Generic[Value]):
    """Forgets what was used longest ago."""

    def __init__(self, capacity: int, weigh: Callable[[Value], int] = lambda _: 1) -> None:
        self._capacity, self._weigh, self._weight = capacity, weigh, 0
        self._entries: OrderedDict[Hashable, tuple[Value, int]] = OrderedDict()
        self._lock = threading.Lock()

    def peek(self, key: Hashable) -> Value | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        if (value := self.peek(key)) is None:
            value = make()
            self.forget(key)
            with self._lock:
                self._entries[key] = value, self._weigh(value)
                self._weight += self._entries[key][1]
                while self._weight > self._capacity and len(self._entries) > 1:
                    self._weight -= self._entries.popitem(last=False)[1][1]
        return value

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self._weight -= self._entries.pop(key, (None, 0))[1]


def _bytes_of(sample: Sample) -> int:
    return sum(getattr(value, "nbytes", 200) for value in vars(sample).values())


DATASETS: Cache[RecordSet] = Cache(48)
SAMPLES: Cache[Sample] = Cache(300_000_000, _bytes_of)
RESULTS: Cache[Sample] = Cache(40_000_000, _bytes_of)
CARDS: Cache[dict[str, Any]] = Cache(
    40_000_000, lambda card: len(card.get("src", "")) + len(card.get("mask", "")) + 2000
)


def dataset_for(source: Source, again: bool = False) -> RecordSet:
    """`again` opens it anew, as does a change to the file or folder that it names."""
    modified = 0
    with suppress(OSError, ValueError):
        modified = os.stat(source.anchored().path).st_mtime_ns  # noqa: PTH116
    # Outside a visitor's own folder, all visitors see the same.
    private = len(source.within) > 1 and source.path.startswith(source.within[1])
    source = source if private else replace(source, within=source.within[:1])
    if again:
        DATASETS.forget((repr(source), modified))
    return DATASETS.get((repr(source), modified), lambda: _opened(source))


def _opened(source: Source) -> RecordSet:
    dataset = open_source(source)

    def count() -> None:
        with suppress(OSError, AugscopeError):  # Whoever reads that file will be told.
            len(dataset)

    counting = threading.Thread(target=count, daemon=True)
    counting.start()
    counting.join(0.05)
    return dataset
