"""What can be wrong with a TFRecord file."""

from typing import Literal, NamedTuple


class Damage(NamedTuple):
    kind: Literal["checksum", "truncated"]
    reason: str


class AugscopeError(ValueError):
    """Bad input or bad usage. The message says what, where, and what to do."""


class TFRecordError(AugscopeError):
    """The bytes are not what the format requires, or are over a limit."""


class DamagedRecordError(TFRecordError):
    """One record cannot be read, which `file` and `record` name. `kind` is "checksum" or "truncated"."""

    def __init__(self, file: str, record: int, kind: str, reason: str) -> None:
        super().__init__(file, record, kind, reason)
        self.file, self.record, self.kind, self.reason = file, record, kind, reason

    def __str__(self) -> str:
        return f"{self.file}, record {self.record}: {self.reason}."
