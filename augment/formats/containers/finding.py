"""Which files are containers, and whether they or the loose pictures beside them are the dataset."""

import re
from collections.abc import Callable, Sequence

from augment.core.errors import AugscopeError
from augment.formats.contents import Contents
from augment.formats.parts import Part
from augment.storage.files import IMAGE_SUFFIXES, File, in_order
from augment.storage.listing import Listing

_NEVER_CONTAINERS = {*IMAGE_SUFFIXES, ".txt", ".json", ".jsonl", ".xml", ".csv", ".md", ".yaml", ".py"}
_MOST_SNIFFED = 200
"""Among more files of unknown kinds than this, one odd name is not worth opening them all."""
_MOST_PREVIEWS = 2
"""So few loose pictures may be a README's figures."""
_RECORDS_FOR_EACH_PREVIEW = 50


def containers_in(listing: Listing, usual_name: str, is_container: Callable[[File], bool]) -> list[File]:
    """A file with the usual name is not opened here: there may be thousands, and a damaged one must be reported."""
    is_usual = re.compile(usual_name, re.IGNORECASE).search
    named = {file for file in listing.files if is_usual(file.name)}
    others = [file for file in listing.not_ending(_NEVER_CONTAINERS) if file not in named]
    found = named | set(filter(is_container, others if len(others) <= _MOST_SNIFFED else ()))
    return in_order(found)


def unless_stray(listing: Listing, read: Callable[[], Contents | None]) -> Contents | None:
    """Beside loose pictures, containers are the dataset only if they plainly hold more."""
    loose = len(listing.images)
    if not loose:
        return read()
    try:
        contents = read()
    except AugscopeError:  # It is then named as a file that was not used.
        return None
    to_beat = loose if loose <= _MOST_PREVIEWS else loose * _RECORDS_FOR_EACH_PREVIEW
    return contents if contents and "image" in contents.holds and _more_than(to_beat, contents.parts) else None


def _more_than(count: int, parts: Sequence[Part]) -> bool:
    for part in parts:
        if part.has(count):
            return True
        count -= len(part)
    return False
