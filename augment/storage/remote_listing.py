"""The files behind a URL."""

import glob
import os
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from augment.core.errors import AugscopeError
from augment.core.findings import Finding
from augment.storage import web_folders
from augment.storage.files import File, in_order, is_hidden
from augment.storage.remote import details_of, filesystem, is_web, size_in, version_in
from augment.storage.retrying import request
from tfrecord_io.shards import as_glob


class Found(NamedTuple):
    """The first fields of a `Listing`."""

    root: str
    files: list[File]
    whole_folder: bool
    within: tuple[str, ...] = ()
    counted: bool = False
    unreachable: tuple[Finding, ...] = ()


def list_url(url: str) -> Found:
    found = _list_web(url) if is_web(url) else _list_bucket(url)
    if not (found.files or found.whole_folder):
        raise AugscopeError(f"There is nothing at {url}. Check the URL and your credentials.")
    return found._replace(counted=as_glob(url) != url)


def list_remote_folder(root: str, deep: bool = True) -> list[File]:
    depth = None if deep else 1
    if is_web(root):
        return _sorted_out(root, web_folders.walk(root, depth), True).files
    system, path = filesystem(root)
    return _bucket_files(root, path, request(root, partial(system.find, path, maxdepth=depth, detail=True)))


def _list_bucket(url: str) -> Found:
    system, path = filesystem(url)
    system.invalidate_cache()
    try:  # Not by `isdir` and `isfile`, which answer no when the network fails.
        found = {path: details_of(url)}
    except FileNotFoundError:
        found = request(url, partial(system.glob, as_glob(path), detail=True))
    else:
        if found[path]["type"] == "directory":
            return Found(url, list_remote_folder(url), True)
    root = posixpath.dirname(os.path.commonprefix(list(found)))
    return Found(system.unstrip_protocol(root), _bucket_files(url, root, found), False)


def _bucket_files(url: str, root: str, found: dict[str, dict[str, Any]]) -> list[File]:
    system, _ = filesystem(url)
    files = [
        File(path.removeprefix(root).lstrip("/"), system.unstrip_protocol(path), None, size_in(info), version_in(info))
        for path, info in found.items()
        if info["type"] == "file"
    ]
    return in_order(file for file in files if not any(map(is_hidden, file.path.parts)))


def _list_web(url: str) -> Found:
    address = urlsplit(url)
    site, details = f"{address.scheme}://{address.netloc}", None
    is_pattern = not address.query and glob.has_magic(as_glob(address.path))
    # Asked for a pattern as if it were a name, some servers say that it is forbidden.
    with suppress(OSError if is_pattern else FileNotFoundError):
        details = details_of(url)
    if (details is None or web_folders.is_page(details)) and web_folders.has_index(url):
        return _sorted_out(url, web_folders.walk(url), True)
    if details is not None:
        folder, name = posixpath.split(address.path)
        file = File(web_folders.unescaped(name), url, None, size_in(details), version_in(details))
        return Found(site + folder.rstrip("/"), [file], False)
    return _match_on_web(site, as_glob(address.path)) if is_pattern else Found(url, [], False)


def _match_on_web(site: str, pattern: str) -> Found:
    from fsspec.utils import glob_translate

    folder = pattern
    while glob.has_magic(folder):
        folder = posixpath.dirname(folder)
    root, rest = site + folder.rstrip("/"), web_folders.unescaped(pattern.removeprefix(folder).lstrip("/"))
    if not web_folders.has_index(root):
        raise AugscopeError(f"The server does not list the files in {root}, so no pattern can match. Name one file.")
    matches = re.compile(glob_translate(rest)).match
    walked = web_folders.walk(root, None if "**" in rest else rest.count("/") + 1, matches)
    return _sorted_out(root, walked, False)


def _sorted_out(root: str, walked: Iterable[File | Finding], whole_folder: bool) -> Found:
    entries = list(walked)
    unreachable = tuple(entry for entry in entries if isinstance(entry, Finding))
    files = in_order(entry for entry in entries if isinstance(entry, File))
    return Found(root, files, whole_folder, unreachable=unreachable)
