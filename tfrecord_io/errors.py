"""What can be wrong with a TFRecord file."""

from typing import Literal, NamedTuple


class Damage(NamedTuple):
    kind: Literal["checksum", "truncated"]
    reason: str


class TFRecordError(ValueError):
    """The bytes are not what the format requires."""


class DamagedRecordError(TFRecordError):
    """One record cannot be read. The others may well be whole."""

    def __init__(self, file: str, record: int, damage: Damage) -> None:
        super().__init__(file, record, damage)
        self.file, self.record, self.damage = file, record, damage

    def __str__(self) -> str:
        return f"{self.file}, record {self.record}: {self.damage.reason}."
