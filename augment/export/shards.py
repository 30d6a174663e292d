"""Writing one shard."""

import hashlib
import io
import json
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from typing import IO, Any, cast

from augment.core.collecting import collecting_seldom
from augment.core.errors import JobError, RecordError, explain
from augment.core.parallel import batches, ordered_map
from augment.core.remedies import SetOption
from augment.datasets.record_set import Address, RecordSet
from augment.datasets.snapshot import Snapshot, SourceChangedError
from augment.export.copies import CopyEncoder, Encoded, Work
from augment.export.forking import forked_map
from augment.export.mixing import pool_of
from augment.export.plan import Task, encoder_for
from augment.export.staging import working_folder
from augment.formats.label_maps import Names
from augment.formats.parts import Loader
from augment.pipeline.steps import mixes
from augment.storage.destination import Folder, destination
from augment.storage.remote import is_url

Receipt = dict[str, Any]
"""What went into a shard. It is stored beside it until the manifest takes over."""
_BATCH_BYTES, _MOST_BYTES_AT_ONCE = 1 << 19, 1 << 24
_FARTHEST_SKIP, _UPLOADS_AT_ONCE = 16, 8
_PIECE_SLOTS = 128


def receipt_name(shard: str) -> str:
    return f".{posixpath.basename(shard)}.receipt"


def shard_of_receipt(name: str) -> str | None:
    """The shard that a receipt is for, or None. Only TFRecord's receipts lie in the output folder itself."""
    return match[1] if (match := re.fullmatch(r"\.(\w+\.tfrecords-\d{5}-of-\d{5})\.receipt", name)) else None


class Hashing(io.RawIOBase):
    """Passes on what is written, and leaves the stream open."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.digest, self.size = stream, hashlib.sha256(), 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.digest.update(data)
        self.size += (written := self.stream.write(data))
        return written


def write_shard(
    task: Task, dataset: RecordSet, snapshot: Snapshot, workers: int, advance: Callable[[int], None]
) -> Receipt:
    job, folder = task.job, working_folder(destination(task.job.out), task.writer)
    encoder = encoder_for(job, dataset, task.writer, task.output)
    if encoder.pipeline and mixes(encoder.pipeline.steps):
        for part in (part for part in dataset.parts if part.split == pool_of(dataset, task.output).split):
            part.prepare_random_access()
    count, loose_bytes, skipped, warnings = 0, 0, [], Counter[str]()
    classes, box_classes = Names(), Names()

    in_order = _encoded(task, encoder, folder, workers)
    with folder.writing(task.name) as stream, collecting_seldom(), closing(in_order):
        hashing = Hashing(stream)
        with task.writer.open_shard(cast(IO[bytes], hashing)) as append:
            for wanted, encoded in in_order:
                skipped += [_skipped(error, job.skip_bad) for error in encoded.errors]
                for item in encoded.items:
                    append(item.content)
                    loose_bytes += sum(map(len, item.files.values())) if item.files else 0
                count += len(encoded.items)
                classes |= encoded.classes
                box_classes |= encoded.box_classes
                warnings.update(encoded.warnings)
                advance(wanted)
        snapshot.glance()
        receipt = {"name": task.name, "records": count, "bytes": hashing.size, "sha256": hashing.digest.hexdigest()}
        receipt |= {"loose_bytes": loose_bytes, "skipped": skipped, "warnings": warnings}
        receipt |= {"classes": classes, "box_classes": box_classes}
        folder.write(receipt_name(task.name), text := json.dumps(receipt))
    return cast(Receipt, json.loads(text))


def _encoded(
    task: Task, encoder: CopyEncoder, folder: Folder, workers: int
) -> Generator[tuple[int, Encoded], None, None]:
    """The shard's records in order and in batches, each with the number of slots that it stands for."""
    dataset, size = encoder.dataset, max(1, min(32, _BATCH_BYTES // (task.record_bytes * task.output.copies)))

    def encode(batch: list[Work]) -> tuple[int, Encoded]:
        encoded = encoder.encode(batch)
        for item in encoded.items:
            for name, data in item.files.items():  # In the worker, so that a bucket gets several files at a time.
                folder.put(name, data)
        return sum(len(work.copies) for work in batch), encoded

    if task.forks and workers > 1:
        pieces = task.output.pieces(task.slots, _PIECE_SLOTS, _most_copies(task))
        return forked_map(lambda slots: encode(list(_work(task, dataset, slots))), pieces, workers)
    waits_for_the_network = task.writer.has_loose_files and is_url(task.job.out)
    threads = max(workers, _UPLOADS_AT_ONCE) if waits_for_the_network else 1 if task.is_tiny else workers
    return ordered_map(encode, batches(_work(task, dataset, task.slots), size), threads)


def _skipped(error: RecordError, skip_bad: bool) -> dict[str, Any]:
    if not skip_bad:
        raise JobError(explain(error).text, *error.remedies, SetOption("To leave such records out", "skip_bad"))
    return {"file": error.file, "record": error.record, "message": error.reason}


def _most_copies(task: Task) -> int:
    """How many copies of one record are made from one decoding."""
    return max(1, min(64, _MOST_BYTES_AT_ONCE // task.record_bytes))


def _work(task: Task, dataset: RecordSet, slots: range) -> Iterator[Work]:
    """Streams the source where the records follow one another, and jumps where they do not."""
    scan: Iterator[tuple[Address, Loader]] = iter(())
    previous, slot = -_FARTHEST_SKIP - 1, task.output.start + slots.start
    load: Loader
    for number, copies in task.output.work(slots, _most_copies(task)):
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
        yield Work(address, load, copies, slot)
        slot += len(copies)
