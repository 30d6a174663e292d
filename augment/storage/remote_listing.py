"""The files behind a URL."""

import os
import posixpath

from augment.core.errors import AugscopeError
from augment.storage.files import File, in_order, is_hidden
from augment.storage.remote import filesystem, remote_errors
from tfrecord_io.shards import as_glob


def list_url(url: str) -> tuple[str, list[File], bool]:
    """The root, the files, and whether they are a whole folder."""
    system, path = filesystem(url)
    with remote_errors(url):
        system.invalidate_cache()
        if system.isdir(path):
            return url, list_remote_folder(url), True
        found = {path: system.info(path)} if system.isfile(path) else system.glob(as_glob(path), detail=True)
    if not found:
        raise AugscopeError(f"There is nothing at {url}. Check the URL and your credentials.")
    if path in found and found[path]["size"] is None:
        raise AugscopeError(f"The server of {url} does not tell its size. Download it, and open the file.")
    root = posixpath.dirname(os.path.commonprefix(list(found)))
    return system.unstrip_protocol(root), _remote_files(url, root, found), False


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
    return in_order([file for file in files if not any(map(is_hidden, file.path.parts))])


def list_remote_folder(root: str, deep: bool = True) -> list[File]:
    system, path = filesystem(root)
    with remote_errors(root):
        return _remote_files(root, path, system.find(path, maxdepth=None if deep else 1, detail=True))
