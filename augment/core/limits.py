"""How much is accepted. Each limit is raised by an environment variable, such as AUGSCOPE_MAX_PIXELS."""

import os
from typing import NamedTuple

from augment.core.errors import AugscopeError


class Limit(NamedTuple):
    variable: str
    default: int
    unit: str

    @property
    def value(self) -> int:
        text = os.environ.get(self.variable, "")
        return int(text) if text.isdecimal() else self.default

    def check(self, amount: int, what: str) -> None:
        if amount > self.value:
            raise AugscopeError(
                f"{what} has {amount:,} {self.unit}, over the limit of {self.value:,}. "
                f"Set {self.variable} to allow more."
            )


PIXELS = Limit("AUGSCOPE_MAX_PIXELS", 250_000_000, "pixels")
OUTPUT_PIXELS = Limit("AUGSCOPE_MAX_OUTPUT_PIXELS", 64_000_000, "pixels")
CONFIG_BYTES = Limit("AUGSCOPE_MAX_CONFIG_BYTES", 1_000_000, "bytes")
STEPS = Limit("AUGSCOPE_MAX_STEPS", 1_000, "steps")
UNPACKED_BYTES = Limit("AUGSCOPE_MAX_UNPACKED_BYTES", 20_000_000_000, "bytes unpacked")
VISITOR_BYTES = Limit("AUGSCOPE_MAX_VISITOR_BYTES", 1_000_000_000, "bytes")
VISITORS = Limit("AUGSCOPE_MAX_VISITORS", 200, "visitors")
