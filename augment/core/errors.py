"""Errors meant for the user. Each says what, where, and what to do."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from augment.core.remedies import Message, Remedy
from augment.core.wording import place
from tfrecord_io.errors import AugscopeError as AugscopeError  # Defined there, so that it covers both packages.

# What a share that is mounted as a folder gives when its server is out of reach.
_NETWORK_CODES = (errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTDOWN, errno.EHOSTUNREACH, errno.ENOTCONN)


class RemediableError(AugscopeError):
    """An error that an option or a command can mend. The reason never names a flag, an argument or a control."""

    def __init__(self, reason: str, *remedies: Remedy) -> None:
        super().__init__(reason)
        self.reason, self.remedies = reason, remedies

    def _message(self) -> Message:
        return Message(self.reason, self.remedies)

    def __str__(self) -> str:
        return str(self._message())


class RecordError(RemediableError):
    """One record cannot be used, which `file` and `record` name. `kind` is the name that `check` gives to the fault."""

    def __init__(
        self,
        reason: str,
        kind: str = "undecodable",
        file: str = "",
        record: int | None = None,
        *,
        remedies: tuple[Remedy, ...] = (),
    ) -> None:
        super().__init__(reason, *remedies)
        self.args = reason, kind, file, record
        self.kind, self.file, self.record = kind, file, record

    def _message(self) -> Message:
        return Message(f"{place(self.file, self.record)}: {self.reason}" if self.file else self.reason, self.remedies)

    def at(self, file: str, record: int | None) -> "RecordError":
        """The same fault, at this place."""
        return RecordError(self.reason, self.kind, file, record, remedies=self.remedies)


class StepError(RemediableError):
    """A step cannot run with these values, or on this picture."""

    def __init__(self, where: str, reason: str, step_id: str = "", remedies: tuple[Remedy, ...] = ()) -> None:
        super().__init__(reason, *remedies)
        self.args = where, reason, step_id
        self.where, self.step_id = where, step_id

    def _message(self) -> Message:
        return Message(f"{self.where}: {self.reason}", self.remedies)


class JobError(RemediableError):
    """A job began, and could not finish."""


class NetworkError(Exception):
    """A file could not be fetched or sent, which says nothing about what it holds.

    It is neither an `AugscopeError` nor an `OSError`: readers, and libraries such as zipfile, take those for damage.
    """

    def __init__(self, location: str, cause: str, is_outage: bool = True) -> None:
        super().__init__(location, cause, is_outage)
        self.location, self.cause = location, cause
        self.is_outage = is_outage
        """False if the server answers, although not with what was asked for."""

    def __str__(self) -> str:
        return (
            f"{self.location}: the network request failed ({self.cause}). "
            "Check the connection and the server, and try again."
        )


def is_network_failure(error: BaseException) -> bool:
    if isinstance(error, ConnectionError | TimeoutError):
        return True
    return isinstance(error, OSError) and error.errno in _NETWORK_CODES


def missing_extra(purpose: str, extra: str) -> AugscopeError:
    return AugscopeError(
        f'{purpose} needs the "{extra}" extra. Run: {sys.executable} -m pip install "augscope[{extra}]"'
    )


def explain(error: BaseException) -> Message:
    """What to tell the user, whatever went wrong."""
    if isinstance(error, RemediableError):
        return error._message()
    if isinstance(error, OSError) and error.strerror:
        return Message(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}.")
    if isinstance(error, MemoryError):
        return Message("There is not enough memory. Use smaller pictures or fewer workers.")
    if isinstance(error, AugscopeError | OSError | NetworkError):
        return Message(str(error))
    return Message(f"Augscope failed unexpectedly ({type(error).__name__}: {error}). Please report it.")


def why_stopped(error: BaseException) -> Message:
    """Ctrl-C in the middle of a thread's wait comes out as an error about its lock."""
    is_interrupted = any(isinstance(cause, KeyboardInterrupt) for cause in (error, error.__context__))
    return Message("Interrupted.") if is_interrupted else explain(error)


@contextmanager
def record_errors(file: str, record: int) -> Iterator[None]:
    """Whatever stops one record from being read, other than the network, becomes a `RecordError` that names it."""
    try:
        yield
    except RecordError as error:
        raise error.at(file, record) from None
    except AugscopeError as error:  # Over a limit.
        raise RecordError(str(error), "undecodable", file, record) from None
    except OSError as error:
        if is_network_failure(error):
            raise NetworkError(file, error.strerror or str(error)) from error
        raise RecordError(f"{error.strerror or error}.", "undecodable", file, record) from None
