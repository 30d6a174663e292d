"""`import`, and the pipeline that any other command is given."""

import os
import textwrap
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from augment.cli.options import Json, OpsFiles
from augment.cli.output import WIDTH, say, say_json, warn
from augment.core.errors import AugscopeError

if TYPE_CHECKING:
    from augment.interop.report import Report
    from augment.pipeline.pipeline import Pipeline

_LONGEST_NAME = 36


def import_(
    file: Annotated[
        str,
        Argument(
            metavar="FILE",
            help="A file of Albumentations, Ultralytics, timm, the Object Detection API or Keras; a printed or "
            "written Compose; or FILE.py:NAME, which runs that file and takes its object.",
        ),
    ],
    output: Annotated[str | None, Option(metavar="CONFIG", help="Write the config here. Default: print it.")] = None,
    as_json: Json = False,
    ops: OpsFiles = None,
) -> None:
    """Turn another library's pipeline into a config, and say what became of each step."""
    from augment.interop.importing.sources import read_named
    from augment.interop.report import Report
    from augment.pipeline.config import format_config

    pipeline, report = read_named(file)
    if output:
        require_another_file(output, file)
        pipeline.save(output)
    if as_json:
        told = report or Report("Augscope", [])
        steps = [line._asdict() for line in told.steps]
        say_json({"config": pipeline.to_config(), "steps": steps, "library": told.library, "notes": told.notes})
    elif output:
        say("\n".join([*(report_lines(report, "From") if report else []), f"Wrote {output}."]))
    else:  # As comments, so that all of it is a config.
        comments = [f"# {line}".rstrip() for line in report_lines(report, "From")] if report else []
        say("\n".join([*comments, format_config(pipeline.to_config()).rstrip()]))


def require_another_file(output: str, pipeline: str, flag: str = "--output") -> None:
    """Refuses to write over the pipeline's own file, which may be given as FILE.py:NAME."""
    given = pipeline.rpartition(".py:")[0] + ".py" if ".py:" in pipeline else pipeline
    if os.path.realpath(os.path.expanduser(output)) == os.path.realpath(os.path.expanduser(given)):  # noqa: PTH111
        raise AugscopeError(f"{output} is the file that is read, and would be lost. Give {flag} another name.")


def report_lines(report: "Report", preposition: str) -> list[str]:
    names = [" ".join(line.name.split()) for line in report.steps]
    width = min(max(map(len, names), default=0), _LONGEST_NAME)
    lines = [f"{preposition} {report.library}: {report.tally()}."]
    for name, (_, status, note) in zip(names, report.steps, strict=True):
        start = f"  {name:{width}}  {status:11}  "
        wrapped = textwrap.wrap(
            " ".join(note.split()), WIDTH, initial_indent=start, subsequent_indent=" " * (width + 17)
        )
        lines += wrapped or [start.rstrip()]
    return lines + [line for note in report.notes for line in textwrap.wrap(" ".join(note.split()), WIDTH)]


def load_pipeline(name: str) -> "Pipeline":
    """A preset, a config or another library's pipeline. The report of an import is printed as a warning."""
    from augment.interop.importing.sources import read_named

    pipeline, report = read_named(name)
    if report:
        warn("\n".join(report_lines(report, f"{name} is from")) + "\n")
    return pipeline
