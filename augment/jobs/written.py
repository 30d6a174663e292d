"""What the jobs that write a folder have in common."""

import hashlib
from abc import abstractmethod
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from augment.core.parallel import Progress
from augment.jobs.request import Request, Warn
from augment.storage.files import File
from augment.storage.remote import is_url


@dataclass(frozen=True)
class Written:
    what: str
    """Such as "8 records in 1 shard (2 MB)"."""
    details: list[str]
    stamp: str = ""
    """Of the folder as the job left it."""

    def summary(self, out: str | None) -> str:
        return "\n".join([f"Wrote {self.what} to {out}." if out else f"Wrote {self.what}.", *self.details])


class WritingRequest(Request[Written]):
    out: str = ""

    @abstractmethod
    def write(self, progress: Progress, warn: Warn) -> Written: ...

    def run(self, progress: Progress, warn: Warn) -> Written:
        return replace(self.write(progress, warn), stamp=self._folder_stamp())

    def still_holds(self, result: Written) -> bool:
        """Whether the folder is as the job left it. One behind a URL is taken to be."""
        return self._folder_stamp() == result.stamp

    def _folder_stamp(self) -> str:
        files = [] if is_url(self.out) else sorted(Path(self.out).glob("[!.]*"))
        stamps = "\n".join(File(path.name, str(path)).stamp() for path in files)
        return hashlib.sha256(stamps.encode(errors="replace")).hexdigest()

    def dump_result(self, result: Written) -> Any:
        return asdict(result)

    def load_result(self, values: Any) -> Written:
        return Written(**values)
