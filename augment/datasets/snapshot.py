"""Noticing that a source's files have changed while an export or a repair reads them."""

import hashlib
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from augment.core.errors import JobError, NetworkError
from augment.core.parallel import ordered_map
from augment.datasets.record_set import RecordSet
from augment.storage.files import File, size_and_time
from augment.storage.remote import REQUESTS_AT_ONCE, details_of, is_url, size_in, version_in

State = tuple[int, int | str] | None
"""A file's size, and its time or tag. None where there is no such file."""
_MOST_GLANCED_AT = 32


class SourceChangedError(JobError):
    pass


class Snapshot:
    """The state of every file that a dataset uses. A zip stands for all that it holds."""

    def __init__(self, dataset: RecordSet) -> None:
        # The parts come first, as in the fingerprints of release 1.0.
        parts = [file for part in dataset.parts for file in part.files()]
        self._files = list(dict.fromkeys([*parts, *dataset.contents.used_files()]))
        self._is_remote = is_url(dataset.source.path)
        one_for_each = {file.location: file for file in self._files}
        self._states = {location: _state_as_opened(file) for location, file in one_for_each.items()}

    def digest(self, *more: str) -> str:
        """The same in any process that sees the same files."""
        text = "\n".join([*map(self._line, self._files), *more])
        return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()

    def _line(self, file: File) -> str:
        size, version = self._states[file.location] or (0, "missing")
        return f"{file.name} {file.known_size if file.member else size} {version}"

    def verify(self) -> None:
        """Raises `SourceChangedError` if any file has changed or gone."""
        self._compare(list(self._states))

    def glance(self) -> None:
        """Verifies an even sample of the files, which is cheap enough to do often."""
        self._compare(self._sample())

    def _sample(self) -> list[str]:
        return list(self._states)[:: math.ceil(len(self._states) / _MOST_GLANCED_AT) or 1]

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        """A file that is replaced under its reader looks damaged, or fails in any other way."""
        try:
            yield
        except SourceChangedError:
            raise
        except Exception as error:
            with suppress(OSError, NetworkError):
                self._compare(self._suspects(error))
            raise

    def _suspects(self, error: Exception) -> list[str]:
        if isinstance(error, NetworkError):  # A network that has failed for good would only fail again.
            return [error.location] if error.location in self._states and not error.is_outage else []
        return self._sample() if self._is_remote else list(self._states)

    def _compare(self, locations: list[str]) -> None:
        workers = REQUESTS_AT_ONCE if self._is_remote else 1
        for location, state in zip(locations, ordered_map(_state_now, locations, workers), strict=True):
            if state != self._states[location]:
                what = "has changed" if state else "has gone"
                raise SourceChangedError(f"{location} {what} since the source was opened.")


def _state_as_opened(file: File) -> State:
    is_listed = is_url(file.location) and not file.member and file.version
    return (file.size, file.version) if is_listed else _state_now(file.location)


def _state_now(location: str) -> State:
    if not is_url(location):
        return size_and_time(location)
    try:
        details = details_of(location)
    except FileNotFoundError:
        return None
    return size_in(details), version_in(details)
