"""What a check of a whole dataset found."""

from dataclasses import dataclass
from typing import Any

from augment.checks.survey import Survey
from augment.core.findings import Finding
from augment.core.remedies import Wording
from augment.core.wording import counted
from augment.datasets.record_set import Address


def address_of(finding: Finding) -> Address | None:
    """None if it is not about one record."""
    return None if finding.part is None or finding.record is None else Address(finding.part, finding.record)


@dataclass
class Report:
    records: int
    """Those that could be read."""
    findings: list[Finding]
    survey: Survey

    @property
    def faults(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "fault"]

    def worst_first(self, kind: str | None = None) -> list[Finding]:
        """Faults before notes, and of one kind if that is given."""
        chosen = (finding for finding in self.findings if kind in (None, finding.kind))
        return sorted(chosen, key=lambda finding: finding.severity != "fault")

    def findings_at(self, address: Address) -> list[Finding]:
        return [finding for finding in self.findings if (finding.part, finding.record) == address]

    def as_json(self, wording: Wording) -> dict[str, Any]:
        return {"records": self.records, "findings": [finding.as_json(wording) for finding in self.findings]}

    def summary(self) -> str:
        faults = len(self.faults)
        notes = len(self.findings) - faults
        return f"{counted(self.records, 'readable record')}, {counted(faults, 'fault')}, {counted(notes, 'note')}."
