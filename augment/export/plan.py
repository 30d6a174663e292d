"""Working out an export before anything is written: its outputs, its writer, its shards and its cost."""

import math
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

from augment.checks.mending import Mender, mended
from augment.checks.scan import check
from augment.core.arrays import blank
from augment.core.errors import JobError, RecordError, RemediableError, explain
from augment.core.parallel import TINY_BYTES, default_workers
from augment.core.remedies import MapRole, Message, RunCommand, SetOption
from augment.core.sample import Sample, changed
from augment.core.wording import counted
from augment.datasets.edits import with_edits
from augment.datasets.opening import open_source
from augment.datasets.pool import Pools
from augment.datasets.record_set import Address, RecordSet
from augment.datasets.snapshot import Snapshot
from augment.export.changes import list_changes
from augment.export.copies import CopyEncoder, Work
from augment.export.forking import CAN_FORK
from augment.export.job import Job
from augment.export.layout import Output, holds_copies, plan_outputs
from augment.export.mixing import (
    about_mixed_labels,
    about_partners,
    is_mixing,
    mixes_labels,
    pool_of,
    splits_kept_from_mixing,
)
from augment.formats.accounting import unreadable_annotations
from augment.formats.record import Record, Shape
from augment.formats.registry import WRITABLE, writer_for
from augment.formats.split_names import is_held_out
from augment.formats.writer import Augmentation, Item, Options, Setup, Splits, Writer
from augment.pipeline.config import format_config
from augment.pipeline.pipeline import Pipeline, drawing_from, moves_its_pixels, result_size
from augment.pipeline.steps import active_ops, clips, rescaling_step
from augment.storage.remote import is_url

_MOST_TRIED, _MOST_LOOKED_AT, _MOST_BYTES_TRIED = 16, 4, 1 << 23
_MOST_SHARDS, _FRAMING_BYTES = 99_999, 16
_LEAST_FORKED = 1024
"""Fewer records are done before their workers would have paid for themselves."""


@dataclass(frozen=True)
class Task:
    """One shard. It holds no pixels, and is all that a cluster's worker needs."""

    name: str
    job: Job
    output: Output
    slots: range
    writer: Writer
    starts: list[int]
    record_bytes: int
    is_tiny: bool
    forks: bool
    """Whether its workers are processes."""


@dataclass(frozen=True)
class ExportPlan:
    job: Job
    dataset: RecordSet
    snapshot: Snapshot
    writer: Writer
    tasks: list[Task]
    changes: list[Message]
    bytes: int
    cpu_seconds: float
    """These two are estimates, from a few records."""

    @property
    def records(self) -> int:
        return sum(len(task.slots) for task in self.tasks)

    def loading_code(self) -> str:
        return self.writer.loading_code(sum(task.output.name == self.writer.first_split for task in self.tasks))

    def seconds(self, workers: int | None) -> float:
        if all(task.is_tiny and not task.forks for task in self.tasks):
            return self.cpu_seconds
        return self.cpu_seconds / min(workers or default_workers(), default_workers())

    @cached_property
    def fingerprint(self) -> str:
        """Changes when the source does."""
        return self.snapshot.digest(str([task.slots for task in self.tasks]))


class _Cost(NamedTuple):
    """Of one exported record."""

    bytes: int
    packed_bytes: float
    seconds: float


def open_for(job: Job) -> RecordSet:
    dataset = with_edits(open_source(job.source), job.edits)
    return mended(dataset, Mender(dataset, check(dataset), job.fixes)) if job.fixes else dataset


def pipeline_for(job: Job, held_out: bool) -> Pipeline | None:
    if job.pipeline is None:
        return None
    pipeline = Pipeline.from_config(job.pipeline)
    return pipeline.for_eval() if held_out else pipeline


def bound_pipeline(job: Job, dataset: RecordSet, output: Output) -> Pipeline | None:
    pipeline = pipeline_for(job, output.held_out)
    return pipeline and drawing_from(pipeline, pool_of(dataset, output))


def encoder_for(job: Job, dataset: RecordSet, writer: Writer, output: Output) -> CopyEncoder:
    return CopyEncoder(dataset, writer, bound_pipeline(job, dataset, output), output.name, mixes_labels(job, dataset))


def config_text(job: Job) -> str:
    return format_config((pipeline_for(job, held_out=False) or Pipeline()).to_config())


def plan_export(job: Job, dataset: RecordSet | None = None) -> ExportPlan:
    """`dataset` saves opening the job's source again."""
    dataset = open_for(job) if dataset is None else dataset
    snapshot = Snapshot(dataset)  # Before records are counted, which can take long.
    unmixed = splits_kept_from_mixing(job, dataset)
    job = job.model_copy(update={"source": job.source.anchored(), "held_out": job.held_out + unmixed})
    outputs = plan_outputs(job, dataset)
    _require_readable_annotations(job, dataset)
    lost_records, about_mixing = _lost_records(job, dataset), about_partners(job, dataset, outputs)
    tried = {output.name: _spread(dataset, output) for output in outputs}
    records, samples = _look_at(dataset, [at for addresses in tried.values() for at in addresses[:_MOST_LOOKED_AT]])
    pipelines = {output.name: pipeline_for(job, output.held_out) for output in outputs}
    writer = _writer(job, dataset, outputs, list(filter(None, pipelines.values())), records)
    about_mixing += about_mixed_labels(writer, job.format) if mixes_labels(job, dataset) else []
    tiny_pictures = all(sample.image.size < TINY_BYTES for sample in samples)
    may_fork = _may_fork(job, list(filter(None, pipelines.values())))
    tasks, total_bytes, total_seconds = [], 0.0, 0.0
    for output in outputs:
        cost = _cost(job, encoder_for(job, dataset, writer, output), tried[output.name], output)
        total_bytes += cost.packed_bytes * len(output)
        total_seconds += cost.seconds * len(output)
        count = _shard_count(job, output, cost, is_split_off=bool(job.validation) and output is outputs[-1])
        count = min(count, len(output)) if writer.is_staged else count  # Their loaders fail on an empty shard.
        is_tiny = tiny_pictures and cost.bytes < TINY_BYTES
        for number in range(count):
            name, slots = writer.shard_name(output.name, number, count), output.shard(number, count)
            forks = is_tiny and may_fork and len(slots) >= _LEAST_FORKED
            tasks.append(Task(name, job, output, slots, writer, dataset.starts(), cost.bytes, is_tiny, forks))
    training = pipeline_for(job, held_out=False)
    changes = list_changes(
        job, dataset, writer, training and drawing_from(training, Pools(dataset).for_training()), samples
    )
    changes += [Message(f"The pipeline mixes records, so {split} gets the eval steps, once.") for split in unmixed]
    changes += about_mixing
    if gone := sum(not dataset.has(Address(edit.part, edit.position)) for edit in job.edits):
        changes.append(
            Message(f"The job has edited boxes for {counted(gone, 'record')} that the source no longer has.")
        )
    if job.validation and holds_copies(dataset):
        changes.append(Message("The source is an export, so a picture is set aside with all the copies made of it."))
    if empty := sum(not task.slots for task in tasks):
        changes.append(Message(f"There are fewer records than shards, so {empty:,} will be empty."))
    return ExportPlan(job, dataset, snapshot, writer, tasks, changes + lost_records, round(total_bytes), total_seconds)


def _may_fork(job: Job, pipelines: list[Pipeline]) -> bool:
    """A connection to a server cannot be shared, and an op that is not ours may rely on threads or on a GPU."""
    has_other_code = any(step.declared.code for pipeline in pipelines for step in active_ops(pipeline.steps))
    return CAN_FORK and not (is_url(job.source.path) or is_url(job.out) or has_other_code)


def _require_readable_annotations(job: Job, dataset: RecordSet) -> None:
    faults = unreadable_annotations(dataset.findings)
    if faults and not job.skip_bad:
        first = faults[0].message_with_place
        more = (RunCommand(f"To list {len(faults) - 1:,} more", "check"),) if len(faults) > 1 else ()
        go_on = SetOption("To export without what cannot be read", "skip_bad")
        raise JobError(f"{first.text} Nothing was written.", *first.remedies, *more, go_on)


def _lost_records(job: Job, dataset: RecordSet) -> list[Message]:
    losses = [
        f"{part.place(0)[0]}: {damage.reason}, so any records after record {len(part) - 1} are lost."
        for part in dataset.parts
        if (damage := part.damage())
    ]
    if losses and not job.skip_bad:
        raise JobError(f"{losses[0]} Fetch the file again.", SetOption("To export what is there", "skip_bad"))
    return list(map(Message, losses))


def _writer(
    job: Job, dataset: RecordSet, outputs: list[Output], pipelines: list[Pipeline], tried: list[Record]
) -> Writer:
    kind, options = writer_for(job.format), Options(*(getattr(job, name) for name in Options._fields))
    _require_obeyed(options, kind, job.format)
    if "image" not in dataset.holds and (pipelines or job.encoding != "auto" or kind.needs_picture):
        reason = f"No picture was found in {dataset.source.path}."
        advice = "Without a pipeline and an encoding, its records can be resharded as TFRecord."
        raise RemediableError(f"{reason} {advice}", MapRole("To name the picture's feature", "image"))
    _require_a_range_for_colours(job, dataset, pipelines)
    rescaling = next(filter(None, (rescaling_step(pipeline.steps) for pipeline in pipelines)), None)
    moves = any(map(moves_its_pixels, pipelines))
    if moves and "fields" in kind.holds:
        _require_a_fate_for_other_pictures(job, dataset, kind)
    augmentation = None
    if pipelines:
        keeps_shape, settings = partial(_keeps_shape, pipelines), pipelines[0].settings
        augmentation = Augmentation(
            moves, bool(rescaling), keeps_shape, settings.flip_pairs, settings.channels, is_mixing(job), job.originals
        )
    # A repair skips what it cannot write, and must not lose a record because the label map lacks its class.
    inventory = dataset.inventory if job.fixes is None else dataset.take_inventory(records_seen=None)
    splits = _splits(job, dataset, outputs)
    contents = dataset.contents
    if mixes_labels(job, dataset):
        contents = replace(contents, holds=contents.holds | {"label_vector"})
    writer = kind(Setup(job.format, job.source, contents, options, augmentation, tried, splits, inventory))
    if rescaling and not writer.keeps_floats and job.encoding == "auto":
        reason = f"{rescaling.where.capitalize()} leaves values outside 0..1, which 8 bits cannot hold."
        remedy = SetOption("To keep them", "encoding", "float32")
        if "float32" not in kind.encodings:
            remedy = SetOption("To keep them with the encoding float32", "format", "tfrecord")
        raise RemediableError(f"{reason} Remove that step, and leave it to the trainer.", remedy)
    return writer


def _require_obeyed(options: Options, kind: type[Writer], format: str) -> None:
    for name, default in Options()._asdict().items():
        # Only a job of release 1.0 sets "polygons", and it says nothing of any format but TFRecord.
        if getattr(options, name) != default and name not in (*kind.obeys, "polygons"):
            other = next(other for other in WRITABLE if name in writer_for(other).obeys)
            reason = f'The option "{name}" does not apply to the format {format}.'
            raise RemediableError(reason, SetOption("To use it", "format", other))
    if options.encoding not in kind.encodings:
        reason = f"The format {format} holds image files, and not the encoding {options.encoding}."
        raise RemediableError(reason, SetOption("To store 8 bits without loss", "encoding", "png"))


def _splits(job: Job, dataset: RecordSet, outputs: list[Output]) -> Splits:
    each_once = not job.pipeline and job.copies == 1 and not job.balance
    joins_splits = bool(job.validation) and sum(not is_held_out(split) for split in dataset.splits) > 1
    names, held_out = (output.name for output in outputs), (output.name for output in outputs if output.held_out)
    return Splits(tuple(names), tuple(held_out), sum(map(len, outputs)), each_once and not joins_splits)


def _require_a_range_for_colours(job: Job, dataset: RecordSet, pipelines: list[Pipeline]) -> None:
    """Raises if a step or the encoding would clip measurements, such as heights of 900, to 0..1."""
    finding = next((finding for finding in dataset.findings if finding.kind == "value_range"), None)
    steps = (step for pipeline in pipelines for step in active_ops(pipeline.steps))
    if finding and (step := next((step for step in steps if step.declared.needs_colours or clips(step)), None)):
        cause = f"{step.where} takes them for colours in 0..1"
    elif finding and job.encoding not in ("auto", "float32"):
        cause = f"the encoding {job.encoding} would cut them to 0..1"
    else:
        return
    remedy = SetOption("To say which values are black and white", "range")
    raise RemediableError(f"{finding.message_with_place.text} But {cause}.", remedy)


def _require_a_fate_for_other_pictures(job: Job, dataset: RecordSet, kind: type[Writer]) -> None:
    """A second picture in a record is a field and would not move, so the user must keep, drop or map it."""
    for key in dataset.contents.other_pictures:
        if key not in (*job.keep, *job.drop):
            options = SetOption("To leave it out", "drop", key), SetOption("To leave it as it is", "keep", key)
            raise RemediableError(
                f'"{key}" is a picture too, and would no longer line up with the image.',
                MapRole("To move it along", "mask", key),
                *(remedy for remedy in options if remedy.option in kind.obeys),
            )


def _keeps_shape(pipelines: list[Pipeline], shape: Shape) -> bool:
    size, channels = shape[:2], shape[2]
    return all(result_size(p, size) == size and p.settings.channels in (None, channels) for p in pipelines)


def _shard_count(job: Job, output: Output, cost: _Cost, is_split_off: bool) -> int:
    if job.shards:
        return max(1, round(job.shards * job.validation)) if is_split_off else job.shards
    filled = cost.packed_bytes * len(output) / job.shard_megabytes / 1e6
    return math.ceil(min(max(filled, 1), len(output), _MOST_SHARDS))


def _spread(dataset: RecordSet, output: Output) -> list[Address]:
    """Records from all over the output. Any first few of them are spread out too."""
    places = dict.fromkeys(int(n * 0.618034 % 1 * len(output.numbers)) for n in range(_MOST_TRIED))
    return [dataset.address(int(output.numbers[place])) for place in places]


def _look_at(dataset: RecordSet, addresses: list[Address]) -> tuple[list[Record], list[Sample]]:
    """The samples are kept without their pictures, which may be large."""
    records, samples = [], []
    for address in addresses:
        with suppress(RecordError):
            records.append(dataset.record(address))
            sample = records[-1].sample()
            samples.append(changed(sample, image=blank(sample.image.shape), instance_masks=None, layers={}))
    return records, samples


def _cost(job: Job, encoder: CopyEncoder, addresses: list[Address], output: Output) -> _Cost:
    records, durations, errors = list[Item](), [], []
    copies = list(range(output.first_copy, min(output.copies, 3)))
    for address in addresses:
        start = time.perf_counter()
        encoded = encoder.encode([Work(address, partial(encoder.dataset.record, address), copies, 0)])
        durations.append((time.perf_counter() - start) / len(copies))
        records += encoded.items
        errors += encoded.errors
        if sum(item.size for item in records) > _MOST_BYTES_TRIED:
            break
    if errors and not records and not job.skip_bad:
        raise JobError(f"{explain(errors[0]).text} Nothing was written.", *errors[0].remedies)
    size, count, ratio = sum(item.size for item in records), max(len(records), 1), 1.0
    if job.compression != "none":
        head = b"".join(item.content for item in records)[: 1 << 20]
        ratio = len(zlib.compress(head)) / max(len(head), 1)
    # The median leaves out the first calls, which load or compile kernels.
    seconds = sorted(durations)[(len(durations) - 1) // 2]
    return _Cost(size // count + _FRAMING_BYTES, ratio * size / count + _FRAMING_BYTES, seconds)
