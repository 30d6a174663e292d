"""What became of each step, when a pipeline was translated from another library or for one."""

from collections import Counter
from collections.abc import Sequence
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
