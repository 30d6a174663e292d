"""Generated TensorFlow code that reads the user's own shards, to stand beside the pipeline's."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from augment.core.remedies import Message, RunCommand
from augment.datasets.record_set import RecordSet
from augment.formats.tfrecord.tensorflow_parser import Parsing, parsing_code
from augment.interop.tensorflow.codegen import generate
from augment.interop.tensorflow.definitions import text_of
from augment.interop.tensorflow.runtime import reader
from augment.pipeline.pipeline import Pipeline
from augment.storage.remote import is_url

_NOT_TARGETS = ("image", "polygons", "layers", "fields", "box_fields")
"""Keras wants a loss for every target, so what a model may have no output for stays in `samples()`."""
_TENSORFLOW_SCHEMES = ("file", "gs")
_COMMENT_WIDTH = 110


def generate_with_source(pipeline: Pipeline, dataset: RecordSet) -> str:
    parsing = parsing_code(dataset.contents, dataset.source.path)
    files, on_request = parsing.files, parsing.on_request
    split = next((name for name in files if name.startswith("train")), next(iter(files)))
    lines = [
        *(f"# {line}" for warning in reader_warnings(dataset) for line in textwrap.wrap(warning.text, _COMMENT_WIDTH)),
        "# For each split: every file, its compression, and the index of its first record.",
        "FILES = {",
        *(
            line
            for name, rows in files.items()
            for line in (f"    {name!r}: [", *(f"        {row!a}," for row in rows), "    ],")
        ),
        "}",
        f"RECORDS = {parsing.counts!r}",
        f"SPLIT = {split!r}",
        f"TARGETS = {_targets(parsing)!r}",
        f"INCLUDE = []  # samples() also gives any of these that you list: {list(on_request)!r}",
        "# The splits that lack annotations, with the keys that their samples do without. They have their ids instead.",
        f"UNLABELLED = {dict(parsing.unlabelled)!r}",
        f"SHUFFLE_BUFFER = {reader.SHUFFLE_BUFFER}",
        "FEATURES = {",
        *(f"    {key!a}: {spec}," for key, spec in parsing.specs.items()),
        "}\n\n",
        "def parse(record):",
        "    features = tf.io.parse_single_example(record, FEATURES)",
        *(f"    {line}" for line in parsing.statements),
        "    sample = {",
        *_items(parsing.fields, "        "),
        "    }",
        *(line for key, value in on_request.items() for line in _if_included(key, value)),
        "    return sample\n\n",
        *_function("parse_ids(record)", parsing.ids),
        *_function("parse_box_flags(record, boxes)", parsing.box_flags),
        "\n\n\n".join(map(text_of, (reader.with_box_flags, reader.samples, reader.dataset))),
    ]
    if not pipeline.settings.flip_pairs:
        pipeline = replace(pipeline, settings=pipeline.settings._replace(flip_pairs=parsing.flip_pairs))
    return generate(pipeline, "\n".join(lines))


def reader_warnings(dataset: RecordSet) -> list[Message]:
    """Why the generated reader may not run as it is."""
    locations = (part.file.location for part in dataset.parts if part.file)
    schemes = {location.partition("://")[0] for location in locations if is_url(location)}
    return [
        Message(
            f"TensorFlow by itself cannot open {scheme}:// addresses, so this code will not find the files. "
            "Copy them to a local folder and generate it again, or import a plugin that adds this file system.",
            (RunCommand("To make a local copy", "export"),),
        )
        for scheme in sorted(schemes.difference(_TENSORFLOW_SCHEMES))
    ]


def _targets(parsing: Parsing) -> list[str]:
    annotations = [key for key in parsing.fields if key not in _NOT_TARGETS]
    return [key for key in annotations if key not in parsing.secondary] or annotations


def _function(signature: str, fields: Mapping[str, Any]) -> list[str]:
    body = ["    return {", *_items(fields, " " * 8), "    }"] if fields else ["    return {}"]
    return [f"def {signature}:", *body, "\n"]


def _if_included(key: str, value: str | Mapping[str, str]) -> Iterator[str]:
    yield f"    if {key!r} in INCLUDE:"
    if isinstance(value, str):
        yield f"        sample[{key!r}] = {value}"
    else:
        yield from (f"        sample[{key!r}] = {{", *_items(value, " " * 12), "        }")


def _items(fields: Mapping[str, Any], indent: str) -> Iterator[str]:
    """Each field is an expression, or a mapping of further fields."""
    for key, value in fields.items():
        if isinstance(value, str):
            yield f"{indent}{key!a}: {value},"
        else:
            yield from (f"{indent}{key!a}: {{", *_items(value, f"{indent}    "), f"{indent}}},")
