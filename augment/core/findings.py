"""Something wrong with a dataset, or worth knowing about it."""

from typing import Literal, NamedTuple

from augment.core.remedies import Message, Remedy
from augment.core.wording import place

Severity = Literal["fault", "note"]
"""A fault fails the check, and a note does not."""


class Problem(NamedTuple):
    """What a check says of a record. With its place, it becomes a finding."""

    kind: str
    reason: str
    fix: str | None = None
    severity: Severity = "fault"
    remedies: tuple[Remedy, ...] = ()

    def at(self, file: str, record: int | None, part: int | None = None) -> "Finding":
        return Finding(self.kind, file, record, self.reason, self.fix, self.severity, part, self.remedies)


class Finding(NamedTuple):
    kind: str
    file: str
    record: int | None
    reason: str
    fix: str | None = None
    """The name of the fix that mends it in a repair."""
    severity: Severity = "fault"
    part: int | None = None
    """With `record`, the address in the dataset."""
    remedies: tuple[Remedy, ...] = ()

    @property
    def message(self) -> Message:
        return Message(self.reason, self.remedies)

    @property
    def message_with_place(self) -> Message:
        return Message(f"{place(self.file, self.record)}: {self.reason}", self.remedies)


def kind_in_words(kind: str) -> str:
    return kind.replace("_nan", " NaN").replace("_", " ")
