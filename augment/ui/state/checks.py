"""The check of a dataset, which runs in the background and is shared by all who have it open."""

from augment.checks.report import Report
from augment.datasets.record_set import RecordSet
from augment.formats.parts import Shard
from augment.ui.server.child_jobs import ChildJob, source_arguments
from augment.ui.state.caches import Cache

_SMALL_BYTES, _SMALL_FILES = 300_000_000, 3000
_jobs: Cache[ChildJob] = Cache(16)


def start(dataset: RecordSet) -> None:
    _jobs.forget(dataset)
    _jobs.get(dataset, lambda: ChildJob("check", source_arguments(dataset.source)))


def start_if_small(dataset: RecordSet) -> None:
    if not job_of(dataset):
        sizes = [part.file.size for part in dataset.parts[:_SMALL_FILES] if isinstance(part, Shard)]
        loose = sum(len(part) for part in dataset.parts if not isinstance(part, Shard))
        if sum(sizes) < _SMALL_BYTES and loose + len(dataset.parts) < _SMALL_FILES:
            start(dataset)


def job_of(dataset: RecordSet) -> ChildJob | None:
    return _jobs.peek(dataset)


def report_of(dataset: RecordSet) -> Report | None:
    job = job_of(dataset)
    return job.result if job and job.succeeded else None
