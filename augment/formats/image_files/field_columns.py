"""The further values of pictures and objects, as columns that have one type throughout a dataset."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from augment.core import limits

Value = int | float | str
Fields = dict[str, Value]
Types = Mapping[str, type]
"""int, float or str, by a field's name."""
_WHOLE, _DECIMAL = re.compile(r"0|-?[1-9]\d{0,17}"), re.compile(r"-?(0|[1-9]\d{0,14})?\.\d+(e[-+]?\d+)?")
BLANKS: dict[type, Value] = {int: 0, float: math.nan, str: ""}


def as_value(found: object) -> Value | None:
    """None for a list, a mapping, or nothing at all."""
    if isinstance(found, int):
        return int(found) if abs(found) < 2**63 else str(found)
    return found if isinstance(found, float | str) else None


def parsed(text: str) -> Value:
    """A number or a flag, from a format in which all is text. An id such as "007" stays text."""
    text = text.strip()
    if text.lower() in ("true", "false"):
        return int(text.lower() == "true")
    return int(text) if _WHOLE.fullmatch(text) else float(text) if _DECIMAL.fullmatch(text) else text


def types_of(rows: Iterable[Mapping[str, Value]]) -> dict[str, type]:
    return widest_types((name, type(value)) for row in rows for name, value in row.items())


def widest_types(uses: Iterable[tuple[str, type]]) -> dict[str, type]:
    seen = dict.fromkeys(uses)
    limits.FIELDS.check(len({name for name, _ in seen}), "The annotations' list of further values")
    return {name: next(kind for kind in (str, float, int) if (name, kind) in seen) for name, _ in seen}


def filled(row: Mapping[str, Value], types: Types) -> dict[str, Any]:
    """With every field. A missing one is 0, NaN or empty text."""
    return {name: kind(row.get(name, BLANKS[kind])) for name, kind in types.items()}
