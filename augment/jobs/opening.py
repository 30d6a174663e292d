"""Opening the source of a job or a command, and warning of what shows at once."""

from collections.abc import Callable

from augment.core.remedies import Message, RunCommand
from augment.datasets.opening import open_source
from augment.datasets.record_set import RecordSet
from augment.storage.source import Source

_MOST_WARNINGS = 5


def open_and_warn(source: Source, warn: Callable[[Message], None]) -> RecordSet:
    dataset = open_source(source)
    warn_of_findings(dataset, warn)
    return dataset


def warn_of_findings(dataset: RecordSet, warn: Callable[[Message], None]) -> None:
    for finding in dataset.findings[:_MOST_WARNINGS]:
        warn(finding.message_with_place)
    if (others := len(dataset.findings) - _MOST_WARNINGS) > 0:
        warn(Message(f"{others:,} more like these.", (RunCommand("To list them", "check"),)))
