"""What a limit is, and those that reading records needs. `augment.core.limits` lists them with all the others."""

import os
from typing import NamedTuple

from tfrecord_io.errors import AugscopeError, TFRecordError


class Limit(NamedTuple):
    variable: str
    """The environment variable that changes it. Empty for one that is not safe to raise."""
    default: int
    unit: str
    error: type[AugscopeError] = AugscopeError

    @property
    def value(self) -> int:
        if not (text := os.environ.get(self.variable)):
            return self.default
        try:
            return int(float(text.replace(",", "")))
        except (ValueError, OverflowError):
            raise self.error(f'{self.variable} must be a number of {self.unit}, not "{text}".') from None

    def check(self, amount: int, what: str) -> None:
        if amount > self.value:
            raise self.error(self.refusal(f"{what} has {amount:,} {self.unit}"))

    def refusal(self, fact: str) -> str:
        remedy = f"If you trust it, set {self.variable} to allow more." if self.variable else "Use fewer."
        return f"{fact}, over the limit of {self.value:,}. {remedy}"


RECORD_BYTES = Limit("AUGSCOPE_MAX_RECORD_BYTES", 1_000_000_000, "bytes", TFRecordError)
UNPACKED_BYTES = Limit("AUGSCOPE_MAX_UNPACKED_BYTES", 200_000_000_000, "bytes unpacked", TFRecordError)
UNPACK_RATIO = Limit("AUGSCOPE_MAX_UNPACK_RATIO", 250, "bytes unpacked for each packed one", TFRecordError)
ANY_RATIO_BYTES = 300_000_000
"""Blank pictures pack as tightly as a bomb does, so up to this size the ratio does not count."""


def check_unpacking(unpacked: int, packed: int, what: str) -> None:
    if unpacked > ANY_RATIO_BYTES:
        UNPACK_RATIO.check(unpacked // max(packed, 1), what)
    UNPACKED_BYTES.check(unpacked, what)
