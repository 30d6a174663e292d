"""How the exported records will be stored, and how that differs from the source."""

from dataclasses import replace

from augment.core.errors import AugscopeError, RemediableError
from augment.core.remedies import MapRole, Message, SetOption
from augment.core.wording import counted, suggestion
from augment.datasets.record_set import RecordSet
from augment.export.job import Job
from augment.formats.split_names import is_held_out
from augment.formats.tfrecord.schema import Pixels, Schema
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.sizes import output_size, possible_sizes
from augment.pipeline.steps import Step, moves_pixels, rescaling_step, walk


def target_schema(job: Job, dataset: RecordSet, pipelines: list[Pipeline], keys: set[str]) -> Schema:
    """`keys` are the features seen in the source."""
    schema = dataset.schema
    for key in (*job.keep, *job.drop):
        if key not in keys:
            raise AugscopeError(f'The source has no feature "{key}" to keep or drop. {suggestion(key, sorted(keys))}')
    if schema.image is None:
        if pipelines or job.encoding != "auto":
            raise RemediableError(
                f"No picture was found in {dataset.source.path}. Without a pipeline and an encoding, "
                "its records can be resharded as they are.",
                MapRole("To name the picture's feature", "image"),
            )
        return schema
    if schema.image.key in job.drop:
        raise AugscopeError(f'"{schema.image.key}" is the image, so it cannot be dropped.')
    moves = any(moves_pixels(pipeline.steps) for pipeline in pipelines)
    for key in schema.other_pictures:
        if key not in (*job.keep, *job.drop) and moves:
            raise RemediableError(
                f'"{key}" is a picture too, and would no longer line up with "{schema.image.key}".',
                MapRole("To move it along", "mask", key),
                SetOption("To leave it out", "drop", key),
                SetOption("To leave it as it is", "keep", key),
            )
    rescaling = next(filter(None, (rescaling_step(pipeline.steps) for pipeline in pipelines)), None)
    image = _encoded_as(schema.image, job.encoding)
    if rescaling and image.dtype.startswith("float"):
        image = replace(image, range=None)  # The pipeline chose the range, so the source's is not restored.
    elif rescaling and job.encoding == "auto":
        raise RemediableError(
            f"{rescaling.where.capitalize()} leaves values outside 0..1, which 8 bits cannot hold. "
            "A clip at the end of the pipeline cuts them off.",
            SetOption("To keep them", "encoding", "float32"),
        )
    if image.storage != "encoded" and (job.encoding != "auto" or not _keeps_shape(image, pipelines)):
        image = _with_shape_keys(image, keys)
    mask = None if schema.mask and schema.mask.key in job.drop else schema.mask
    if mask and mask.storage == "encoded" and moves:
        mask = replace(mask, format="png")
    others = tuple(key for key in schema.other_pictures if key not in job.drop)
    return replace(schema, image=image, mask=mask, other_pictures=others, upright=False)


def resizes(step: Step) -> bool:
    return possible_sizes((step,), {(2, 3)}) != {(2, 3)}


def _encoded_as(source: Pixels, encoding: str) -> Pixels:
    if encoding == "auto":
        return replace(source, range=None) if source.storage == "encoded" else source
    plain = replace(source, wrapping=None, channels_first=False, shape=None, guessed=False, dtype="uint8", range=None)
    if encoding in ("jpeg", "png"):
        return replace(plain, storage="encoded", format=encoding)
    if encoding == "raw":
        return replace(plain, storage="raw", format=None)
    return replace(
        plain,
        storage="raw",
        format=None,
        dtype="float32",
        range=source.range if "float" in source.dtype else None,
    )


def _keeps_shape(image: Pixels, pipelines: list[Pipeline]) -> bool:
    if image.shape is None:
        return True
    size, channels = image.shape[:2], image.shape[2]
    return all(output_size(p.steps, size) == size and p.settings.channels in (None, channels) for p in pipelines)


def _with_shape_keys(image: Pixels, keys: set[str]) -> Pixels:
    image = replace(image, shape=None, guessed=False)
    if image.shape_key:
        return image
    height, width, channels = (
        f"image/{side}" if f"image/{side}" not in keys else f"augscope/{side}"
        for side in ("height", "width", "channels")
    )
    return replace(image, size_keys=image.size_keys or (height, width), channels_key=image.channels_key or channels)


def changes(
    job: Job, dataset: RecordSet, target: Schema, pipeline: Pipeline | None, shapes: set[tuple[int, ...]]
) -> list[Message]:
    """What the user's parsing code will find different. `shapes` are those of the source records tried."""
    old, new, lines = dataset.schema.image, target.image, []
    if dataset.format != "TFRecord" and old:
        lines.append("The records get the keys of the TensorFlow Object Detection API.")
        if pipeline is None and job.encoding == "auto":
            lines.append(
                "Files keep their bytes, except those with a rotation tag or in a format that TensorFlow cannot read."
            )
    if old and new and pipeline:
        size = output_size(pipeline.steps, next(iter(shapes))[:2] if len(shapes) == 1 else None)  # type: ignore[arg-type]
        sizes = {shape[:2] for shape in shapes}
        if any(map(resizes, walk(pipeline.steps, active=True))) and {size} != sizes:
            subject = f'"{old.key}" and "{target.mask.key}"' if target.mask else f'"{old.key}"'
            after = f"{size[1]} wide and {size[0]} high" if size else "of varying size"
            lines.append(f"{subject} will be {after}." + (" Originals keep their size." if job.originals else ""))
        if (channels := pipeline.settings.channels) and {shape[2] for shape in shapes} != {channels}:
            lines.append(f'"{old.key}" will have {counted(channels, "channel")}.')
        if (step := rescaling_step(pipeline.steps)) is not None:
            outcome = "and they are stored as they are" if "float" in new.dtype else "and they will be cut to it"
            lines.append(f"{step.where.capitalize()} leaves values outside 0..1, {outcome}.")
    if old and new:
        was, becomes = (replace(pixels, shape=None).describe() for pixels in (old, new))
        if was != becomes:
            lines.append(f'"{old.key}" goes from {was} to {becomes}.')
        added = {*(new.size_keys or ()), new.channels_key} - {*(old.size_keys or ()), old.channels_key, None}
        if added:
            lines.append(f"The shape is stored in {', '.join(sorted(map(str, added)))}.")
    if pipeline and moves_pixels(pipeline.steps):
        lines += [f'"{key}" keeps the source\'s values.' for key in target.per_box if key.endswith("area")]
    if not pipeline and job.copies > 1:
        lines.append("With no pipeline, the copies of a record are all alike.")
    if not pipeline and job.encoding == "auto" and job.quality != 95:
        lines.append("The quality has no effect, since images keep their bytes. Choose the encoding jpeg to apply it.")
    lines += [f'"{key}" is left out.' for key in job.drop]
    messages = list(map(Message, lines))
    augmented = [split for split in dataset.splits if split not in job.held_out and is_held_out(split)]
    if pipeline and augmented and len(dataset.splits) > 1:
        remedy = SetOption("To give a split the eval steps", "held_out", augmented[0])
        messages.append(Message(f"The training steps also run on {' and '.join(augmented)}.", (remedy,)))
    return messages
