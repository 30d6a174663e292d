"""Working out an export before anything is written: its outputs, its schema, its shards and its cost."""

import hashlib
import math
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

from augment.core.errors import JobError, RecordError, explain
from augment.core.parallel import TINY_BYTES, default_workers
from augment.core.remedies import Message, SetOption
from augment.datasets.edits import with_edits
from augment.datasets.opening import open_source
from augment.datasets.record_set import Address, RecordSet
from augment.export.job import Job
from augment.export.layout import Output, plan_outputs
from augment.export.records import Maker
from augment.export.target import changes, target_schema
from augment.formats.parts import Shard
from augment.formats.tfrecord.detection.evidence import named
from augment.formats.tfrecord.schema import Schema
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.steps import moves_pixels
from tfrecord_io import shard_name

_POINT_WORDS = "landmarks?|key_?points?|points|polygons?|joints"
_MOST_TRIED, _MOST_BYTES_TRIED = 16, 1 << 23


@dataclass(frozen=True)
class Task:
    """One shard. It holds no pixels, and is all that a cluster's worker needs."""

    name: str
    job: Job
    output: Output
    slots: range
    target: Schema
    keys: frozenset[str]
    starts: list[int]
    record_bytes: int
    is_tiny: bool


@dataclass(frozen=True)
class ExportPlan:
    job: Job
    dataset: RecordSet
    target: Schema
    tasks: list[Task]
    changes: list[Message]
    bytes: int
    cpu_seconds: float
    """These two are estimates, from a few records."""

    @property
    def records(self) -> int:
        return sum(len(task.slots) for task in self.tasks)

    def seconds(self, workers: int | None) -> float:
        if all(task.is_tiny for task in self.tasks):
            return self.cpu_seconds
        return self.cpu_seconds / min(workers or default_workers(), default_workers())

    @cached_property
    def fingerprint(self) -> str:
        """Changes when the source does."""
        files = [*(file for part in self.dataset.parts for file in part.files), *self.dataset.side_files]
        text = "\n".join([*(file.stamp() for file in files), str([task.slots for task in self.tasks])])
        return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def open_for(job: Job) -> RecordSet:
    return with_edits(open_source(job.source), job.edits)


def pipeline_for(job: Job, held_out: bool) -> Pipeline | None:
    if job.pipeline is None:
        return None
    pipeline = Pipeline.from_config(job.pipeline)
    return pipeline.for_eval() if held_out else pipeline


def plan_export(job: Job, dataset: RecordSet | None = None) -> ExportPlan:
    """`dataset` saves opening the job's source again."""
    dataset = open_for(job) if dataset is None else dataset
    job = job.model_copy(update={"source": job.source.anchored()})
    outputs = plan_outputs(job, dataset)
    losses = [
        f"{part.file.shown}: {damage.reason}, so any records after record {len(part) - 1} are lost."
        for part in dataset.parts
        if isinstance(part, Shard) and (damage := part.records.stream_damage)
    ]
    if losses and not job.skip_bad:
        raise JobError(f"{losses[0]} Fetch the file again.", SetOption("To export what is there", "skip_bad"))
    tried = {output.name: _spread(dataset, output) for output in outputs}
    keys, shapes = _look_at(dataset, [address for addresses in tried.values() for address in addresses[:4]])
    pipelines = {output.name: pipeline_for(job, output.held_out) for output in outputs}
    target = target_schema(job, dataset, [pipeline for pipeline in pipelines.values() if pipeline], set(keys))
    tiny = all(math.prod(shape) < TINY_BYTES for shape in shapes)
    tasks, total_bytes, total_seconds = [], 0.0, 0.0
    for output in outputs:
        size, packed, seconds = _cost(
            Maker(job, dataset, target, pipelines[output.name], keys), tried[output.name], output
        )
        total_bytes, total_seconds = total_bytes + packed * len(output), total_seconds + seconds * len(output)
        count = min(math.ceil(packed * len(output) / job.shard_megabytes / 1e6), len(output), 99_999)
        if job.shards:  # A set split off gets its share of them.
            count = (
                max(1, round(job.shards * job.validation)) if job.validation and output is outputs[-1] else job.shards
            )
        for number in range(count):
            name = shard_name(f"{output.name}.tfrecords", number, count)
            tasks.append(
                Task(
                    name,
                    job,
                    output,
                    output.shard(number, count),
                    target,
                    keys,
                    dataset.starts(),
                    size,
                    tiny and size < TINY_BYTES,
                )
            )
    listed = changes(job, dataset, target, pipeline_for(job, held_out=False), shapes)
    if any(pipeline and moves_pixels(pipeline.steps) for pipeline in pipelines.values()):
        points = [key for key in sorted(keys - {*target.keypoints, *job.drop}) if named(key, _POINT_WORDS)]
        listed += [
            Message(f'"{key}" looks like coordinates, but is not understood and will not follow the picture.')
            for key in points
        ]
    if empty := sum(not task.slots for task in tasks):
        listed.append(Message(f"There are fewer records than shards, so {empty:,} will be empty."))
    return ExportPlan(job, dataset, target, tasks, [*listed, *map(Message, losses)], round(total_bytes), total_seconds)


def _spread(dataset: RecordSet, output: Output) -> list[Address]:
    """Records from all over the output. Any first few of them are spread out too."""
    places = dict.fromkeys(int(n * 0.618034 % 1 * len(output.numbers)) for n in range(_MOST_TRIED))
    return [dataset.address(int(output.numbers[place])) for place in places]


def _look_at(dataset: RecordSet, addresses: list[Address]) -> tuple[frozenset[str], set[tuple[int, ...]]]:
    keys, shapes = set[str](), set()
    for address in addresses:
        with suppress(RecordError):
            example = dataset.example(address)
            keys |= {*example, *example.lists}
            shapes.add(dataset.decode(example, address).image.shape)
    return frozenset(keys), shapes


def _cost(maker: Maker, addresses: list[Address], output: Output) -> tuple[int, float, float]:
    """For one exported record: bytes, bytes on disk, and seconds."""
    records, durations, errors = list[bytes](), [], []
    copies = list(range(output.first_copy, min(output.copies, 3)))
    for address in addresses:
        start = time.perf_counter()
        made = maker.make(address, partial(maker.dataset.example, address), copies)
        durations.append((time.perf_counter() - start) / len(copies))
        records += made.records
        errors += [made.error] if made.error else []
        if sum(map(len, records)) > _MOST_BYTES_TRIED:
            break
    if errors and not records and not maker.job.skip_bad:
        raise JobError(f"{explain(errors[0]).text} Nothing was written.", *errors[0].remedies)
    joined, count = b"".join(records), max(len(records), 1)
    ratio = (
        1.0
        if maker.job.compression == "none"
        else len(zlib.compress(joined[: 1 << 20])) / max(len(joined[: 1 << 20]), 1)
    )
    # The median leaves out the first calls, which load or compile kernels.
    return (
        len(joined) // count + 16,
        ratio * len(joined) / count + 16,
        sorted(durations)[(len(durations) - 1) // 2],
    )
