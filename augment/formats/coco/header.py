"""What a COCO dataset says of itself, kept for when it is written as COCO again."""

import marshal
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from augment.formats.documents import MALFORMED

ORIGIN_KEYS = ("license", "date_captured", "coco_url", "flickr_url", "url")
"""Those of an image that say where it is from, and on what terms."""
Origins = Mapping[str, dict[str, Any]]
"""By the name of the picture."""


class _PackedOrigins(Origins):
    """Origins kept as one bytes object until an export reads them, so that they are cheap to send to a worker."""

    def __init__(self, origins: Origins) -> None:
        self._packed = marshal.dumps(dict(origins))  # Unlike pickle, it takes any depth that JSON may have.

    @cached_property
    def _origins(self) -> Origins:
        origins: Origins = marshal.loads(self._packed)
        return origins

    def __getitem__(self, name: str) -> dict[str, Any]:
        return self._origins[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._origins)

    def __len__(self) -> int:
        return len(self._origins)


class Header(NamedTuple):
    about: dict[str, Any]
    """Its "info" and "licenses"."""
    origins: Origins
    categories: list[dict[str, Any]]
    """Empty if their ids could not be used."""
    shift: int
    """What was added to each category's id."""
    is_renumbered: bool = False
    """Its files do not agree on the ids, so some have changed."""


def category_name(category: dict[str, Any]) -> str:
    """One whose name is null goes by its id, as does one that is not listed."""
    return str(category["id"] if category["name"] is None else category["name"])


def header_of(documents: list[dict[str, Any]], origins: Origins, ids: dict[str, int], shift: int | None) -> Header:
    """`ids` are those of the classes that were read, and `shift` is None if the reader numbered them otherwise."""
    about = {key: found[key] for found in reversed(documents) for key in ("info", "licenses") if found.get(key)}
    origins = _PackedOrigins(origins)
    if shift is None or not ids:
        return Header(about, origins, [], 0, is_renumbered=bool(ids))
    categories: dict[int, dict[str, Any]] = {}
    is_renumbered = False
    for document in documents:
        with suppress(*MALFORMED):  # The reader has told of it.
            for category in document["categories"]:
                number, name = int(float(category["id"])), category_name(category)
                is_as_read = number in (ids.get(name), ids.get(f"{name} ({number})"))
                if is_as_read or number not in ids.values():
                    categories.setdefault(number, category | {"id": number})
                else:
                    is_renumbered = True
    return Header(about, origins, list(categories.values()), shift, is_renumbered)
