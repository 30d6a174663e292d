"""Finding the formats. A new folder needs no listing.

Its `reader.py` has a `TITLE`, a `PRIORITY` and `read(listing, source)`, which returns None for files that are not its
own. Readers are asked in the order of their priority, lowest first. Its `writer.py`, if it has one, names a `WRITER`.
"""

import importlib
import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from augment.core.errors import AugscopeError
from augment.core.wording import suggestion

if TYPE_CHECKING:
    from augment.formats.contents import Contents
    from augment.formats.writer import Writer
    from augment.storage.listing import Listing
    from augment.storage.source import Source


class Reader(Protocol):
    __name__: str
    TITLE: str
    PRIORITY: int

    def read(self, listing: "Listing", source: "Source") -> "Contents | None": ...


def _formats_with(module: str) -> list[str]:
    here = Path(__file__).parent
    folders = (found.name for found in pkgutil.iter_modules([str(here)]) if found.ispkg)
    return [name for name in folders if (here / name / f"{module}.py").is_file()]


DEFAULT_FORMAT = "tfrecord"
WRITABLE = sorted(_formats_with("writer"), key=lambda name: name != DEFAULT_FORMAT)
"""The names that an export takes as its format. Listing them imports none, so that commands start quickly."""


def readers() -> list[Reader]:
    modules = (importlib.import_module(f"{__package__}.{name}.reader") for name in _formats_with("reader"))
    return sorted((cast(Reader, module) for module in modules), key=lambda reader: reader.PRIORITY)


def writable_as(reader: Reader) -> str | None:
    """The format that writes what this reader reads."""
    name = reader.__name__.split(".")[-2]
    return name if name in WRITABLE else None


def own_format_first(contents: "Contents") -> list[str]:
    return sorted(WRITABLE, key=lambda name: name != (contents.own_format or DEFAULT_FORMAT))


def writer_for(name: str) -> "type[Writer]":
    if name not in WRITABLE:
        raise AugscopeError(f'"{name}" is not a format that can be written. {suggestion(name, WRITABLE)}')
    return cast("type[Writer]", importlib.import_module(f"{__package__}.{name}.writer").WRITER)
