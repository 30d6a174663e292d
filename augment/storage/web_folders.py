"""Folders on a web server, which are known only from the links in their index pages.

fsspec's listing does not serve. It gives no sizes, leaves names escaped, cuts them at an apostrophe,
takes a page's sorting links for files, and leaves out a folder whose request fails.
"""

import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from html.parser import HTMLParser
from typing import Any
from urllib.parse import quote, unquote, urljoin, urlsplit

from augment.core import limits
from augment.core.errors import AugscopeError
from augment.core.findings import Finding
from augment.core.parallel import ordered_map
from augment.storage.files import File, is_hidden
from augment.storage.remote import REQUESTS_AT_ONCE, details_of, size_in, streamed, version_in
from augment.storage.retrying import request


def is_page(details: dict[str, Any]) -> bool:
    return details.get("mimetype") == "text/html"


def has_index(url: str) -> bool:
    with suppress(FileNotFoundError, PermissionError):
        return not urlsplit(url).query and is_page(details_of(f"{url}/"))
    return False


def walk(
    folder: str, depth: int | None = None, is_wanted: Callable[[str], object] = bool, prefix: str = ""
) -> Iterator[File | Finding]:
    """Its files down to `depth` levels, and a finding for each link that the server does not honour."""
    if prefix.count("/") > (most := limits.WEB_FOLDER_DEPTH.value):
        raise AugscopeError(f"{folder} lies over {most} folders deep, so a link may lead in a circle. Remove it.")
    links = _links(folder)
    folders = [name.rstrip("/") for name in links if name.endswith("/")]

    def look_at(name: str) -> File | Finding | None:
        """None for a folder, whose link need not end in a slash."""
        url = _child(folder, name)
        try:
            details = details_of(url)
            if is_page(details) and details["url"].endswith("/"):
                return None
            return File(prefix + name, url, None, size_in(details), version_in(details))
        except OSError as error:
            return _unreachable(url, error)

    others = [name for name in links if not name.endswith("/") and f"{name}/" not in links]
    # Each costs a request. At the last level, it no longer matters which of the rest are folders.
    others = [name for name in others if depth != 1 or is_wanted(prefix + name)]
    for name, found in zip(others, ordered_map(look_at, others, REQUESTS_AT_ONCE), strict=True):
        if found is None:
            folders.append(name)
        elif is_wanted(prefix + name):
            yield found
    for name in folders if depth != 1 else ():
        try:
            yield from walk(_child(folder, name), depth and depth - 1, is_wanted, f"{prefix}{name}/")
        except OSError as error:
            yield _unreachable(_child(folder, name), error)


def unescaped(path: str) -> str:
    """As on a disk, a name may hold bytes that are not UTF-8."""
    return unquote(path, errors="surrogateescape")


def _child(folder: str, name: str) -> str:
    return f"{folder}/{quote(name, errors='surrogateescape')}"


def _unreachable(url: str, error: OSError) -> Finding:
    reason = f"the server lists this and does not send it ({error.strerror}), so all that it holds is missing."
    return Finding("unreadable_file", url, None, reason)


class _Anchors(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.targets: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and (target := dict(attrs).get("href")):
            self.targets.append(target)


def _links(folder: str) -> dict[str, None]:
    """The names, in order, of what lies directly in the folder. A slash ends those that are plainly folders."""
    details = details_of(url := f"{folder}/")
    if not is_page(details):
        return {}
    anchors, most = _Anchors(), limits.INDEX_PAGE_BYTES.value
    refusal = f"The index page of {folder} has over {most:,} bytes. Give the URL of a file or an archive."
    text = request(url, lambda: b"".join(streamed(url, most, refusal))).decode(errors="surrogateescape")
    try:
        anchors.feed(text)
    except (ValueError, AssertionError):  # The parser raises the latter for a declaration that it does not know.
        raise AugscopeError(f"The index page of {folder} is damaged. Give the URL of a file or an archive.") from None
    page, names = urlsplit(details["url"]), set()
    for target in anchors.targets:
        with suppress(ValueError):  # It is no URL.
            link = urlsplit(urljoin(details["url"], target))
            parent, name = posixpath.split(unescaped(link.path).removesuffix("/"))
            is_inside = link.hostname == page.hostname and parent.rstrip("/") == unescaped(page.path).rstrip("/")
            if is_inside and name and not is_hidden(name):
                names.add(name + "/" * link.path.endswith("/"))
    return dict.fromkeys(sorted(names))
