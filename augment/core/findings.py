"""Something wrong with a dataset, or worth knowing about it."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from augment.core.remedies import Message, Remedy, RunCommand, Wording
from augment.core.wording import place

Severity = Literal["fault", "note"]
"""A fault fails the check, and a note does not."""
_MOST_NOTES = 5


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
    files: tuple[str, ...] = ()
    """If it stands for a group of files, all of them."""

    @property
    def message(self) -> Message:
        return Message(self.reason, self.remedies)

    @property
    def message_with_place(self) -> Message:
        return Message(f"{place(self.file, self.record)}: {self.reason}", self.remedies)

    def as_json(self, wording: Wording) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "file": self.file,
            "record": self.record,
            "message": self.message.worded(wording),
            **({"fix": self.fix} if self.fix else {}),
            "severity": self.severity,
            **({"files": list(self.files)} if self.files else {}),
        }


def in_brief(findings: Sequence[Finding]) -> list[Message]:
    """The first finding of each kind, faults first, and the first few notes, since each tells of something else."""
    ordered = sorted(findings, key=lambda finding: finding.severity != "fault")
    firsts = {finding.kind: number for number, finding in reversed(list(enumerate(ordered)))}
    notes = [number for number, finding in enumerate(ordered) if finding.severity == "note"]
    chosen = sorted({*firsts.values(), *notes[:_MOST_NOTES]})
    messages = [ordered[number].message_with_place for number in chosen]
    if others := len(ordered) - len(chosen):
        messages.append(Message(f"{others:,} more like these.", (RunCommand("To list them", "check"),)))
    return messages


def kind_in_words(kind: str) -> str:
    return kind.replace("_nan", " NaN").replace("_", " ")
