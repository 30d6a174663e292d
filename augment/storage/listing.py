"""From a path, pattern or URL to the files it stands for."""

import glob
import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from augment.core.errors import AugscopeError
from augment.core.wording import suggestion
from augment.storage.files import IMAGE_SUFFIXES, File, is_hidden, zip_members
from augment.storage.remote import filesystem, is_url, remote_errors
from tfrecord_io.shards import as_glob

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the samples inside the package; a clone has them beside it.
_SAMPLE_FOLDER = _PACKAGE / "samples" if (_PACKAGE / "samples").is_dir() else _PACKAGE.parent / "assets/samples"
SAMPLES = {f"sample:{name}": _SAMPLE_FOLDER / name for name in ("photos", "digits", "iris")}
_MOST_FILES_AROUND = 2_000_000


@dataclass(frozen=True)
class Listing:
    root: str
    files: list[File]
    """Those asked for, in bytewise name order."""
    whole_folder: bool = True
    within: tuple[str, ...] = field(default=(), repr=False)
    counted: bool = False
    """Asked for as `name@N`, so all N are expected."""

    def ending(self, *suffixes: str) -> list[File]:
        return [file for file in self.files if file.suffix in suffixes]

    @cached_property
    def images(self) -> list[File]:
        return self.ending(*IMAGE_SUFFIXES)

    @cached_property
    def beside(self) -> list[File]:
        """Where label maps and sibling shards are looked for."""
        try:
            return self.files if self.whole_folder else _list_folder(self.root, self.within, deep=False)
        except OSError:  # A file can be open to someone who may not list its folder.
            return self.files

    def around(self, levels: int = 0) -> "Listing":
        """The whole folder that holds these files, or one above it."""
        root = self.root
        for _ in range(levels):
            root = posixpath.dirname(root) if is_url(root) else os.path.abspath(Path(root, ".."))  # noqa: PTH100
        return Listing(root, _list_folder(root, self.within, most=_MOST_FILES_AROUND), True, self.within)


def list_source(path: str, within: tuple[str, ...] = ()) -> Listing:
    if not path.strip():
        raise AugscopeError("Give the path of a file or folder, or sample:photos.")
    if path.startswith("sample:"):
        if path not in SAMPLES:
            raise AugscopeError(f'There is no "{path}". {suggestion(path, SAMPLES)}')
        return Listing(path, _list_folder(str(SAMPLES[path]), ()))
    if is_url(path) and within:
        raise AugscopeError("URLs are switched off on this server. Choose a file in its data folder.")
    listing = _list_remote(path.rstrip("/")) if is_url(path) else _list_local(path, within)
    if not listing.whole_folder and len(listing.files) == 1 and _is_zip(listing.files[0]):
        return Listing(path, _in_order(_without_wrapper(zip_members(listing.files[0]))))
    return listing


def is_inside(path: str | Path, within: tuple[str, ...]) -> bool:
    """Links and `..` are followed first."""
    return not within or any(Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root)) for root in within)


def _is_zip(file: File) -> bool:
    return file.head(4) in (b"PK\x03\x04", b"PK\x05\x06")


def _without_wrapper(files: list[File]) -> list[File]:
    """Zipping a folder puts its name before everything."""
    tops = {file.name.partition("/")[0] if "/" in file.name else None for file in files}
    if len(tops) == 1 and None not in tops:
        return [replace(file, name=file.name.partition("/")[2]) for file in files]
    return files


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
            return Listing(str(path), _list_folder(str(path), within), True, within)
        if not path.is_file():
            raise AugscopeError(f"{pattern} is a device or a pipe. Save its content to a file first.")
        return Listing(str(path.parent), [File(path.name, str(path))], False, within)
    rest = str(path.relative_to(fixed))
    matches = glob.glob(as_glob(rest), root_dir=fixed, recursive=True) if ".." not in Path(rest).parts else []  # noqa: PTH207
    found = [name for name in matches if (fixed / name).is_file() and is_inside(fixed / name, within)]
    if not found:
        near = [file.name for file in _list_folder(str(fixed), within, deep=False)] if fixed.is_dir() else []
        hint = suggestion(rest, near) if near else ""
        raise AugscopeError(f"There is nothing at {pattern}. {hint if hint.startswith('Did') else 'Check the path.'}")
    files = _in_order([File(Path(name).as_posix(), str(fixed / name)) for name in found])
    return Listing(str(fixed), files, False, within, counted=as_glob(rest) != rest)


def _list_remote(url: str) -> Listing:
    system, path = filesystem(url)
    with remote_errors(url):
        system.invalidate_cache()
        if system.isdir(path):
            return Listing(url, _list_folder(url, ()))
        found = {path: system.info(path)} if system.isfile(path) else system.glob(as_glob(path), detail=True)
    if not found:
        raise AugscopeError(f"There is nothing at {url}. Check the URL and your credentials.")
    if path in found and found[path]["size"] is None:
        raise AugscopeError(f"The server of {url} does not tell its size. Download it, and open the file.")
    root = posixpath.dirname(os.path.commonprefix(list(found)))
    return Listing(system.unstrip_protocol(root), _remote_files(url, root, found), False)


def _remote_files(url: str, root: str, found: dict[str, dict[str, int | str]]) -> list[File]:
    system, _ = filesystem(url)
    files = [
        File(
            path.removeprefix(root).lstrip("/"),
            system.unstrip_protocol(path),
            None,
            int(info["size"] or 0),
            str(info.get("ETag") or info.get("etag") or info.get("mtime")),
        )
        for path, info in found.items()
        if info["type"] == "file"
    ]
    return _in_order([file for file in files if not any(map(is_hidden, file.path.parts))])


def _list_folder(root: str, within: tuple[str, ...], deep: bool = True, most: int | None = None) -> list[File]:
    if is_url(root):
        system, path = filesystem(root)
        with remote_errors(root):
            return _remote_files(root, path, system.find(path, maxdepth=None if deep else 1, detail=True))
    walked = _walk(root, "", within, deep, set()) if is_inside(root, within) else iter(())
    return _in_order([file for file, _ in zip(walked, range(most or 2**62), strict=False)])


def _walk(folder: str, prefix: str, within: tuple[str, ...], deep: bool, above: set[str]) -> Iterator[File]:
    above = above | {os.path.realpath(folder)}
    for entry in list(os.scandir(folder)):
        if is_hidden(entry.name) or (entry.is_symlink() and not is_inside(entry.path, within)):
            continue
        if entry.is_file():
            yield File(prefix + entry.name, entry.path)
        # A junction on Windows leads elsewhere without being a link.
        elif deep and entry.is_dir() and is_inside(entry.path, within) and os.path.realpath(entry.path) not in above:
            with suppress(PermissionError):
                yield from _walk(entry.path, f"{prefix}{entry.name}/", within, deep, above)


def _in_order(files: list[File]) -> list[File]:
    return sorted(files, key=lambda file: file.name.encode(errors="surrogateescape"))
