"""A source as programs see it."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, SupportsIndex, overload

from augment.core.errors import AugscopeError
from augment.core.findings import in_brief
from augment.core.pool import Pool
from augment.core.sample import Sample
from augment.core.wording import counted
from augment.datasets.opening import open_source
from augment.datasets.pool import ChosenPool, Pools
from augment.datasets.record_set import RecordSet
from augment.storage.source import Source, as_range, as_shape


class Dataset:
    """Samples by `len()`, index, slice and iteration. `open_dataset` makes one.

    A damaged record raises a `RecordError` that names it, and the others can still be read by index.
    """

    def __init__(self, _records: RecordSet, /) -> None:
        self._records = _records

    @property
    def splits(self) -> list[str]:
        """The names that `open_dataset` takes as `split`. Empty if the source has none."""
        return self._records.splits

    @property
    def classes(self) -> dict[int, str]:
        """The name of each `Sample.label`, where folders or a label map give one."""
        return dict(self._records.classes)

    @property
    def box_classes(self) -> dict[int, str]:
        """The name of each of `Sample.box_labels`, where annotations or a label map give one."""
        return dict(self._records.box_classes)

    def _pool(self) -> Pool:
        """For `Pipeline.bind`."""
        return Pools(self._records).for_training()

    def __len__(self) -> int:
        return len(self._records)

    @overload
    def __getitem__(self, number: SupportsIndex) -> Sample: ...
    @overload
    def __getitem__(self, number: slice) -> "Selection": ...
    def __getitem__(self, number: SupportsIndex | slice) -> "Sample | Selection":
        return Selection(self, range(len(self))[number]) if isinstance(number, slice) else self._records[number]

    def __iter__(self) -> Iterator[Sample]:
        return iter(self._records)

    def __repr__(self) -> str:
        return f"<Dataset {self._records.source.path!r} ({self._records.contents.format})>"

    def _repr_html_(self) -> str:
        from augment.interop.notebook.display import dataset_html

        return dataset_html(self)


class Selection(Sequence[Sample]):
    """Some records of a dataset, as a slice gives them. Each keeps its index, and so its draws."""

    def __init__(self, dataset: Dataset, indices: Sequence[int]) -> None:
        self.dataset, self.indices = dataset, indices  # The names that PyTorch's Subset has.

    def __len__(self) -> int:
        return len(self.indices)

    @overload
    def __getitem__(self, number: int) -> Sample: ...
    @overload
    def __getitem__(self, number: slice) -> "Selection": ...
    def __getitem__(self, number: int | slice) -> "Sample | Selection":
        if isinstance(number, slice):
            return Selection(self.dataset, self.indices[number])
        return self.dataset[self.indices[number]]

    def _pool(self) -> Pool:
        """For `Pipeline.bind`."""
        return ChosenPool(self.dataset._records, self.indices)

    def __repr__(self) -> str:
        return f"<{counted(len(self), 'record')} of {self.dataset!r}>"

    def _repr_html_(self) -> str:
        from augment.interop.notebook.display import dataset_html

        return dataset_html(self)


def as_selection(samples: Any) -> Selection | None:
    """For a dataset, a slice of one, or a PyTorch `Subset` of either."""
    if isinstance(samples, Dataset):
        return samples[:]
    is_subset = hasattr(samples, "indices") and hasattr(samples, "dataset")
    # A subclass may change what an item is.
    if not (
        is_subset and type(samples).__name__ in ("Subset", "Selection") and (whole := as_selection(samples.dataset))
    ):
        return None
    return Selection(whole.dataset, [whole.indices[number] for number in map(int, samples.indices)])


def open_dataset(
    source: str | os.PathLike[str],
    *,
    split: str | None = None,
    shape: tuple[int, int, int] | None = None,
    range: tuple[float, float] | None = None,
    map: Mapping[str, str] | None = None,
    masks: str | os.PathLike[str] | None = None,
    text_encoding: str | None = None,
) -> Dataset:
    """Opens an image, a folder, an archive, a file of records or annotations, a URL or a bundled sample.

    `shape`, `range`, `map` (such as `{"image": "pic"}`), `masks` (a folder, or "none") and `text_encoding` overrule
    what is detected. What shows on opening, such as a missing shard or files that are not read, gives a warning.
    """
    if map and not hasattr(map, "items"):
        raise AugscopeError(f'map is a dict, such as {{"image": "pic"}}, not {map!r}.')
    roles = {role.strip(): key for role, key in (map or {}).items()}
    how = Source(os.fspath(source), split, as_shape(shape), as_range(range), roles, text_encoding=text_encoding)
    records = open_source(replace(how, masks=os.fspath(masks) if masks else None))
    for message in in_brief(records.findings):
        warnings.warn(str(message), stacklevel=2)
    return Dataset(records)
