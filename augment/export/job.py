"""An export, described whole. The page, the flags, a job file, resuming and the cluster all go through it."""

import json
import os
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from augment.core import limits
from augment.core.errors import AugscopeError, explain
from augment.datasets.edits import Edit
from augment.formats.manifest import check_version
from augment.formats.registry import DEFAULT_FORMAT
from augment.formats.writer import Compression, Encoding, YoloTask
from augment.pipeline.added_code import code_of
from augment.pipeline.pipeline import Pipeline
from augment.storage.files import File
from augment.storage.source import Source

_HINTS = {
    "task": " For classifying, the format is folders.",
    "validation": " It is a share, such as 0.1.",
    "version": " A later version needs a newer Augscope.",
}


class Job(BaseModel):
    """Everything that decides the bytes written. Workers and schedulers do not, so they are not here."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    version: Literal[1] = 1
    source: Source
    out: str = ""
    format: str = DEFAULT_FORMAT
    """The folder in `augment/formats` whose writer stores the records."""
    task: YoloTask | None = None
    """For YOLO. None chooses by what the source has."""
    fixes: tuple[str, ...] | None = None
    """Set if it is a repair: those that are applied to the source first."""
    pipeline: dict[str, Any] | None = None
    """A config. Without one, records are converted or resharded."""
    seed: int = Field(0, ge=-(2**63), lt=2**63)
    """For shuffling. The pipeline has its own."""
    selection: tuple[Annotated[int, Field(ge=0, lt=2**62)], ...] | None = None
    """Numbers of the records to export, if not all."""
    edits: tuple[Edit, ...] = ()
    copies: int = Field(1, ge=1, le=limits.COPIES.value)
    originals: bool = False
    balance: bool = False
    validation: float = Field(0, ge=0, lt=1)
    held_out: tuple[str, ...] = ()
    """Splits of the source that get the eval steps, once."""
    shuffle: bool = False
    shards: int | None = Field(None, ge=1, le=limits.SHARDS.value)
    shard_megabytes: float = Field(150, gt=0, allow_inf_nan=False)
    encoding: Encoding = "auto"
    quality: int = Field(95, ge=1, le=100)
    compression: Compression = "none"
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    skip_bad: bool = False
    polygons: bool = True
    """False in a job of release 1.0, which stored only their masks, so that it still writes the same bytes."""

    def description(self) -> dict[str, Any]:
        """What a manifest records: the same wherever the export is written."""
        return self.model_dump(mode="json", exclude={"out": True, "source": {"within"}})


def make_job(fields: Any, name: str = "", title_of: Callable[[str], str] = 'The option "{}"'.format) -> Job:
    """A bad value is named by its place in the file `name`, or else by `title_of` its option."""
    try:
        return Job.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        where = f'{name}, "{field}"' if name else title_of(field)
        hint = _HINTS.get(field, "")
        raise AugscopeError(f"{where}: {problem['msg']}.{hint}") from None


def stored_job(fields: Any, name: str) -> Job:
    """From a job file, a manifest or an unfinished export. Only those of release 1.0 name no format."""
    is_first_release = isinstance(fields, dict) and "format" not in fields
    return make_job({"polygons": False} | fields if is_first_release else fields, name)


def load_job(path: str) -> Job:
    """Reads a job file, or the job in a manifest."""
    fields = _read_json(path)
    check_version(fields, path)
    return stored_job(fields.get("job", fields) if isinstance(fields, dict) else fields, path)


def code_changed_since(path: str, pipeline: Pipeline) -> list[str]:
    """If the file is a manifest: the ops whose code is not that which its export ran."""
    then = _read_json(path).get("code")
    return [
        f"the op {name} from {code['origin']} is not the one that {path} records, so the records may differ."
        for name, code in code_of(pipeline).items()
        if isinstance(then, dict) and name in then and then[name] != code
    ]


def _read_json(path: str) -> Any:
    try:
        text = File(path, os.path.expanduser(path)).text()  # noqa: PTH111 - Path raises for an unknown user
    except OSError as error:
        raise AugscopeError(f"{explain(error)} Give a job file or a manifest.") from None
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise AugscopeError(f"{path} is not JSON ({error}). Download the job from the Export page.") from None
