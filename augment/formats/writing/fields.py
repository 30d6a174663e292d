"""The further values of records and boxes, as JSON and Parquet can hold them."""

import json
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from augment.core.errors import AugscopeError
from augment.core.sample import Sample
from augment.core.wording import sentence, some, suggestion
from augment.formats.image_record import AREA, IMAGE_ID

_NEVER_PLACES = (AREA, "is_crowd", "difficult", IMAGE_ID, "image/source_id")
"""An area is worked out anew, and the others have nothing to do with the picture's geometry."""
_MOST_NAMED = 8
_COMPACT = json.JSONEncoder(separators=(",", ":"), allow_nan=False)


def plain_fields(
    fields: Mapping[str, Any], dropped: Collection[str], reserved: Collection[str], warnings: list[str]
) -> dict[str, Any]:
    """Numbers and text, alone or in lists."""
    plain = {}
    for name, value in fields.items():
        if name not in dropped:
            try:
                plain[field_name(name, reserved)] = _plain(value)
            except UnicodeError:
                warnings.append(f'the field "{name}" is left out, since it holds bytes that are no text')
    return plain


def field_name(name: str, reserved: Collection[str]) -> str:
    """The format needs the `reserved` names for itself."""
    return f"source_{name}" if name in reserved else name


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind in "biu":
            return value.tolist()
        value = value.tolist()
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, str):
        return value.encode().decode()  # JSON can spell half of a character, which nothing else can hold.
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value.decode() if isinstance(value, bytes) else value


def as_json(value: Any) -> str:
    """On one line, with null for a NaN."""
    try:
        return _COMPACT.encode(value)
    except ValueError:
        return as_json(json.loads(json.dumps(value), parse_constant=lambda _: None))


def field_changes(tried: Sequence[Sample], dropped: Collection[str], moves_pixels: bool) -> Iterator[str]:
    """What the user is told first. `tried` are some of the source's samples."""
    names, binary = set[str](), list[str]()
    for sample in tried:
        names |= {*sample.fields, *sample.box_fields, *sample.layers}
        plain_fields({**sample.fields, **sample.box_fields}, dropped, (), binary)
    for name in dropped:
        if name not in names:
            raise AugscopeError(f'The source has no field "{name}" to drop. {suggestion(name, sorted(names))}')
        yield f'"{name}" is left out.'
    yield from (f"{sentence(warning)}." for warning in dict.fromkeys(binary))
    fields = {name for sample in tried for name in (*sample.fields, *sample.box_fields)}
    if moves_pixels and (staying := [f'"{name}"' for name in sorted(fields - {*dropped, *_NEVER_PLACES})]):
        yield f"These fields keep their values, however the picture moves: {some(staying, _MOST_NAMED)}."
