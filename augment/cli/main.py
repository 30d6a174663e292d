"""The commands, and the one place where errors become a message and an exit status."""

import io
import os
import sys
import warnings
from importlib import metadata
from typing import Annotated

import typer

from augment.cli import advise, examine, export, importing, pipelines, serve, tune
from augment.cli.options import SAMPLES_HELP
from augment.cli.output import say, warn
from augment.core.collecting import spare_the_collector
from augment.core.errors import AugscopeError, JobError, explain
from augment.core.interrupts import repeat_lost_interrupts
from augment.flags import as_flag

app = typer.Typer(
    help="Look inside TFRecord files, tune image augmentations by eye, and train on what you saw.",
    epilog=SAMPLES_HELP,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _say_version(asked: bool) -> None:
    if asked:
        say(f"augscope {metadata.version('augscope')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_say_version)] = False,
) -> None:
    """Typer takes the options that come before a command from this signature."""


app.command("open")(serve.open_app)
for command in (
    examine.inspect,
    examine.check,
    examine.repair,
    export.export,
    pipelines.ops,
    pipelines.codegen,
):
    app.command()(command)
app.command("import")(importing.import_)
app.command()(advise.advise)
app.command()(tune.stats)
app.command()(tune.trial)


def main() -> None:
    spare_the_collector()
    repeat_lost_interrupts()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Pillow warns of broken metadata, of which only one tag is used, and of sizes that are refused anyway.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help", "--version")):
        arguments = ["open", *arguments]
    try:
        app(arguments, prog_name="augscope")
    except Exception as error:
        if os.environ.get("AUGSCOPE_TRACEBACK"):
            raise
        warn(f"Error: {explain(error).worded(as_flag)}")
        is_input = isinstance(error, AugscopeError | FileNotFoundError) and not isinstance(error, JobError)
        sys.exit(2 if is_input else 1)
