"""What a check learns from one record."""

from dataclasses import dataclass, field

from augment.core.findings import Finding, Severity
from augment.core.remedies import Remedy
from augment.datasets.record_set import Address


@dataclass(slots=True)
class Facts:
    address: Address
    file: str
    findings: list[Finding] = field(default_factory=list)
    readable: bool = True
    features: frozenset[tuple[str, str | None]] = frozenset()
    name: str = ""
    shape: tuple[int, int, int] = (0, 0, 0)
    digest: bytes = b""
    classes: list[str] = field(default_factory=list)
    """The label's caption, or else each box's."""
    box_areas: list[float] = field(default_factory=list)
    counts_from_one: bool = False
    """Its boxes agree with the label map in a way that adding 1 would spoil."""
    named_ids: set[tuple[int, str]] = field(default_factory=set)

    def add(
        self,
        kind: str,
        message: str,
        fix: str | None = None,
        severity: Severity = "fault",
        remedies: tuple[Remedy, ...] = (),
    ) -> None:
        self.findings.append(
            Finding(kind, self.file, self.address.position, message, fix, severity, self.address.part, remedies)
        )
