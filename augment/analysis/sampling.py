"""Choosing records to measure."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from augment.core import codecs
from augment.core.arrays import blank
from augment.core.errors import RecordError, RemediableError
from augment.core.remedies import MapRole, RunCommand
from augment.core.sample import Sample
from augment.datasets.record_set import Address, RecordSet
from augment.formats.tfrecord.decoding import frames, read_box_classes
from augment.formats.tfrecord.stored_boxes import read_boxes
from augment.formats.tfrecord.stored_pixels import read_stored, stored_bytes

_CHANNELS_OF_MODE = {"1": 1, "L": 1, "LA": 2, "RGBA": 4, "I": 1, "I;16": 1, "I;16B": 1, "F": 1}


def chosen_addresses(dataset: RecordSet, count: int) -> list[Address]:
    """A random sample, the same each time, in the dataset's order."""
    if dataset.schema.image is None:
        raise RemediableError(
            f"No picture was found in {dataset.source.path}.", MapRole("To name its feature", "image")
        )
    numbers = np.random.default_rng(0).choice(len(dataset), min(count, len(dataset)), replace=False)
    return [dataset.address(number) for number in sorted(numbers.tolist())]


def readable_samples(dataset: RecordSet, addresses: list[Address]) -> Iterator[tuple[Address, Sample]]:
    for address in addresses:
        with suppress(RecordError):  # Finding those is the job of `check`.
            yield address, dataset.sample(address)


def without_pixels(dataset: RecordSet, addresses: list[Address]) -> dict[Address, Sample]:
    """Sizes and boxes, which are all that a plan needs. No image is decoded."""
    schema, found = dataset.schema, {}
    for address in addresses if schema.image else []:
        with suppress(RecordError):
            example = frames(dataset.example(address), 1)[0]
            if schema.image and schema.image.storage != "encoded":
                shape = read_stored(example, schema.image).shape
            elif schema.image:
                header = codecs.read_header(stored_bytes(example, schema.image))
                size = header.upright_size if schema.upright else (header.height, header.width)
                shape = (*size, _CHANNELS_OF_MODE.get(header.mode, 3))
            boxes = read_boxes(example, schema.boxes, (shape[0], shape[1]))
            labels, names = read_box_classes(example, schema, dataset.box_classes, len(boxes))
            found[address] = Sample(
                blank(shape), boxes, box_labels=labels, box_names=names, index=dataset.index(address)
            )
    if not found:
        raise RemediableError(f"No record of {dataset.source.path} could be read.", RunCommand("To see why", "check"))
    return found
