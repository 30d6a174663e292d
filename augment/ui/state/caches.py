"""What all visitors share: decoded pictures and what is made of them, each within a limit."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, ParamSpec, TypeVar

from cachetools import LRUCache, cached
from cachetools.keys import hashkey

from augment.core.sample import Sample
from augment.datasets.edits import Edit, with_edits
from augment.datasets.record_set import Address, RecordSet
from augment.pipeline.added_code import code_of
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.preview import reduced

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
MEGABYTE = 1_000_000


def remembered(
    capacity: int, weigh: Callable[[Any], int] = lambda _: 1, key: Callable[..., Hashable] = hashkey
) -> Callable[[Callable[Arguments, Value]], Callable[Arguments, Value]]:
    """Keeps a function's latest results, up to a total weight. One that outweighs them all is kept alone."""
    results = LRUCache[Hashable, Any](capacity, lambda value: min(weigh(value), capacity))
    return cached(results, key, threading.Lock())


def key_of(pipeline: Pipeline) -> Hashable:
    """All that decides its results, but for its partners."""
    return repr((pipeline.steps, pipeline.seed, pipeline.settings, pipeline.eval_steps, code_of(pipeline)))


def bytes_of(sample: Sample) -> int:
    values = [*vars(sample).values(), *sample.layers.values(), *sample.fields.values()]
    return sum(len(value) if isinstance(value, bytes) else getattr(value, "nbytes", 200) for value in values)


class RecordKey(NamedTuple):
    """All that decides one record's sample, and so the key of whatever is made from it."""

    stored: RecordSet
    address: Address
    edit: Edit | None

    @property
    def id(self) -> str:
        """By which the browser knows the record, whatever its boxes are."""
        return str(hash((self.stored, self.address)))

    @property
    def dataset(self) -> RecordSet:
        return with_edits(self.stored, (self.edit,) if self.edit else ())


@remembered(250 * MEGABYTE, bytes_of)
def sample_of(record: RecordKey) -> Sample:
    return record.dataset.sample(record.address)


@remembered(50 * MEGABYTE, bytes_of)
def _decoded_smaller(record: RecordKey, min_side: int) -> Sample:
    return record.dataset.sample(record.address, min_side)


def sample_for(record: RecordKey, pipeline: Pipeline) -> Sample:
    """Decoded as training would decode it."""
    min_side = pipeline.settings.decode_min_side
    return _decoded_smaller(record, min_side) if min_side else sample_of(record)


@remembered(50 * MEGABYTE, bytes_of)
def reduced_sample(record: RecordKey, longest: int) -> Sample:
    return Sample(reduced(sample_of(record).image, longest))
