"""An opened source: its records by number, or by file and position."""

import bisect
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple, SupportsIndex

import numpy as np

from augment.core.arrays import Array
from augment.core.errors import AugscopeError, RecordError
from augment.core.findings import Finding
from augment.core.pending_jpeg import PendingJpeg, pending_jpeg
from augment.core.reduction import Picture
from augment.core.sample import Content, Sample, changed, decoded_from
from augment.core.wording import counted
from augment.formats.contents import Contents
from augment.formats.inventory import Inventory
from augment.formats.label_maps import Names
from augment.formats.parts import Loader, Part
from augment.formats.record import Record
from augment.storage.source import Source


class Address(NamedTuple):
    """Where a record is. Unlike its number, this is known without counting the files before it."""

    part: int
    position: int


Numbers = range | Array
"""Of records, in order."""
FIRST = Address(0, 0)
_RECORDS_SEEN = 256
_JUMPS_OF_A_SHUFFLE = 8
"""A program that has gone back so often is taken to be shuffling, and not to be looking at a few records."""


class NoSuchRecordError(AugscopeError, IndexError):
    pass


@dataclass(eq=False)
class RecordSet:
    """What the app and the commands work on. Programs get `Dataset`, which shows less of it."""

    source: Source
    contents: Contents = field(repr=False)
    edits: Mapping[Address, Callable[[Record], Record]] = field(default_factory=dict, repr=False)
    known_starts: list[int] = field(default_factory=lambda: [0], repr=False)
    _split_starts: dict[int, int] = field(default_factory=dict, repr=False)
    _last_asked: Address = field(default=FIRST, repr=False)
    _jumps_back: int = field(default=0, repr=False)

    @property
    def parts(self) -> Sequence[Part]:
        return self.contents.parts

    @property
    def holds(self) -> frozenset[Content]:
        return self.contents.holds

    @property
    def classes(self) -> Names:
        return self.contents.classes

    @property
    def box_classes(self) -> Names:
        return self.contents.box_classes

    @property
    def findings(self) -> Sequence[Finding]:
        return self.contents.findings

    @property
    def splits(self) -> list[str]:
        return list(dict.fromkeys(part.split for part in self.parts if part.split))

    @cached_property
    def inventory(self) -> Inventory:
        return self.take_inventory(_RECORDS_SEEN)

    def take_inventory(self, records_seen: int | None) -> Inventory:
        edited = [partial(self.record, address) for address in self.edits]
        return Inventory(self.contents, self._loaders, edited, records_seen)

    def _loaders(self) -> Iterator[Loader]:
        return (load for _, load in self.scan())

    @property
    def compression(self) -> str:
        kinds = set(filter(None, (part.compression() for part in self.parts)))
        return "mixed" if len(kinds) > 1 else next(iter(kinds), "none")

    def __len__(self) -> int:
        return self.starts()[-1]

    def __getitem__(self, number: SupportsIndex) -> Sample:
        return self.sample(self.asked_for(number))

    def asked_for(self, number: SupportsIndex) -> Address:
        """As `address`, for a program that is about to read it."""
        address = self.address(operator.index(number))
        follows = address == (self._last_asked.part, self._last_asked.position + 1)
        self._jumps_back = 0 if follows else self._jumps_back + (address < self._last_asked)
        self._last_asked = address
        if self._jumps_back >= _JUMPS_OF_A_SHUFFLE:
            self.parts[address.part].expect_random_access()
        return address

    def __iter__(self) -> Iterator[Sample]:
        for address, load in self.scan():
            yield self.decode(load(), address, self.index(address))
        for part in self.parts:
            if damage := part.damage():
                raise RecordError(f"{damage.reason}, so records may be missing.", damage.kind, *part.place(len(part)))

    def starts(self, parts: int | None = None) -> list[int]:
        """The number of each part's first record, and then the total. Counts no more parts than asked."""
        known = self.known_starts
        while (last := len(known) - 1) < (len(self.parts) if parts is None else parts):
            # Assigned by place, since another thread may have counted the same part meanwhile.
            known[last + 1 : last + 2] = [known[last] + len(self.parts[last])]
        return known

    def numbers_by_split(self) -> dict[str | None, Numbers]:
        starts, spans = self.starts(), dict[str | None, list[range]]()
        for part, start, stop in zip(self.parts, starts, starts[1:], strict=False):
            spans.setdefault(part.split, []).append(range(start, stop))
        return {split: _joined(ranges) for split, ranges in spans.items()}

    def address(self, number: int) -> Address:
        """Reads headers only, and no further than it must."""
        place = number + len(self) if number < 0 else number
        part = bisect.bisect_right(self.known_starts, place) - 1
        if 0 <= part < len(self.known_starts) - 1:
            return Address(part, place - self.known_starts[part])
        while 0 <= part < len(self.parts):
            position = place - self.starts(part)[part]
            if (part + 1 < len(self.known_starts) and place < self.known_starts[part + 1]) or self.parts[part].has(
                position
            ):
                return Address(part, position)
            part += 1
        raise NoSuchRecordError(
            f"{self.source.path} has {counted(len(self), 'record')}, counted from 0, so there is no record {number}."
        )

    def has(self, address: Address) -> bool:
        return 0 <= address.part < len(self.parts) and self.parts[address.part].has(address.position)

    def number(self, address: Address) -> int:
        return self.starts(address.part)[address.part] + address.position

    def number_if_known(self, address: Address) -> int | None:
        """None while the files before it are still being counted."""
        return self.number(address) if address.part < len(self.known_starts) else None

    def length_if_known(self) -> int | None:
        return self.number_if_known(Address(len(self.parts), 0))

    def index(self, address: Address) -> int:
        """The record's place in its split, on which its draws depend."""
        if address.part not in self._split_starts:
            starts, split, first = self.starts(address.part), self.parts[address.part].split, 0
            for earlier in (n for n in reversed(range(address.part)) if self.parts[n].split == split):
                first += starts[earlier + 1] - starts[earlier]
                if earlier in self._split_starts:
                    first += self._split_starts[earlier]
                    break
            self._split_starts[address.part] = first
        return self._split_starts[address.part] + address.position

    def addresses(self, start: Address = FIRST) -> Iterator[Address]:
        for part in range(start.part, len(self.parts)):
            position = start.position if part == start.part else 0
            while self.parts[part].has(position):
                yield Address(part, position)
                position += 1

    def moved(self, address: Address, by: int) -> Address:
        """`by` records further on or back, stopping at either end. Counts only the files that it leaves."""
        part, position = address.part, address.position + by
        while position < 0 and part > 0:
            part -= 1
            position += len(self.parts[part])
        while position >= 0 and not self.parts[part].has(position):
            if part == len(self.parts) - 1:
                return self.address(-1) if len(self) else FIRST
            part, position = part + 1, position - len(self.parts[part])
        return Address(part, position) if position >= 0 else next(self.addresses(), FIRST)

    def scan(self, start: Address = FIRST) -> Iterator[tuple[Address, Loader]]:
        """Streams records in order, without building an index."""
        for part in range(start.part, len(self.parts)):
            first = start.position if part == start.part else 0
            for position, load in enumerate(self.parts[part].scan(first), first):
                address = Address(part, position)
                yield address, partial(self.record, address) if address in self.edits else load

    def place(self, address: Address) -> tuple[str, int]:
        return self.parts[address.part].place(address.position)

    def record(self, address: Address) -> Record:
        record = self.parts[address.part].read(address.position)
        return self.edits[address](record) if address in self.edits else record

    def sample(self, address: Address, min_side: int = 0) -> Sample:
        """`min_side` is the `decode_min_side` of the pipeline that it is for."""
        return self.decode(self.record(address), address, self.index(address), min_side)

    def annotations(self, address: Address) -> Sample:
        """A sample without its pixels, which is all that a plan needs."""
        try:
            return self.named(self.record(address).annotations(), self.index(address))
        except RecordError as error:
            raise error.at(*self.place(address)) from None

    def decode(self, record: Record, address: Address, index: int = 0, min_side: int = 0) -> Sample:
        try:
            return self.sample_with(record.picture(min_side), record, index)
        except RecordError as error:
            raise error.at(*self.place(address)) from None

    def decode_later(
        self, record: Record, address: Address, index: int, min_side: int
    ) -> tuple[Sample, PendingJpeg | None]:
        """As `decode`, but a JPEG that can be decoded in part is left for later. Its pixels are unset until then."""
        try:
            if (data := record.plain_jpeg()) and (pending := pending_jpeg(data, min_side)):
                return self.sample_with(pending.picture, record, index), pending
        except RecordError as error:
            raise error.at(*self.place(address)) from None
        return self.decode(record, address, index, min_side), None

    def sample_with(self, picture: Picture, record: Record, index: int) -> Sample:
        """`picture` is the record's own. The caller adds the place to a `RecordError`."""
        return decoded_from(self.named(record.sample_with(picture), index), picture.size)

    def named(self, sample: Sample, index: int = 0) -> Sample:
        """With its index, and with the dataset's names for classes that the record gives only by their ids."""
        label_name = sample.label_name or self.classes.get(sample.label)  # type: ignore[arg-type]
        box_names = sample.box_names
        if box_names is None and sample.box_labels is not None and self.box_classes:
            box_names = tuple(self.box_classes.get(label, "") for label in sample.box_labels.tolist())
        return changed(sample, index=index, label_name=label_name, box_names=box_names)


def _joined(ranges: list[range]) -> Numbers:
    whole = range(ranges[0].start, ranges[-1].stop)
    return (
        whole if len(whole) == sum(map(len, ranges)) else np.concatenate([np.arange(r.start, r.stop) for r in ranges])
    )
