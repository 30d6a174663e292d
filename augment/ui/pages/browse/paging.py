"""Which records are on the page of thumbnails that holds the current one."""

from itertools import islice
from typing import NamedTuple

from augment.checks.survey import Survey
from augment.core.arrays import Array
from augment.datasets.record_set import Address, RecordSet

PAGE = 24


class Page(NamedTuple):
    addresses: list[Address]
    previous: tuple[Address, int] | None
    """A record, and how far from it the page before begins. Going there may mean counting a file, so it waits."""
    next: Address | None


def page_of_all(dataset: RecordSet, current: Address) -> Page:
    known = dataset.number_if_known(current)
    number = current.position if known is None else known
    first = dataset.moved(current, -(number % PAGE))
    has_earlier = number >= PAGE or (known is None and first.part > 0)
    return _page(list(islice(dataset.addresses(first), PAGE + 1)), (first, -PAGE) if has_earlier else None)


def page_of_filtered(survey: Survey, filtered: Array, current_number: int) -> Page:
    place = min(int(filtered.searchsorted(current_number)), max(len(filtered) - 1, 0))
    start = place // PAGE * PAGE
    window = [survey.address(row) for row in filtered[start : start + PAGE + 1]]
    return _page(window, (survey.address(filtered[start - PAGE]), 0) if start else None)


def _page(window: list[Address], previous: tuple[Address, int] | None) -> Page:
    return Page(window[:PAGE], previous, window[PAGE] if len(window) > PAGE else None)
