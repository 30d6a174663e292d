"""What the user asked to open, with whatever they said about how to read it."""

import math
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from augment.core.errors import AugscopeError
from augment.storage.remote import is_url


@dataclass(frozen=True)
class Source:
    path: str
    split: str | None = None
    shape: tuple[int, int, int] | None = None
    range: tuple[float, float] | None = None
    map: dict[str, str] = field(default_factory=dict)
    within: tuple[str, ...] = ()
    """If any are given, nothing outside these folders is read."""

    def __post_init__(self) -> None:
        """A job file brings these without `from_text`."""
        for check, values in ((_shape, self.shape), (_range, self.range)):
            if values:
                check(",".join(map(str, values)))

    @classmethod
    def from_text(
        cls, path: str, split: str | None, shape: str | None, range: str | None, map: list[str] | None
    ) -> "Source":
        """Takes the options as they are typed: "28,28,1", "-0.5,0.5" and "image=pic"."""
        roles = {}
        for pair in map or []:
            role, equals, key = pair.partition("=")
            if not equals:
                raise AugscopeError(f'A role and its feature are written ROLE=KEY, such as image=pic, not "{pair}".')
            roles[role.strip()] = key
        return cls(path, split, _shape(shape) if shape else None, _range(range) if range else None, roles)

    def anchored(self) -> "Source":
        """With a path that means the same in any working folder."""
        if is_url(self.path) or self.path.startswith("sample:"):
            return self
        path = os.path.expanduser(self.path)  # noqa: PTH111 - Path raises for an unknown user
        return replace(self, path=str(Path(*self.within[:1], path).absolute()))

    def flags(self) -> list[str]:
        """The command line's words for this source."""
        numbers = {"--shape": self.shape, "--range": self.range}
        return [
            self.path,
            *(["--split", self.split] if self.split else []),
            *(f"{flag}={','.join(map(str, values))}" for flag, values in numbers.items() if values),
            *(f"--map={role}={key}" for role, key in self.map.items()),
        ]


def _shape(text: str) -> tuple[int, int, int]:
    parts = re.split(r"[\s,x×]+", text.strip(" ()[]"))
    if len(parts) not in (2, 3) or not all(part.isdecimal() and len(part) < 10 and int(part) for part in parts):
        raise AugscopeError(f'The shape is height, width and channels, such as 28,28,1, not "{text}".')
    height, width, channels = map(int, [*parts, "1"][:3])
    return height, width, channels


def _range(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, re.split(r"\s*(?:,|\.\.)\s*", text.strip(" ()[]").replace("−", "-")))
    except ValueError:
        low = high = 0
    if not (low < high and math.isfinite(high - low)):
        raise AugscopeError(f'The range is the stored values of black and white, such as -1,1, not "{text}".')
    return low, high
