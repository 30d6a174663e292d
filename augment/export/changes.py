"""What the user is told before an export starts: how it differs from its source, and what its format cannot hold."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

from augment.analysis.decoding import suggested_min_side, suggestion
from augment.core.errors import AugscopeError
from augment.core.remedies import Message, SetOption
from augment.core.sample import Content, Sample
from augment.core.wording import counted, some
from augment.datasets.record_set import RecordSet
from augment.export.job import Job
from augment.formats.record import Shape
from augment.formats.split_names import is_held_out
from augment.formats.writer import Options, Writer
from augment.pipeline.annotation_cautions import annotation_cautions
from augment.pipeline.cautions import misread_values
from augment.pipeline.pipeline import Pipeline, plan_of, result_size
from augment.pipeline.steps import rescaling_step

_DRAWS_TRIED = 16
_MOST_NAMED = 6
_IN_WORDS: dict[Content, str] = {
    "image": "pictures",
    "frames": "frames after the first",
    "label": "pictures' labels",
    "label_name": "pictures' class names",
    "label_vector": "labels of several classes for one picture (label vectors)",
    "box_labels": "boxes' class ids",
    "box_names": "boxes' class names",
    "mask": "masks",
    "fields": "pictures' other fields",
    "box_fields": "boxes' other fields",
}


def list_changes(
    job: Job, dataset: RecordSet, writer: Writer, pipeline: Pipeline | None, tried: list[Sample]
) -> list[Message]:
    """`tried` are a few of the source's samples, with blank images."""
    shapes = {(sample.image.shape[0], sample.image.shape[1], sample.image.shape[2]) for sample in tried}
    listed = [*map(Message, _of_pipeline(job, writer, pipeline, shapes) if pipeline else _of_no_pipeline(job))]
    listed += writer.changes()
    listed += map(Message, dict.fromkeys(_wrong_annotations(pipeline, tried) if pipeline else ()))
    lost = sorted(_in_words(content, tried) for content in dataset.holds - writer.holds)
    lost += dataset.contents.only_in_header if dataset.contents.own_format != job.format else ()
    if lost:
        format = f"{job.format}, with this task," if "task" in writer.obeys else job.format
        listed.append(Message(f"The format {format} cannot hold these, which are left out: {', '.join(lost)}."))
    augmented = [split for split in dataset.splits if split not in job.held_out and is_held_out(split)]
    if pipeline and augmented and len(dataset.splits) > 1:
        remedies = tuple(SetOption(f"To give {split} the eval steps", "held_out", split) for split in augmented)
        listed.append(Message(f"The training steps also run on {' and '.join(augmented)}.", remedies))
    if pipeline and (min_side := suggested_min_side(pipeline, dataset, tried)):
        listed.append(Message(suggestion(min_side)))
    return listed


def _in_words(content: Content, tried: list[Sample]) -> str:
    words = _IN_WORDS.get(content, content.replace("_", " "))
    has_names = content in ("fields", "box_fields", "layers")
    names = sorted({name for sample in tried for name in getattr(sample, content)}) if has_names else []
    return f"{words} ({some(names, _MOST_NAMED)})" if names else words


def _of_pipeline(job: Job, writer: Writer, pipeline: Pipeline, shapes: set[Shape]) -> Iterator[str]:
    sizes = {shape[:2] for shape in shapes}
    size = result_size(pipeline, next(iter(sizes)) if len(shapes) == 1 else None)
    if any(result_size(pipeline, before) != before for before in sizes):
        after = f"{size[1]} wide and {size[0]} high" if size else "of varying size"
        yield f"{writer.moved_title} will be {after}." + (" Originals keep their size." if job.originals else "")
    if (channels := pipeline.settings.channels) and {shape[2] for shape in shapes} != {channels}:
        yield f"{writer.image_title} will have {counted(channels, 'channel')}."
    yield from (f"{caution.message} {caution.remedy}" for caution in misread_values(pipeline.steps))
    if (step := rescaling_step(pipeline.steps)) is not None:
        outcome = "they are stored as they are" if writer.keeps_floats else "they will be cut to it"
        yield f"{step.where.capitalize()} leaves values outside 0..1, and {outcome}."


def _wrong_annotations(pipeline: Pipeline, tried: list[Sample]) -> Iterator[str]:
    for sample, copy in product(tried, range(_DRAWS_TRIED)):
        with suppress(AugscopeError):  # The export itself will name it.
            for caution in annotation_cautions(plan_of(pipeline, sample, copy), sample):
                yield f"{caution.message} {caution.remedy}"


def _of_no_pipeline(job: Job) -> Iterator[str]:
    if job.copies > 1:
        yield "With no pipeline, the copies of a record are all alike."
    if job.encoding == "auto" and job.quality != Options().quality:
        yield "The quality has no effect, since images keep their bytes. Choose the encoding jpeg to apply it."
