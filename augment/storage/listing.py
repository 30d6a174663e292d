"""From a path, pattern or URL to the files it stands for."""

import glob
import os
import posixpath
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from augment.core import limits
from augment.core.errors import AugscopeError
from augment.core.findings import Finding
from augment.core.wording import suggestion
from augment.storage.archive_listing import list_archive
from augment.storage.braces import expand_braces, has_braces
from augment.storage.files import IMAGE_SUFFIXES, File, in_order, is_hidden
from augment.storage.remote import is_url
from augment.storage.remote_listing import list_remote_folder, list_url
from augment.storage.samples import dataset_folder, is_sample
from augment.storage.zips import is_zip
from tfrecord_io.shards import as_glob


@dataclass(frozen=True)
class Listing:
    root: str
    files: list[File]
    """Those asked for, in bytewise name order."""
    whole_folder: bool = True
    within: tuple[str, ...] = field(default=(), repr=False)
    counted: bool = False
    """Asked for as `name@N`, so all N are expected."""
    unreachable: tuple[Finding, ...] = ()
    """Links that lead nowhere, and folders that cannot be read."""
    encoding: str | None = None
    tar: File | None = None
    """The tar whose members these are. It may be a shard, rather than a packed folder."""

    def in_encoding(self, encoding: str | None) -> "Listing":
        """Its files, and those around it, are then read in this text encoding."""
        if encoding == self.encoding:
            return self
        return replace(self, files=[replace(file, encoding=encoding) for file in self.files], encoding=encoding)

    def ending(self, *suffixes: str) -> list[File]:
        return [file for file, suffix in zip(self.files, self._suffixes, strict=True) if suffix in suffixes]

    def not_ending(self, suffixes: Collection[str]) -> list[File]:
        return [file for file, suffix in zip(self.files, self._suffixes, strict=True) if suffix not in suffixes]

    @cached_property
    def _suffixes(self) -> list[str]:
        """Every reader asks for them."""
        return [sys.intern(file.suffix) for file in self.files]

    @cached_property
    def images(self) -> list[File]:
        return self.ending(*IMAGE_SUFFIXES)

    @cached_property
    def beside(self) -> list[File]:
        """Where label maps and sibling shards are looked for."""
        try:
            if self.whole_folder:
                return self.files
            return _list_folder(self.root, self.within, deep=False).in_encoding(self.encoding).files
        except OSError:  # A file can be open to someone who may not list its folder.
            return self.files

    def around(self, levels: int = 0) -> "Listing":
        """The whole folder that holds these files, or one above it."""
        root = self.root
        for _ in range(levels):
            above = posixpath.dirname(root) if is_url(root) else os.path.abspath(Path(root, ".."))  # noqa: PTH100
            root = above if is_url(above) == is_url(root) else root  # There is nothing above a host.
        return _list_folder(root, self.within, most=limits.FILES_AROUND.value).in_encoding(self.encoding)


def list_source(path: str, within: tuple[str, ...] = ()) -> Listing:
    if not path.strip():
        raise AugscopeError("Give the path of a file or folder, or sample:photos.")
    if is_sample(path):
        return Listing(path, _list_folder(str(dataset_folder(path)), ()).files)
    if is_url(path) and within:
        raise AugscopeError("URLs are switched off on this server. Choose a file in its data folder.")
    if has_braces(path) and not os.path.exists(Path(*within[:1], os.path.expanduser(path))):  # noqa: PTH110, PTH111
        return _list_each(path, within)
    listing = _list(path, within)
    if not listing.whole_folder and len(listing.files) == 1 and (inside := list_archive(archive := listing.files[0])):
        files, left_out = inside
        tar = None if is_zip(archive.head(4)) else archive
        return Listing(path, files, unreachable=(*listing.unreachable, *left_out), tar=tar)
    return listing


def is_inside(path: str | Path, within: tuple[str, ...]) -> bool:
    """Links and `..` are followed first."""
    return not within or any(Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root)) for root in within)


def _list(path: str, within: tuple[str, ...]) -> Listing:
    return Listing(*list_url(path.rstrip("/"))) if is_url(path) else _list_local(path, within)


def _list_each(pattern: str, within: tuple[str, ...]) -> Listing:
    """Braces name each file, so every one must be there."""
    listings = [_list(path, within) for path in expand_braces(pattern)]
    roots = [listing.root.split("/") if is_url(pattern) else list(Path(listing.root).parts) for listing in listings]
    shared = len(os.path.commonprefix(roots))
    files = {
        file.location: replace(file, name="/".join([*root[shared:], file.name]))
        for listing, root in zip(listings, roots, strict=True)
        for file in listing.files
    }
    root = "/".join(roots[0][:shared]) if is_url(pattern) else str(Path(*roots[0][:shared]))
    unreachable = tuple(finding for listing in listings for finding in listing.unreachable)
    return Listing(root, in_order(files.values()), False, within, unreachable=unreachable)


def _list_local(pattern: str, within: tuple[str, ...]) -> Listing:
    if "\0" in pattern:
        raise AugscopeError("A path cannot hold a NUL character.")
    pattern = os.path.expanduser(pattern)  # noqa: PTH111 - Path raises for an unknown user
    path = Path(within[0], pattern) if within else Path(pattern)
    fixed = path
    while not os.path.exists(fixed) and fixed != fixed.parent:  # noqa: PTH110 - Path raises for a long name
        fixed = fixed.parent
    if not is_inside(path, within) or not is_inside(fixed, within):
        raise AugscopeError(f"{pattern} is outside this server's data folder. Choose a file inside it.")
    if fixed == path:
        if path.is_dir():
            return _list_folder(str(path), within)
        if not path.is_file():
            raise AugscopeError(f"{pattern} is a device or a pipe. Save its content to a file first.")
        return Listing(str(path.parent), [File(path.name, str(path))], False, within)
    rest = str(path.relative_to(fixed))
    matches = glob.glob(as_glob(rest), root_dir=fixed, recursive=True) if ".." not in Path(rest).parts else []  # noqa: PTH207
    matches = [name for name in matches if is_inside(fixed / name, within)]
    found = [name for name in matches if (fixed / name).is_file()]
    if not found:
        near = [file.name for file in _list_folder(str(fixed), within, deep=False).files] if fixed.is_dir() else []
        near += [folder.name for folder in fixed.glob("*/") if not is_hidden(folder.name) and is_inside(folder, within)]
        hint = suggestion(rest, near) if near else ""
        raise AugscopeError(f"There is nothing at {pattern}. {hint if hint.startswith('Did') else 'Check the path.'}")
    files = in_order([File(Path(name).as_posix(), str(fixed / name)) for name in found])
    dangling = tuple(_no_file(str(fixed / name)) for name in sorted(matches) if not (fixed / name).exists())
    return Listing(str(fixed), files, False, within, as_glob(rest) != rest, dangling)


def _list_folder(root: str, within: tuple[str, ...], deep: bool = True, most: int | None = None) -> Listing:
    if is_url(root):
        return Listing(root, list_remote_folder(root, deep))
    walked = list(islice(_walk(root, "", within, deep, set()), most)) if is_inside(root, within) else []
    files = in_order(found for found in walked if isinstance(found, File))
    unreachable = sorted(found for found in walked if isinstance(found, Finding))
    return Listing(root, files, True, within, unreachable=tuple(unreachable))


def _walk(folder: str, prefix: str, within: tuple[str, ...], deep: bool, above: set[str]) -> Iterator[File | Finding]:
    above = above | {os.path.realpath(folder)}
    for entry in list(os.scandir(folder)):
        if is_hidden(entry.name):
            continue
        try:
            # A junction on Windows leads elsewhere without being a link.
            if (entry.is_symlink() or entry.is_dir()) and not is_inside(entry.path, within):
                reason = "this link leads out of the server's data folder, and is not followed."
                yield Finding("left_out", entry.path, None, reason, severity="note")
            elif entry.is_file():
                yield File(prefix + entry.name, entry.path)
            elif not entry.is_dir():
                yield _no_file(entry.path)
            elif deep and os.path.realpath(entry.path) not in above:
                yield from _walk(entry.path, f"{prefix}{entry.name}/", within, deep, above)
        except OSError as error:
            reason = f"this cannot be read ({error.strerror}), so all that it holds is missing. Check its permissions."
            yield Finding("unreadable_file", entry.path, None, reason)


def _no_file(path: str) -> Finding:
    if Path(path).is_symlink() and not Path(path).exists():
        reason = f"this link leads to {Path(path).readlink()}, which is not there. Put that back, or remove the link."
        return Finding("unreadable_file", path, None, reason)
    return Finding("left_out", path, None, "this is a device or a pipe, and is not read.", severity="note")
