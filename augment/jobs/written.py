"""What the jobs that write a folder have in common."""

import hashlib
import os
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
    code: str = "import augment\ndataset = augment.open_dataset(folder)"
    """The lines of Python that load it, given the variable `folder`."""
    stamp: str = ""
    """Of the folder as the job left it."""

    def summary(self, out: str | None) -> str:
        return "\n".join([f"Wrote {self.what} to {out}." if out else f"Wrote {self.what}.", *self.details])

    def loading_code(self, out: str) -> str:
        return f"folder = {out if is_url(out) else os.path.abspath(os.path.expanduser(out))!r}\n{self.code}"  # noqa: PTH100, PTH111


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
        """A folder of pictures is known by its own time, since it may hold millions."""
        patterns = () if is_url(self.out) else ("[!.]*", "[!.]*/[!.]*")
        found = sorted(path for pattern in patterns for path in Path(self.out).glob(pattern))
        # Ultralytics leaves a cache among the folders of labels, and that changes no record.
        files = [path for path in found if path.suffix != ".cache" and path != Path(self.out, "labels")]
        stamps = "\n".join(File(path.name, str(path)).stamp() for path in files)
        return hashlib.sha256(stamps.encode(errors="replace")).hexdigest()

    def dump_result(self, result: Written) -> Any:
        return asdict(result)

    def load_result(self, values: Any) -> Written:
        return Written(**values)
