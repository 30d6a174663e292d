"""Errors meant for the user. Each says what, where, and what to do."""

import sys

from augment.core.wording import place
from tfrecord_io.errors import AugscopeError as AugscopeError  # Defined there, so that it covers both packages.


class RecordError(AugscopeError):
    """One record cannot be used, which `file` and `record` name. `kind` is the name that `check` gives to the fault."""

    def __init__(self, reason: str, kind: str = "undecodable", file: str = "", record: int | None = None) -> None:
        super().__init__(reason, kind, file, record)
        self.reason, self.kind, self.file, self.record = reason, kind, file, record

    def __str__(self) -> str:
        return f"{place(self.file, self.record)}: {self.reason}" if self.file else self.reason

    def at(self, file: str, record: int | None) -> "RecordError":
        """The same fault, at this place."""
        return RecordError(self.reason, self.kind, file, record)


class StepError(AugscopeError):
    """A step cannot run with these values, or on this picture."""

    def __init__(self, where: str, reason: str, step_id: str = "") -> None:
        super().__init__(where, reason, step_id)
        self.where, self.reason, self.step_id = where, reason, step_id

    def __str__(self) -> str:
        return f"{self.where}: {self.reason}"


class JobError(AugscopeError):
    """A job began, and could not finish."""


def missing_extra(purpose: str, extra: str) -> AugscopeError:
    return AugscopeError(
        f'{purpose} needs the "{extra}" extra. Run: {sys.executable} -m pip install "augscope[{extra}]"'
    )


def explain(error: BaseException) -> str:
    """One line for the user, whatever went wrong."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use smaller pictures or fewer workers."
    if isinstance(error, AugscopeError | OSError):
        return str(error)
    return f"Augscope failed unexpectedly ({type(error).__name__}: {error}). Please report it."
