"""A source as programs see it."""

import os
import warnings
from collections.abc import Iterator, Mapping
from typing import SupportsIndex

from augment.core.errors import AugscopeError
from augment.core.remedies import Message, RunCommand
from augment.core.sample import Sample
from augment.datasets.opening import open_source
from augment.datasets.record_set import RecordSet
from augment.storage.source import Source, as_range, as_shape


class Dataset:
    """Samples by `len()`, index and iteration. `open_dataset` makes one.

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

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, number: SupportsIndex) -> Sample:
        return self._records[number]

    def __iter__(self) -> Iterator[Sample]:
        return iter(self._records)

    def __repr__(self) -> str:
        return f"<Dataset {self._records.source.path!r} ({self._records.contents.format})>"


def open_dataset(
    source: str | os.PathLike[str],
    *,
    split: str | None = None,
    shape: tuple[int, int, int] | None = None,
    range: tuple[float, float] | None = None,
    map: Mapping[str, str] | None = None,
) -> Dataset:
    """Opens an image, a folder, a zip, TFRecord files, an annotation file, a URL or a bundled sample.

    `shape`, `range` and `map` (such as `{"image": "pic"}`) overrule what is detected. What is
    plainly wrong on opening, such as a missing shard, gives a warning.
    """
    if map and not hasattr(map, "items"):
        raise AugscopeError(f'map is a dict, such as {{"image": "pic"}}, not {map!r}.')
    roles = {role.strip(): key for role, key in (map or {}).items()}
    records = open_source(Source(os.fspath(source), split, as_shape(shape), as_range(range), roles))
    if faults := [finding for finding in records.findings if finding.severity == "fault"]:
        first = faults[0].message_with_place
        others = (RunCommand(f"To list {len(faults) - 1:,} more", "check"),) if len(faults) > 1 else ()
        warnings.warn(str(Message(first.text, first.remedies + others)), stacklevel=2)
    return Dataset(records)
