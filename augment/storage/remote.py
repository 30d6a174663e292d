"""URLs, through fsspec, which is an extra."""

import re
from collections.abc import Iterator
from functools import partial
from typing import IO, Any, cast

from augment.core import limits
from augment.core.errors import AugscopeError, NetworkError, missing_extra
from augment.storage.retrying import request
from augment.storage.streams import OffsetStream

REQUESTS_AT_ONCE = 6
"""As many as a browser sends to one server."""
_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs", "http": "http", "https": "http"}
_FIRST_BLOCK, _LARGEST_BLOCK = 1 << 16, 1 << 23
_VERSION_KEYS = ("ETag", "etag", "mtime", "Last-Modified")


def is_url(location: str) -> bool:
    return "://" in location and re.match(r"[A-Za-z][\w+.:-]+://", location) is not None


def is_web(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def is_network_path(location: str) -> bool:
    """Windows logs in to the host of such a path as soon as anything looks at it."""
    return re.match(r"[\\/]{2}|[\\/]\?\?[\\/]", location) is not None


def filesystem(url: str) -> tuple[Any, str]:
    """The fsspec file system for a URL, and the path in it."""
    try:
        import fsspec

        system, path = fsspec.core.url_to_fs(url)
    except ImportError as error:
        if extra := _EXTRAS.get(url.partition(":")[0]):
            raise missing_extra(f"Opening {url}", extra) from None
        raise AugscopeError(f"Opening {url} needs fsspec and its driver for that storage ({error}).") from None
    except ValueError as error:
        raise AugscopeError(f"{url} is not a URL that fsspec knows ({error}).") from None
    return system, path


def details_of(url: str) -> dict[str, Any]:
    """What the server says of a file or folder now, by fsspec's keys."""
    system, path = filesystem(url)
    system.invalidate_cache(path)
    return dict(request(url, partial(system.info, path)))


def size_in(details: dict[str, Any]) -> int:
    size: int | None = details["size"]
    return request(details["name"], partial(_measure, details["name"])) if size is None else size


def version_in(details: dict[str, Any]) -> str:
    """A file's tag or time, which changes when the file does."""
    return str(next(filter(None, map(details.get, _VERSION_KEYS)), None))


def _measure(url: str) -> int:
    """A web server states no size for what it compresses or makes on the way."""
    refusal = f"The server of {url} does not tell its size. Download it, and open the file."
    return sum(map(len, streamed(url, limits.UNSIZED_BYTES.value, refusal)))


def streamed(url: str, most_bytes: int, refusal: str) -> Iterator[bytes]:
    """All that a web server sends, whatever size it states."""
    system, path = filesystem(url)
    size = 0
    # A stream ignores the size, and fsspec would make another request to learn it.
    with system.open(path, block_size=0, size=most_bytes) as stream:
        while block := stream.read(_LARGEST_BLOCK):
            size += len(block)
            if size > most_bytes:
                raise AugscopeError(refusal)
            yield block


def open_remote(url: str, size: int | None = None) -> IO[bytes]:
    """A seekable stream. A known `size` saves a request."""
    blocks = _Blocks(url, size_of(url) if size is None else size)
    return cast(IO[bytes], OffsetStream(blocks.read_at, lambda: blocks.size))


def size_of(url: str) -> int:
    return size_in(details_of(url))


class _Blocks:
    """Blocks start small for a glance at a header, and grow with each request.

    fsspec's own files do not serve: they refuse a web server that ignores ranges, and with any of their caches
    either a glance fetches megabytes or reading straight through takes hundreds of requests.
    """

    def __init__(self, url: str, size: int) -> None:
        self._url, self.size = url, size
        self._block_start, self._block = 0, b""
        self._next_block_size = _FIRST_BLOCK

    def read_at(self, start: int, size: int) -> bytes:
        end = min(start + size, self.size)
        if end <= start:
            return b""
        if start < self._block_start or end > self._block_start + len(self._block):
            block_end = min(max(end, start + self._next_block_size), self.size)
            self._block_start, self._block = self._fetch(start, block_end)
            self._next_block_size = min(self._next_block_size * 4, _LARGEST_BLOCK)
        return self._block[start - self._block_start : end - self._block_start]

    def _fetch(self, start: int, end: int) -> tuple[int, bytes]:
        """A block that holds this range, and where in the file it starts."""
        system, path = filesystem(self._url)
        # Asked for by its range, a whole file that has grown would come cut short, and look right.
        is_whole = end - start == self.size
        bounds = {} if is_whole else {"start": start, "end": end}
        try:
            block = request(self._url, partial(system.cat_file, path, **bounds))
        except FileNotFoundError:
            raise
        except OSError as error:  # As when credentials run out. The file itself may be sound.
            raise NetworkError(self._url, str(error.strerror), is_outage=False) from error
        if len(block) == self.size:  # Simple web servers ignore the range, and send it all.
            return 0, block
        if len(block) != end - start:
            cause = "the file has changed, or its server does not send the range that is asked for"
            raise NetworkError(self._url, cause, is_outage=False)
        return start, block
