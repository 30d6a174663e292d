"""`inspect`, `check` and `repair`."""

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from augment.cli.flags import as_flag
from augment.cli.options import Json, Map, Range, Shape, SourcePath, Split, StatusFolder, Within
from augment.cli.output import hand_to_page, progress_bar, say, say_json, say_table, warn
from augment.core.wording import counted
from augment.storage.source import Source

if TYPE_CHECKING:
    from augment.datasets.record_set import RecordSet

_SHOWN_OF_EACH_KIND = 10


def open_within(source: Source, within: list[str] | None = None) -> "RecordSet":
    from augment.datasets.opening import open_source

    return open_source(replace(source, within=tuple(within or ())))


def warn_of_findings(dataset: "RecordSet") -> None:
    for finding in dataset.findings[:5]:
        warn(f"Warning: {finding.message_with_place.worded(as_flag)}")
    if len(dataset.findings) > 5:
        warn(f'Warning: {len(dataset.findings) - 5:,} more like these. "augscope check" lists them.')


def inspect(
    source: SourcePath,
    record: Annotated[int, Option(metavar="N", help="The record to show, counted from 0.")] = 0,
    as_json: Json = False,
    split: Split = None,
    shape: Shape = None,
    range: Range = None,
    map: Map = None,
) -> None:
    """Say what a source holds, and show one record."""
    from augment.datasets.description import describe

    dataset = open_within(Source.from_text(source, split, shape, range, map))
    warn_of_findings(dataset)
    found, error = describe(dataset, record)
    if as_json:
        say_json(found)
    else:
        packing = "" if found["compression"] == "none" else f", {found['compression']}"
        say(f"{source}: {counted(found['records'], 'record')} ({found['format']}{packing})")
        for line in (
            *(f"Split {name}: {count:,}" for name, count in found["splits"].items()),
            *found["reading"],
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


def check(
    source: SourcePath,
    as_json: Json = False,
    split: Split = None,
    shape: Shape = None,
    range: Range = None,
    map: Map = None,
    status_folder: StatusFolder = None,
    within: Within = None,
) -> None:
    """Read every record, and list what would make training fail. Exits with 1 if there are faults."""
    from augment.checks import scan

    dataset = open_within(Source.from_text(source, split, shape, range, map), within)
    with progress_bar("Checking", status_folder) as progress:
        report = scan.check(dataset, progress)
    if hand_to_page(report, status_folder):
        return
    if as_json:
        say_json(report.as_json(as_flag))
    else:
        seen = Counter[str]()
        for finding in report.findings:
            seen[finding.kind] += 1
            if seen[finding.kind] <= _SHOWN_OF_EACH_KIND:
                fix = f"; --fix {finding.fix}" if finding.fix else ""
                say(f"{finding.severity}: {finding.message_with_place.worded(as_flag)} [{finding.kind}{fix}]")
        for kind, count in seen.items():
            if count > _SHOWN_OF_EACH_KIND:
                say(f"... and {count - _SHOWN_OF_EACH_KIND:,} more of {kind}; --json lists them all.")
        say(report.summary())
    if report.faults:
        raise Exit(1)


def repair(
    source: SourcePath,
    out: Annotated[str, Argument(metavar="OUT", help="A new or empty folder.")],
    fix: Annotated[list[str] | None, Option(metavar="NAME", help="A fix that check named. Repeat for several.")] = None,
    split: Split = None,
    shape: Shape = None,
    range: Range = None,
    map: Map = None,
    status_folder: StatusFolder = None,
    within: Within = None,
) -> None:
    """Copy every whole record to OUT, under the same file names, with the fixes that you choose."""
    from augment.checks import repair as mending
    from augment.checks.fixes import FIXES

    dataset = open_within(Source.from_text(source, split, shape, range, map), within)
    warn_of_findings(dataset)
    with progress_bar("Repairing", status_folder) as progress:
        written, counts = mending.repair(dataset, out, fix or [], progress)
    say(f"Wrote {counted(written, 'record')} to {out}.")
    if damaged := counts.pop(mending.DAMAGED, 0):
        say(f"Left out {counted(damaged, 'damaged record')}.")
    for name in fix or []:
        say(f"{FIXES[name].summary[:-1]}: {counted(counts[name], 'record')}.")
