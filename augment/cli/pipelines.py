"""`ops` and `codegen`."""

import sys
from typing import Annotated, Any

from typer import Argument, Option

from augment.cli.options import PIPELINE_HELP, Json
from augment.cli.output import say, say_json, say_table, warn_of
from augment.cli.source_options import SourceOptions, with_source_options
from augment.core.errors import AugscopeError
from augment.flags import by_way_of_tfrecord, command_line


def ops(as_json: Json = False) -> None:
    """List the ops with their parameters, and the presets."""
    from augment.ops.declaration import Family
    from augment.pipeline.config import PRESETS
    from augment.pipeline.reference import describe_ops

    described = describe_ops()
    if as_json:
        say_json([_for_programs(op) for op in described])
        return
    for family in Family:
        say(family)
        members = [op for op in described if op["family"] == family]
        say_table([(f"{op['name']}({', '.join(op['parameters'])})", op["summary"]) for op in members], "  ")
    say(f"\nEvery step also takes p, enabled, id, only_classes and except_classes.\nPresets: {', '.join(PRESETS)}")


def _for_programs(op: dict[str, Any]) -> dict[str, Any]:
    """Without what only the sliders need, which is free to change."""
    from augment.ops.declaration import Family

    kept = ("type", "help", "default", "limits", "whole", "drawn", "names")
    parameters = {
        name: {k: v for k, v in about.items() if k in kept} | {"required": about["default"] is None}
        for name, about in op["parameters"].items()
    }
    op = op | {"family": Family(op["family"]).name.lower()}
    return {key: op[key] for key in ("name", "family", "summary", "example")} | {"parameters": parameters}


@with_source_options
def codegen(
    pipeline: Annotated[str, Argument(metavar="P", help=PIPELINE_HELP)],
    source: Annotated[
        str | None, Option("--source", metavar="SOURCE", help="Add dataset(), which reads this source.")
    ] = None,
    output: Annotated[str | None, Option(metavar="FILE", help="Write the module here, as UTF-8.")] = None,
    *,
    reading: SourceOptions,
) -> None:
    """Print a pipeline as a module that imports only TensorFlow."""
    from augment.formats.tfrecord.tensorflow_parser import NoReaderError
    from augment.interop.tensorflow.codegen import generate
    from augment.interop.tensorflow.dataset_code import generate_with_source, reader_warnings
    from augment.jobs.opening import open_and_warn
    from augment.pipeline.pipeline import Pipeline
    from augment.storage.destination import write_file

    chosen = Pipeline.load(pipeline)
    dataset = open_and_warn(reading.source(source), warn_of) if source else None
    try:
        code = generate(chosen) if dataset is None else generate_with_source(chosen, dataset)
    except NoReaderError as error:
        commands = map(command_line, by_way_of_tfrecord(reading.source(source or ""), pipeline, output))
        raise AugscopeError("\n    ".join([f"{error} To convert this source first, run:", *commands])) from None
    for warning in [] if dataset is None else reader_warnings(dataset):
        warn_of(warning)
    if output:
        write_file(output, code.encode())
    else:
        sys.stdout.write(code)
