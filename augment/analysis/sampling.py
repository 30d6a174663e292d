"""Choosing records to measure."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from augment.core.errors import RecordError, RemediableError
from augment.core.remedies import MapRole, RunCommand
from augment.core.sample import Sample, changed
from augment.datasets.record_set import Address, RecordSet


def chosen_addresses(dataset: RecordSet, count: int) -> list[Address]:
    """A random sample, the same each time, in the dataset's order."""
    if "image" not in dataset.holds:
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
    found = {}
    for address in addresses if "image" in dataset.holds else []:
        with suppress(RecordError):
            sample = dataset.annotations(address)
            # Only what most plans look at, since these are kept for a long time.
            classes: dict[str, Any] = {
                "box_labels": sample.box_labels,
                "box_names": sample.box_names,
                "index": sample.index,
            }
            classes |= {"label": sample.label, "label_name": sample.label_name, "label_vector": sample.label_vector}
            found[address] = changed(Sample(sample.image, sample.boxes), **classes)
    if not found:
        raise RemediableError(f"No record of {dataset.source.path} could be read.", RunCommand("To see why", "check"))
    return found
