"""What every kind of job has in common."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from augment.core.parallel import Progress
from augment.core.remedies import Message
from augment.storage.source import Source

Result = TypeVar("Result")
Warn = Callable[[Message], None]


class Request(BaseModel, Generic[Result]):
    """Everything that decides a job's result. Subclasses add a `kind`, and are listed in `child.py`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    source: Source
    stamp: str = ""
    """Stands for the state of the source's files, so that requests differ once those have changed."""

    def inputs(self) -> dict[str, Any]:
        """By name. Where the result is written is not one of them."""
        return {name: value for name, value in self if name != "out"}

    @abstractmethod
    def run(self, progress: Progress, warn: Warn) -> Result: ...

    @abstractmethod
    def dump_result(self, result: Result) -> Any:
        """As plain values, for JSON."""

    @abstractmethod
    def load_result(self, values: Any) -> Result: ...
