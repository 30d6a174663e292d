"""Something wrong with a dataset, or worth knowing about it."""

from typing import NamedTuple

from augment.core.wording import place


class Finding(NamedTuple):
    kind: str
    file: str
    record: int | None
    message: str
    fix: str | None = None
    """The name to give to `repair --fix`."""
    severity: str = "fault"
    """A "fault" fails the check, and a "note" does not."""
    part: int | None = None
    """With `record`, the address in the dataset."""

    def __str__(self) -> str:
        return f"{place(self.file, self.record)}: {self.message}"


def kind_in_words(kind: str) -> str:
    return kind.replace("_nan", " NaN").replace("_", " ")
