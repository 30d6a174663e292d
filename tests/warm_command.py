"""Importing this loads what most runs of the command need. It starts no thread, since runs are forked from it."""

import rich.progress  # noqa: F401
import s3fs  # noqa: F401

import augment.cli.main
import augment.jobs.export
import augment.jobs.repair  # noqa: F401
from augment import Pipeline, open_dataset
from augment.core.pixels import as_uint8

for copy in range(4):
    as_uint8(Pipeline.load("inception")(open_dataset("sample:photos")[0], copy).image)
