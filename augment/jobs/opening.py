"""Opening the source of a job or a command, and warning of what shows at once."""

from collections.abc import Callable

from augment.core.findings import in_brief
from augment.core.remedies import Message
from augment.datasets.opening import open_source
from augment.datasets.record_set import RecordSet
from augment.storage.source import Source


def open_and_warn(source: Source, warn: Callable[[Message], None]) -> RecordSet:
    dataset = open_source(source)
    warn_of_findings(dataset, warn)
    return dataset


def warn_of_findings(dataset: RecordSet, warn: Callable[[Message], None]) -> None:
    for message in in_brief(dataset.findings):
        warn(message)
