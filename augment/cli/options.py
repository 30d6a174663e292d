"""The arguments that several commands share."""

from typing import Annotated

from typer import Argument, Option

from augment.formats.registry import DEFAULT_FORMAT, WRITABLE

SOURCE_HELP = (
    "An image, folder, zip, TFRecord file, glob, name@N, annotation file, URL, sample:photos or sample:digits."
)
PIPELINE_HELP = "A config file, or a preset such as inception."
SourcePath = Annotated[str, Argument(metavar="SOURCE", help=SOURCE_HELP)]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Format = Annotated[
    str | None, Option(metavar="NAME", help=f"What to write: {', '.join(WRITABLE)}. Default: {DEFAULT_FORMAT}.")
]
Task = Annotated[
    str | None,
    Option(metavar="NAME", help="For yolo: detect, segment, obb or pose. Default: by what the source has."),
]
