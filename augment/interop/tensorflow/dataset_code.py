"""Generated TensorFlow code that reads the user's own shards, to stand beside the pipeline's."""

from collections.abc import Iterator, Mapping
from typing import Any

from augment.datasets.record_set import RecordSet
from augment.formats.tfrecord.tensorflow_parser import parsing_code
from augment.interop.tensorflow.codegen import generate
from augment.interop.tensorflow.definitions import text_of
from augment.interop.tensorflow.runtime import reader
from augment.pipeline.pipeline import Pipeline

_ON_REQUEST = ("polygons", "layers")
"""Ragged or nested, which code that batches `samples()` does not expect."""
_NOT_TARGETS = ("image", *_ON_REQUEST, "fields", "box_fields")
"""Keras wants a loss for every target, so what a model may have no output for stays in `samples()`."""


def generate_with_source(pipeline: Pipeline, dataset: RecordSet) -> str:
    parsing = parsing_code(dataset.contents, dataset.source.path)
    files = parsing.files
    split = next((name for name in files if name.startswith("train")), next(iter(files)))
    optional = [key for key in parsing.fields if key in _ON_REQUEST]
    lines = [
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
        f"TARGETS = {[key for key in parsing.fields if key not in _NOT_TARGETS]!r}",
        *([f"INCLUDE = []  # samples() also gives any of these that you list: {optional!r}"] if optional else []),
        f"SHUFFLE_BUFFER = {reader.SHUFFLE_BUFFER}",
        "FEATURES = {",
        *(f"    {key!a}: {spec}," for key, spec in parsing.specs.items()),
        "}\n\n",
        "def parse(record):",
        "    features = tf.io.parse_single_example(record, FEATURES)",
        *(f"    {line}" for line in parsing.statements),
        "    sample = {",
        *_items({key: value for key, value in parsing.fields.items() if key not in optional}, "        "),
        "    }",
        *(line for key in optional for line in _if_included(key, parsing.fields[key])),
        "    return sample\n\n",
        text_of(reader.samples) + "\n\n",
        text_of(reader.dataset),
    ]
    return generate(pipeline, "\n".join(lines))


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
