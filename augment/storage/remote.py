"""URLs, through fsspec, which is an extra."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

from augment.core.errors import AugscopeError, missing_extra

_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs", "http": "http", "https": "http"}
_FIRST_BLOCK, _LARGEST_BLOCK = 1 << 16, 1 << 23


def is_url(location: str) -> bool:
    return "://" in location and re.match(r"[A-Za-z][\w+.:-]+://", location) is not None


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


@contextmanager
def remote_errors(url: str) -> Iterator[None]:
    """Each storage client has exceptions of its own. They all become OSError."""
    try:
        yield
    except AugscopeError:
        raise
    except Exception as error:
        raise OSError(getattr(error, "errno", 0), str(error) or type(error).__name__, url) from error


def open_remote(url: str, size: int | None = None) -> IO[bytes]:
    """A seekable stream. A known `size` saves a request."""
    if size is None:
        system, path = filesystem(url)
        with remote_errors(url):
            size = system.size(path)
    return cast(IO[bytes], _RangedStream(url, size))


class _RangedStream(io.RawIOBase):
    """Blocks start small for a glance at a header, and grow while reading goes straight on."""

    def __init__(self, url: str, size: int) -> None:
        self._url, self._size, self._position = url, size, 0
        self._start, self._block, self._reach = 0, b"", _FIRST_BLOCK

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        end = self._size if size is None or size < 0 else min(self._position + size, self._size)
        if end <= self._position:
            return b""
        if not (self._start <= self._position and end <= self._start + len(self._block)):
            system, path = filesystem(self._url)
            stop = min(max(end, self._position + self._reach), self._size)
            with remote_errors(self._url):
                block = system.cat_file(path, start=self._position, end=stop)
                if len(block) not in (stop - self._position, self._size):
                    raise OSError("The file has changed, or its server does not send the range that is asked for")
            # Simple web servers ignore the range, and send the whole file.
            self._start, self._block = 0 if len(block) == self._size else self._position, block
            self._reach = min(self._reach * 4, _LARGEST_BLOCK)
        data = self._block[self._position - self._start : end - self._start]
        self._position += len(data)
        return data
