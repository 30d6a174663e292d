"""Whether a result still holds. A job keeps its request, which is compared with what would be asked now."""

import hashlib
import math
from typing import Any
from weakref import WeakKeyDictionary

from augment.datasets.record_set import RecordSet
from augment.jobs.background import BackgroundJob
from augment.jobs.request import Request, Result
from augment.storage.files import File
from augment.storage.source import Source
from augment.ui.server.visitors import Visitor

# Each is looked at in every run of a page that shows a result.
_MOST_WATCHED_FILES = 500
_INPUTS_IN_WORDS = {
    "stamp": "the source's files",
    "source": "how the source is read",
    "pipeline": "the pipeline",
    "seed": "the pipeline",
    "edits": "your boxes",
    "selection": "the chosen records",
    "model": "the model",
    "fixes": "the fixes",
}
_watched: WeakKeyDictionary[RecordSet, list[File]] = WeakKeyDictionary()


def result_for(visitor: Visitor, kind: type[Request[Result]], source: Source) -> BackgroundJob[Result] | None:
    """The visitor's latest such job on this source. Those on other sources wait until theirs is open again."""
    on_this_source = (job for job in visitor.jobs_of(kind) if _are_same_records(job.request.source, source))
    return next(on_this_source, None)


def _are_same_records(first: Source, second: Source) -> bool:
    return (first.path, first.split) == (second.path, second.split)


def changes_since(job: BackgroundJob[Any], now: Request[Any]) -> list[str]:
    """In words. There are none while the result is current."""
    then = job.request.inputs()
    changed = (name for name, value in now.inputs().items() if then[name] != value)
    return list(dict.fromkeys(_INPUTS_IN_WORDS.get(name, "the options") for name in changed))


def stamp_of(dataset: RecordSet) -> str:
    """Changes when the dataset's files do. Of very many files, only an even sample is watched."""
    if dataset not in _watched:
        files = dataset.contents.used_files()
        _watched[dataset] = files[:: math.ceil(len(files) / _MOST_WATCHED_FILES) or 1]
    try:
        stamps = "\n".join(file.stamp() for file in _watched[dataset])
    except OSError:
        return "a file has gone"
    return hashlib.sha256(stamps.encode(errors="replace")).hexdigest()
