"""`inspect`, `check` and `repair`."""

from collections import Counter
from typing import Annotated

from typer import Argument, Exit, Option

from augment.cli.options import Format, Json, SourcePath, Task
from augment.cli.output import progress_bar, say, say_json, say_table, say_written, warn, warn_of
from augment.cli.source_options import SourceOptions, with_source_options
from augment.core.wording import counted, place
from augment.flags import as_flag, command_line, flag_of, source_flags

_SHOWN_OF_EACH_KIND = 10
_SHOWN_MEMBERS = 2


@with_source_options
def inspect(
    source: SourcePath,
    record: Annotated[int, Option(metavar="N", help="The record to show, counted from 0.")] = 0,
    as_json: Json = False,
    *,
    reading: SourceOptions,
) -> None:
    """Say what a source holds, and show one record."""
    from augment.datasets.description import classes_in_words, describe
    from augment.jobs.opening import open_and_warn

    dataset = open_and_warn(reading.source(source), warn_of)
    found, error = describe(dataset, record)
    if as_json:
        say_json(found)
    else:
        packing = "" if found["compression"] == "none" else f", {found['compression']}"
        say(f"{source}: {counted(found['records'], 'record')} ({found['format']}{packing})")
        for line in (
            *(f"Split {name}: {count:,}" for name, count in found["splits"].items()),
            *found["reading"],
            *classes_in_words(dataset),
        ):
            say(f"  {line}")
        if found["features"]:
            say(f"\nRecord {record}")
            say_table(
                [(key, f["kind"] or "", str(f["length"]), f["preview"]) for key, f in found["features"].items()],
                "  ",
            )
        if picture := found["record"]:
            label = "" if picture["label"] is None else f", label {picture['label']}"
            label += f" ({picture['label_name']})" if picture["label_name"] else ""
            label += f", label vector {picture['label_vector']}" if picture["label_vector"] else ""
            extras = label + (", with a mask" if picture["has_mask"] else "")
            extras += f", EXIF orientation {picture['orientation']}" if picture["orientation"] > 1 else ""
            say(
                f"\n{picture['width']} wide, {picture['height']} high, "
                f"{counted(picture['channels'], 'channel')}{extras}"
            )
            for box, name in zip(picture["boxes"], picture["box_names"], strict=True):
                say(f"  box {box} {name}")
    if error:
        raise error


@with_source_options
def check(
    source: SourcePath,
    as_json: Json = False,
    *,
    reading: SourceOptions,
) -> None:
    """Read every record, and list what would make training fail or mislead it. Exits with 1 if there are faults."""
    from augment.checks import scan
    from augment.checks.mending import about_unmendable
    from augment.datasets.opening import open_source

    given = reading.source(source)
    dataset = open_source(given)
    with progress_bar("Checking") as progress:
        report = scan.check(dataset, progress)
    if as_json:
        say_json(report.as_json(dataset, as_flag))
    else:
        seen = Counter[str]()
        for finding in report.findings:
            seen[finding.kind] += 1
            if seen[finding.kind] > _SHOWN_OF_EACH_KIND:
                continue
            if numbers := report.members.get(finding):
                say(f"note: {finding.reason} [{finding.kind}]")
                for number in numbers[:_SHOWN_MEMBERS]:
                    say(f"  {place(*dataset.place(report.survey.address(number)))}")
                if len(numbers) > _SHOWN_MEMBERS:
                    say(f"  ... and {len(numbers) - _SHOWN_MEMBERS:,} more")
            else:
                fix = f"; --fix {finding.fix}" if finding.fix else ""
                say(f"{finding.severity}: {finding.message_with_place.worded(as_flag)} [{finding.kind}{fix}]")
        for kind, count in seen.items():
            if count > _SHOWN_OF_EACH_KIND:
                say(f"... and {count - _SHOWN_OF_EACH_KIND:,} more of {kind}; --json lists them all.")
        say(report.summary())
        if fixes := dict.fromkeys(fault.fix for fault in report.faults if fault.fix):
            flags = [*source_flags(given), *(word for fix in fixes for word in ("--fix", fix))]
            say(f"To write a copy with these fixes: {command_line(['repair', source, 'OUT', *flags])}")
            for sentence in about_unmendable(dataset):
                say(sentence)
    if report.faults:
        raise Exit(1)


@with_source_options
def repair(
    source: SourcePath,
    out: Annotated[str, Argument(metavar="OUT", help="A new or empty folder, or a URL.")],
    fix: Annotated[list[str] | None, Option(metavar="NAME", help="A fix that check named. Repeat for several.")] = None,
    format: Format = None,
    task: Task = None,
    *,
    reading: SourceOptions,
) -> None:
    """Copy every whole record to OUT, with the fixes that you choose."""
    from augment.export.job import make_job
    from augment.jobs.repair import RepairRequest

    stored = {name: value.lower() for name, value in {"format": format, "task": task}.items() if value}
    job = make_job({"source": reading.source(source), **stored}, title_of=flag_of)
    request = RepairRequest(source=job.source, out=out, fixes=fix or [], format=job.format, task=job.task)
    with progress_bar("Repairing") as progress:
        written = request.repair(progress, warn_of, lambda change: warn(change.worded(as_flag)))
    say_written(written, out)
