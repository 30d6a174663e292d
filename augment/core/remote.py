"""URLs, through fsspec, which is an extra."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from augment.core.errors import AugscopeError, missing_extra


def is_url(location: str) -> bool:
    return "://" in location and re.match(r"[A-Za-z][\w+.:-]+://", location) is not None


def filesystem(url: str) -> tuple[Any, str]:
    """The fsspec file system for a URL, and the path in it."""
    try:
        import fsspec

        system, path = fsspec.core.url_to_fs(url)
    except ImportError:
        raise missing_extra(f"Opening {url}", "gcs" if url.startswith(("gs:", "gcs:")) else "s3") from None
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
