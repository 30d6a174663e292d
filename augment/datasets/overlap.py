"""Keeping an output away from its source, however the two are spelled."""

import os
import posixpath
from pathlib import Path

from augment.core.errors import AugscopeError
from augment.datasets.record_set import RecordSet
from augment.storage.remote import filesystem, is_url


def require_outside(dataset: RecordSet, out: str) -> None:
    """Refuses an output folder that holds the source, or that would become part of it."""
    source, target = _names(dataset.source.path), _names(out)
    folders = {_real_folder(part.file.location) for part in dataset.parts if part.file}
    if source[0] in target or any(target[0] in names for names in (source, *map(_names, folders))):
        raise AugscopeError(f"{out} overlaps the source, which is never changed. Give a folder outside it.")


def _real_folder(location: str) -> str:
    """A shard may be a link into another folder."""
    return posixpath.dirname(location) if is_url(location) else str(Path(os.path.realpath(location)).parent)


def _names(location: str) -> list[object]:
    """What identifies this place, and then each folder above it."""
    if is_url(location):
        system, location = filesystem(location)
        if not getattr(system, "local_file", False):
            parts = location.rstrip("/").split("/")
            return [(type(system), *parts[:count]) for count in range(len(parts), 0, -1)]
    path = Path(os.path.realpath(os.path.expanduser(location)))  # noqa: PTH111 - Path raises for an unknown user
    return [_identity(place) for place in (path, *path.parents)]


def _identity(path: Path) -> object:
    """By its number on the disk, since a file system may ignore letter case."""
    try:
        found = path.stat()
    except OSError:
        return path
    return (found.st_dev, found.st_ino) if found.st_ino else path
