"""The options that several commands share."""

from typing import Annotated

from typer import Argument, Option

SOURCE_HELP = (
    "An image, folder, zip, TFRecord file, glob, name@N, annotation file, URL, sample:photos or sample:digits."
)
PIPELINE_HELP = "A config file, or a preset such as inception."
SourcePath = Annotated[str, Argument(metavar="SOURCE", help=SOURCE_HELP)]
Split = Annotated[str | None, Option(metavar="NAME", help="Use only this split.")]
Shape = Annotated[str | None, Option(metavar="H,W,C", help="The shape of raw pixels.")]
Range = Annotated[str | None, Option(metavar="LOW,HIGH", help="The stored values of black and white.")]
Map = Annotated[list[str] | None, Option(metavar="ROLE=KEY", help="Which feature is what, such as image=pic.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
# How the page follows a job that it started.
StatusFolder = Annotated[str | None, Option("--status-folder", hidden=True)]
Within = Annotated[list[str] | None, Option("--within", hidden=True)]
