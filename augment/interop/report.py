"""What became of each step, when a pipeline was translated from another library or for one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

Status = Literal["exact", "approximate", "wrapped", "dropped"]


class Line(NamedTuple):
    name: str
    status: Status
    note: str = ""


class Report(NamedTuple):
    library: str
    steps: Sequence[Line]
    notes: Sequence[str] = ()
    """About the whole."""

    def tally(self) -> str:
        counts = Counter(line.status for line in self.steps)
        return ", ".join(f"{counts[status]} {status}" for status in get_args(Status) if counts[status]) or "no steps"

    def surprises(self) -> list[str]:
        """All that has something to say, for where there is no room for a table."""
        lines = (line for line in self.steps if line.note)
        return [*(f"{line.name} ({line.status}): {line.note}" for line in lines), *self.notes]


class Dropped(Exception):
    """The step has no counterpart, or never runs. The message is its note."""


@dataclass
class _Draft:
    name: str
    status: Status = "exact"
    notes: list[str] = field(default_factory=list)


class Reporter:
    """Writes a report while a translation goes on. What it is told is about the innermost line that is open."""

    def __init__(self, library: str) -> None:
        self.library, self.notes = library, list[str]()
        self._drafts: list[_Draft] = []
        self._open: list[_Draft] = []

    @contextmanager
    def line(self, name: str) -> Iterator[None]:
        """It is exact, unless something else is said. `Dropped` ends it, and drops the lines inside it too."""
        place = len(self._drafts)
        self._drafts.append(draft := _Draft(name))
        self._open.append(draft)
        try:
            yield
        except Dropped as why:
            for each in self._drafts[place:]:
                each.status, each.notes = "dropped", [str(why) if each is draft else f"It is inside {name}."]
        finally:
            self._open.pop()

    def drop(self, name: str, why: str) -> None:
        self._drafts.append(_Draft(name, "dropped", [why]))

    def differs(self, how: str, when: object = True) -> None:
        if when and self._open[-1].status == "exact":
            self._open[-1].status = "approximate"
        self.remark(how, when)

    def remark(self, note: str, when: object = True) -> None:
        if when and note not in self._open[-1].notes:
            self._open[-1].notes.append(note)

    def wraps(self, note: str) -> None:
        self._open[-1].status, self._open[-1].notes = "wrapped", [note]

    def report(self) -> Report:
        lines = [Line(draft.name, draft.status, " ".join(draft.notes)) for draft in self._drafts]
        return Report(self.library, lines, self.notes)
