"""What the user asked to open, with whatever they said about how to read it."""

import math
import os
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from augment.core.errors import AugscopeError
from augment.core.text import as_encoding
from augment.storage.remote import is_url
from augment.storage.samples import is_sample

NO_MASKS = "none"
# Far beyond any picture, and low enough that a side fits in 32 bits.
_LONGEST_SIDE = 999_999_999


@dataclass(frozen=True)
class Source:
    path: str
    split: str | None = None
    shape: tuple[int, int, int] | None = None
    range: tuple[float, float] | None = None
    map: dict[str, str] = field(default_factory=dict)
    within: tuple[str, ...] = ()
    """If any are given, nothing outside these folders is read."""
    masks: str | None = None
    """The folder that holds the masks, or `NO_MASKS`."""
    text_encoding: str | None = None

    def __post_init__(self) -> None:
        """The numbers may come from a job file, which nothing else has checked."""
        as_shape(self.shape)
        as_range(self.range)
        as_encoding(self.text_encoding)

    def anchored(self) -> "Source":
        """With a path that means the same in any working folder."""
        if is_url(self.path) or is_sample(self.path):
            return self
        path = os.path.expanduser(self.path)  # noqa: PTH111 - Path raises for an unknown user
        path, masks = str(Path(*self.within[:1], path).absolute()), self.masks
        is_from_here = masks and not self.within and os.path.isdir(masks) and not os.path.isdir(Path(path, masks))  # noqa: PTH112 - Path raises for a long name
        return replace(self, path=path, masks=str(Path(masks).absolute()) if masks and is_from_here else masks)

    def records_key(self) -> str:
        """Equal for sources with the same records, however those are read."""
        return repr((self.anchored().path, self.split))

    def options(self) -> dict[str, Any]:
        """What the user said about how to read it, by the names of `open_dataset`'s arguments."""
        return {name: value for name, value in asdict(self).items() if value and name not in ("path", "within")}


def as_shape(numbers: Iterable[Any] | None) -> tuple[int, int, int] | None:
    """Height, width and channels. Two numbers mean one channel."""
    sides = [] if numbers is None else list(numbers)
    if not sides:
        return None
    if len(sides) not in (2, 3) or not all(map(_is_side, sides)):
        raise AugscopeError(f'The shape is height, width and channels, such as 28,28,1, not "{_listed(sides)}".')
    height, width, channels = map(int, [*sides, 1][:3])
    return height, width, channels


def _is_side(side: object) -> bool:
    if isinstance(side, str):
        return side.isdecimal() and 0 < float(side) <= _LONGEST_SIDE
    return isinstance(side, Integral) and 0 < int(side) <= _LONGEST_SIDE


def as_range(numbers: Iterable[Any] | None) -> tuple[float, float] | None:
    """The stored values of black and white."""
    ends = [] if numbers is None else list(numbers)
    if not ends:
        return None
    try:
        low, high = map(float, ends)
    except (TypeError, ValueError, OverflowError):
        low = high = math.nan
    if not (low < high and math.isfinite(high - low)):
        raise AugscopeError(f'The range is the stored values of black and white, such as -1,1, not "{_listed(ends)}".')
    with np.errstate(all="ignore"):
        gain = 1 / (np.float32(high) - np.float32(low))
    if not 0 < gain < math.inf:
        raise AugscopeError(f'Pictures are float32, which cannot span "{_listed(ends)}". Give another range.')
    return low, high


def _listed(values: list[Any]) -> str:
    return ",".join(map(str, values))


def parse_shape(text: str | None) -> tuple[int, int, int] | None:
    """From "28,28,1", "28x28" or "(28, 28, 1)"."""
    return as_shape(re.split(r"[\s,x×]+", text.strip(" ()[]"))) if text else None


def parse_range(text: str | None) -> tuple[float, float] | None:
    """From "-0.5,0.5" or "0..255"."""
    return as_range(re.split(r"\s*(?:,|\.\.)\s*", text.strip(" ()[]").replace("−", "-"))) if text else None


def parse_roles(pairs: Iterable[str]) -> dict[str, str]:
    """From pairs such as "image=pic"."""
    roles: dict[str, str] = {}
    for pair in pairs:
        role, equals, key = pair.partition("=")
        if not equals:
            raise AugscopeError(f'A role and its feature are written ROLE=KEY, such as image=pic, not "{pair}".')
        if (first := roles.setdefault(role.strip(), key)) != key:
            raise AugscopeError(f'The role {role.strip()} is given to both "{first}" and "{key}". Keep one of them.')
    return roles
