"""A small input pipeline with the meaning of `tf.data`."""

import itertools
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from augment.core.arrays import Array
from augment.core.errors import AugscopeError
from augment.core.parallel import batches, ordered_map
from augment.core.sample import Sample
from augment.datasets.opening import open_source
from augment.formats.tfrecord.examples import features_of, interleaved_examples, list_features
from augment.storage.source import Source

Items = Generator[Any, None, None]
_END = object()
_ROWS_TRIED = 64
_UNSTACKED = ("box_names", "polygons", "layers", "fields", "box_fields", "flip_pairs")
"""Of a sample: these differ in form from record to record. The layers that all of a batch have are stacked."""


class Stream:
    """Lazy, repeatable and bounded in memory. Each method returns a new stream.

    It takes anything that can be iterated again and again, or a function that returns an iterator.
    """

    def __init__(self, source: Iterable[Any] | Callable[[], Iterable[Any]]) -> None:
        self._source, self._used = source, False

    def __iter__(self) -> Items:
        if isinstance(self._source, Iterator) and self._used:
            raise AugscopeError("An iterator can be read only once. Give Stream a list, or a function that makes one.")
        self._used = True
        yield from self._source if isinstance(self._source, Iterable) else self._source()

    @classmethod
    def lines(cls, path: str | os.PathLike[str]) -> "Stream":
        """The lines of a UTF-8 text file, without their ends."""

        def read() -> Items:
            with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
                yield from (line.rstrip("\n") for line in file)

        return cls(read)

    @classmethod
    def rows(cls, source: str | os.PathLike[str]) -> "Stream":
        """The rows of a CSV table, or the records of any source, as dicts. A feature of one value is a scalar."""
        dataset = open_source(Source(os.fspath(source)))
        rows = cls(dataset.scan).map(lambda found: features_of(found[1](), dataset.contents))
        lists = {key for row in rows.take(_ROWS_TRIED) for key, values in row.items() if len(values) != 1}
        lists |= list_features(dataset.contents)
        return rows.map(lambda row: {k: v if k in lists or len(v) != 1 else v[0] for k, v in row.items()})

    @classmethod
    def shards(cls, pattern: str | os.PathLike[str], cycle: int = 1) -> "Stream":
        """The `Example`s of TFRecord files, one from each of `cycle` open files in turn, as `interleave` gives them."""
        _require_positive(cycle, "cycle")
        return cls(partial(interleaved_examples, pattern, cycle))

    def _then(self, stage: Callable[[Items], Iterable[Any]]) -> "Stream":
        def run() -> Items:
            with closing(iter(self)) as items:  # Leaving early closes every stage above, and so stops its threads.
                yield from stage(items)

        return Stream(run)

    def map(self, function: Callable[[Any], Any], workers: int = 1) -> "Stream":
        """Keeps the order, however many threads there are. An error in one is raised to the reader."""
        _require_positive(workers, "number of workers")
        return self._then(lambda items: ordered_map(function, items, workers))

    def flat_map(self, function: Callable[[Any], Iterable[Any]]) -> "Stream":
        """The items of each result, one result after another."""
        return self._then(lambda items: itertools.chain.from_iterable(map(function, items)))

    def shuffle(self, buffer: int, seed: int | None = None) -> "Stream":
        """Draws each item from a buffer of the next ones.

        Each pass has another order, which a seed makes repeatable.
        """
        _require_positive(buffer, "shuffle buffer")
        passes = itertools.count()

        def shuffled(items: Items) -> Items:
            random = np.random.default_rng(None if seed is None else [seed % 2**64, next(passes)])
            held = list(itertools.islice(items, buffer))
            while held:
                place = random.integers(len(held))
                held[place], held[-1] = held[-1], held[place]
                yield held.pop()
                held.extend(itertools.islice(items, 1))

        return self._then(shuffled)

    def batch(self, size: int, drop_remainder: bool = False) -> "Stream":
        """Stacks arrays, and the fields of tuples and dicts. Samples become dicts."""
        return self._grouped(size, drop_remainder).map(lambda group: _stack(group, None))

    def padded_batch(self, size: int, fill: float = 0, drop_remainder: bool = False) -> "Stream":
        """Like `batch`, but pads each array at its ends to the largest in its batch."""
        return self._grouped(size, drop_remainder).map(lambda group: _stack(group, fill))

    def _grouped(self, size: int, whole_only: bool) -> "Stream":
        _require_positive(size, "batch size")
        return self._then(lambda items: (g for g in batches(items, size) if len(g) == size or not whole_only))

    def repeat(self, count: int | None = None) -> "Stream":
        """Without a count, or with -1, for ever."""

        def repeated() -> Items:
            for _ in itertools.count() if count is None or count < 0 else range(count):
                item = _END
                with closing(iter(self)) as items:
                    for item in items:
                        yield item
                if item is _END:  # An empty stream would spin for ever.
                    return

        return Stream(repeated)

    def concatenate(self, other: Iterable[Any]) -> "Stream":
        """This stream's items, and then those of `other`."""
        second = Stream(other)

        def both() -> Items:
            yield from self
            yield from second

        return Stream(both)

    def take(self, count: int) -> "Stream":
        """-1 takes all."""
        return self._then(lambda items: itertools.islice(items, count if count >= 0 else None))

    def skip(self, count: int) -> "Stream":
        """-1 skips all."""
        return self._then(lambda items: itertools.islice(items, count, None) if count >= 0 else ())

    def prefetch(self, buffer: int = 1) -> "Stream":
        """Reads ahead on a thread of its own."""
        _require_positive(buffer, "prefetch buffer")

        def ahead(items: Items) -> Items:
            reader = ThreadPoolExecutor(1)
            try:
                waiting = deque(reader.submit(next, items, _END) for _ in range(buffer))
                while (item := waiting.popleft().result()) is not _END:
                    waiting.append(reader.submit(next, items, _END))
                    yield item
            finally:
                reader.shutdown(cancel_futures=True)

        return self._then(ahead)


def _require_positive(value: int, what: str) -> None:
    if not isinstance(value, int | np.integer) or value < 1:
        raise AugscopeError(f"The {what} must be a whole number of 1 or more, not {value}. Use 1 for none.")


def _fields(item: Any) -> list[Any]:
    return list(range(len(item))) if isinstance(item, tuple) else sorted(item, key=str)


def _as_array(item: Any) -> Array:
    """NumPy's own strings would lose trailing zero bytes."""
    array = np.asarray(item)
    return np.asarray(item, object) if array.dtype.kind in "SU" else array


def _stack(group: list[Any], fill: float | None, field: object = "") -> Any:
    first = group[0]
    if isinstance(first, Sample):
        columns = {key: [getattr(sample, key) for sample in group] for key in vars(first) if key not in _UNSTACKED}
        present = {key: values for key, values in columns.items() if all(value is not None for value in values)}
        if names := [name for name in first.layers if all(name in sample.layers for sample in group)]:
            present["layers"] = [{name: sample.layers[name] for name in names} for sample in group]
        return {key: _stack(values, fill, key) for key, values in present.items()}
    if isinstance(first, Mapping | tuple):
        keys = _fields(first)
        if any(type(item) is not type(first) or _fields(item) != keys for item in group):
            raise AugscopeError("The items of a batch have different fields. Give them all the same, with map.")
        stacked = {key: _stack([item[key] for item in group], fill, key) for key in keys}
        return tuple(stacked.values()) if isinstance(first, tuple) else stacked
    arrays = [_as_array(item) for item in group]
    shapes = sorted({array.shape for array in arrays})
    if len(shapes) > 1 and (fill is None or len(set(map(len, shapes))) > 1):
        remedy = "Give them the same number of axes" if fill is not None else "Use padded_batch, or resize images"
        raise AugscopeError(
            f"Shapes {shapes[0]} and {shapes[-1]}{f' of {field}' if field else ''} cannot go in one batch. {remedy}."
        )
    if len(shapes) == 1:
        return np.stack(arrays)
    dtype = np.result_type(
        *([array for array in arrays if array.size] or arrays)
    )  # An empty list has no type of its own.
    padded = np.full((len(arrays), *np.max(shapes, axis=0)), b"" if dtype.kind == "O" else fill, dtype)
    for row, array in zip(padded, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return padded
