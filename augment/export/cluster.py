"""The same shards on a dask.distributed cluster, one task each. Only tasks and receipts pass the scheduler."""

import logging
import uuid
from collections.abc import Iterator
from functools import lru_cache

from augment.core.errors import AugscopeError, JobError, missing_extra
from augment.datasets.record_set import RecordSet
from augment.export.job import Job
from augment.export.plan import Task, open_for
from augment.export.shards import Receipt, write_shard


def write_on_cluster(tasks: list[Task], address: str) -> Iterator[tuple[Task, Receipt]]:
    try:
        import distributed
    except ImportError:
        raise missing_extra("Exporting on a cluster", "cluster") from None
    try:
        client = distributed.Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError):
        raise AugscopeError(f"No Dask scheduler answers at {address}. Start one with: dask scheduler") from None
    run = uuid.uuid4().hex  # Workers open the source anew for each run, since it may have changed.
    with client:
        if not client.nthreads():  # Not an error, since a cluster may start workers when it sees tasks.
            logging.getLogger(__name__).warning("Waiting for a worker. Start one with: dask worker %s", address)
        futures = {client.submit(_write, task, run, pure=False): task for task in tasks}
        try:
            for future in distributed.as_completed(futures, loop=client.loop):
                yield futures[future], future.result()
        except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
            raise JobError(f"The cluster lost a shard for good ({error}).") from None


def _write(task: Task, run: str) -> Receipt:
    dataset = _opened(task.job.model_dump_json(), tuple(task.starts), run)
    return write_shard(task, dataset, 1, lambda _: None)


@lru_cache(maxsize=1)
def _opened(job: str, starts: tuple[int, ...], _run: str) -> RecordSet:
    dataset = open_for(Job.model_validate_json(job))
    if len(starts) != len(dataset.parts) + 1:
        raise JobError(f"A worker sees other files at {dataset.source.path}. All machines must share that storage.")
    dataset.known_starts = list(starts)  # So that no worker counts every file again.
    return dataset
