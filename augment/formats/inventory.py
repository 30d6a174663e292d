"""What some formats must be told before their first record: every class, and the number of keypoints."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice, zip_longest
from typing import NamedTuple

from augment.core import limits
from augment.core.errors import RecordError
from augment.formats.contents import Contents
from augment.formats.label_maps import Names
from augment.formats.parts import Loader
from augment.formats.record import Labels

NO_LABEL = -1
"""The label of a picture whose class is withheld, as in a test split."""
Mention = tuple[int | None, str | None]
"""A class as one record gives it: by its id, its name, or both."""
_NAMELESS_BOX = "object"


class Classes:
    """Each has an id, and a name of its own."""

    def __init__(self, names: Names) -> None:
        self._given, uses = names, Counter(filter(None, names.values()))
        self.names = {n: f"{name} ({n})" if uses[name] > 1 else name or str(n) for n, name in sorted(names.items())}
        self._ids = {name: number for number, name in names.items() if name}

    @property
    def are_named(self) -> bool:
        return bool(self._ids)

    def find(self, number: int | None, name: str | None) -> int | None:
        """A record's own name for its class outranks its id, as it does wherever the record is shown."""
        if number is None:
            return self._ids.get(name or _NAMELESS_BOX)
        if name in self._ids and self._given.get(number) != name:
            return self._ids[name]
        return number if number in self.names else None

    def id_of(self, number: int | None, name: str | None) -> int:
        if (found := self.find(number, name)) is None:
            shown = f'"{name}"' if number is None else number
            raise RecordError(f"its class {shown} is not in the dataset's label map. Add it there.", "label_map")
        return found


class Skeleton(NamedTuple):
    points: int = 0
    """The number of keypoints of each box."""
    flip_pairs: tuple[tuple[int, int], ...] = ()


class Inventory:
    """Records are read only for what the dataset does not state."""

    def __init__(
        self,
        contents: Contents,
        scan: Callable[[], Iterable[Loader]],
        edited: Sequence[Loader],
        records_seen: int | None,
    ) -> None:
        """A label map beside shards is trusted if it has the classes of the first `records_seen`. None is all."""
        self._contents, self._scan, self._edited, self._records_seen = contents, scan, edited, records_seen

    @cached_property
    def classes(self) -> Classes:
        """Of whole pictures."""
        if not self._contents.holds & {"label", "label_name"}:
            return Classes(self._contents.classes)
        return self._classes(self._contents.classes, _of_picture, first=0)

    @cached_property
    def box_classes(self) -> Classes:
        stated, holds = self._contents.box_classes, self._contents.holds
        if "boxes" not in holds:
            return Classes({})
        if not stated and not holds & {"box_labels", "box_names"}:
            return Classes({1: _NAMELESS_BOX})
        return self._classes(stated, _of_boxes, first=1)

    def _classes(self, stated: Names, classes_of: Callable[[Labels], Iterator[Mention]], first: int) -> Classes:
        is_beside_shards = self._contents.roles is not None
        doubted = _mentions(islice(self._scan(), self._records_seen if is_beside_shards else 0), classes_of)
        known = Classes(stated)
        is_whole = stated and all(known.find(*mention) is not None for mention in doubted)
        mentions = _mentions(self._edited if is_whole else self._scan(), classes_of)
        return _completed(stated, [mention for mention in mentions if known.find(*mention) is None], first)

    @cached_property
    def skeleton(self) -> Skeleton:
        """As the first record with keypoints has it. It is empty if they belong to the whole picture."""
        for load in self._scan() if "keypoints" in self._contents.holds else ():
            with suppress(RecordError):
                sample = load().annotations()
                if sample.keypoints is not None and sample.keypoints.size:
                    points = sample.keypoints.shape[1] if sample.keypoints.ndim == 3 else 0
                    return Skeleton(max(points, self._contents.most_keypoints), sample.flip_pairs)
        return Skeleton()


def _of_picture(labels: Labels) -> Iterator[Mention]:
    if isinstance(labels.label, int) and labels.label != NO_LABEL:
        yield labels.label, labels.label_name
    elif labels.label is None and labels.label_name:
        yield None, labels.label_name


def _of_boxes(labels: Labels) -> Iterator[Mention]:
    names_fit = len(labels.box_names) == len(labels.box_labels) or not labels.box_labels
    return zip_longest(labels.box_labels, labels.box_names if names_fit else ())


def _mentions(loaders: Iterable[Loader], classes_of: Callable[[Labels], Iterator[Mention]]) -> list[Mention]:
    found: dict[Mention, None] = {}
    for load in loaders:
        with suppress(RecordError):  # The export itself will name it.
            found |= dict.fromkeys(classes_of(load().labels()))
        limits.CLASSES.check(len(found), "The dataset's list of classes")
    return list(found)


def _completed(stated: Names, mentions: list[Mention], first: int) -> Classes:
    """Classes that have only a name follow the others, in the order of their names."""
    names = dict(stated)
    for number, name in mentions:
        if number is not None and not names.get(number):
            names[number] = name or ""
    unnumbered = sorted({name for number, name in mentions if number is None and name} - {*names.values()})
    return Classes(names | dict(enumerate(unnumbered, max(names, default=first - 1) + 1)))
