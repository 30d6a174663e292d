"""Writing one shard."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from typing import IO, Any, cast

from augment.core.errors import JobError, explain
from augment.core.parallel import ordered_map
from augment.core.remedies import SetOption
from augment.datasets.record_set import Address, RecordSet
from augment.datasets.snapshot import Snapshot, SourceChangedError
from augment.export.copies import CopyEncoder
from augment.export.plan import Task, pipeline_for
from augment.formats.label_maps import Names
from augment.formats.parts import Loader
from augment.storage.destination import destination

Receipt = dict[str, Any]
"""What went into a shard. It is stored beside it until the manifest takes over."""
_BATCH_BYTES, _MOST_BYTES_AT_ONCE = 1 << 19, 1 << 24
_FARTHEST_SKIP = 16


def receipt_name(shard: str) -> str:
    return f".{shard}.receipt"


def shard_of_receipt(name: str) -> str | None:
    return match[1] if (match := re.fullmatch(r"\.(.+)\.receipt", name)) else None


class _Hashing:
    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.digest, self.size = stream, hashlib.sha256(), 0

    def write(self, data: bytes) -> int:
        self.digest.update(data)
        self.size += self.stream.write(data)
        return len(data)


def write_shard(
    task: Task, dataset: RecordSet, snapshot: Snapshot, workers: int, advance: Callable[[int], None]
) -> Receipt:
    job, folder = task.job, destination(task.job.out)
    encoder = CopyEncoder(dataset, task.writer, pipeline_for(job, task.output.held_out))
    count, skipped, warnings = 0, [], Counter[str]()
    classes, box_classes = Names(), Names()
    batch = max(1, min(32, _BATCH_BYTES // (task.record_bytes * task.output.copies)))
    workers = 1 if task.is_tiny else workers
    in_order = ordered_map(lambda work: (len(work[2]), encoder.encode(*work)), _work(task, dataset), workers, batch)
    with folder.writing(task.name) as stream, closing(in_order):
        hashing = _Hashing(stream)
        with task.writer.open_shard(cast(IO[bytes], hashing)) as append:
            for wanted, encoded in in_order:
                if encoded.error and not job.skip_bad:
                    raise JobError(
                        explain(encoded.error).text,
                        *encoded.error.remedies,
                        SetOption("To leave such records out", "skip_bad"),
                    )
                if encoded.error:
                    skipped.append(
                        {"file": encoded.error.file, "record": encoded.error.record, "message": encoded.error.reason}
                    )
                for record in encoded.records:
                    append(record)
                count += len(encoded.records)
                classes |= encoded.classes
                box_classes |= encoded.box_classes
                if encoded.warnings:
                    warnings += encoded.warnings
                advance(wanted)
        snapshot.glance()
        receipt = {
            "name": task.name,
            "records": count,
            "bytes": hashing.size,
            "sha256": hashing.digest.hexdigest(),
        }
        receipt |= {"skipped": skipped, "classes": classes, "box_classes": box_classes, "warnings": warnings}
        folder.write(receipt_name(task.name), text := json.dumps(receipt))
    return cast(Receipt, json.loads(text))


def _work(task: Task, dataset: RecordSet) -> Iterator[tuple[Address, Loader, list[int]]]:
    """Streams the source where the records follow one another, and jumps where they do not."""
    scan: Iterator[tuple[Address, Loader]] = iter(())
    previous = -_FARTHEST_SKIP - 1
    load: Loader
    for number, copies in task.output.work(task.slots, max(1, min(64, _MOST_BYTES_AT_ONCE // task.record_bytes))):
        address = dataset.address(number)
        if task.output.shuffle_seed is not None:
            dataset.parts[address.part].prepare_random_access()
            load = partial(dataset.record, address)
        elif number != previous:
            if number - previous > _FARTHEST_SKIP:
                scan, previous = dataset.scan(address), number - 1
            found = next(islice(scan, number - previous - 1, None), None)
            if found is None or found[0] != address:
                raise SourceChangedError(f"{dataset.place(address)[0]} has changed since the source was opened.")
            previous, load = number, found[1]
        yield address, load, copies
