"""What the jobs that write a folder have in common."""

from dataclasses import asdict, dataclass
from typing import Any

from augment.jobs.request import Request


@dataclass(frozen=True)
class Written:
    what: str
    """Such as "8 records in 1 shard (2 MB)"."""
    details: list[str]

    def summary(self, out: str | None) -> str:
        return "\n".join([f"Wrote {self.what} to {out}." if out else f"Wrote {self.what}.", *self.details])


class WritingRequest(Request[Written]):
    out: str = ""

    def dump_result(self, result: Written) -> Any:
        return asdict(result)

    def load_result(self, values: Any) -> Written:
        return Written(**values)
