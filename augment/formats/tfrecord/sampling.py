"""Choosing the records that detection looks at."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from augment.core.errors import RecordError
from augment.formats.tfrecord.parts import ExamplePart
from tfrecord_io import Example

_SAMPLED_FILES, _SAMPLED_RECORDS, _SAMPLED_BYTES = 4, 48, 1 << 20
_SAMPLED_SPLITS = 8
_SEARCHED_FILES, _SEARCHED_RECORDS, _SEARCHED_BYTES = 8, 5000, 1 << 25
"""A search delays the first picture, so it ends after a fraction of a second on a local disk."""
_MOST_FOUND = 8


def first_examples(parts: Sequence[ExamplePart]) -> list[Example]:
    """A few records from each of the first files that have any, and from every split: one may have no labels."""
    examples: list[Example] = []
    sampled: list[str | None] = []
    for part in dict.fromkeys(parts):
        is_new_split = part.split not in sampled and len(set(sampled)) < _SAMPLED_SPLITS
        if (len(sampled) < _SAMPLED_FILES or is_new_split) and (found := _first_of(part)):
            examples += found
            sampled.append(part.split)
    return examples


def _first_of(part: ExamplePart) -> list[Example]:
    examples, size = list[Example](), 0
    for example in _examples(part, _SAMPLED_RECORDS):
        examples.append(example)
        size += len(example.serialize())
        if size > _SAMPLED_BYTES and len(examples) >= 3:
            break
    return examples


def _examples(part: ExamplePart, most: int | None = None) -> Iterator[Example]:
    for load in islice(part.scan(), most):
        with suppress(RecordError):
            yield load().example


def further_examples(parts: Sequence[ExamplePart]) -> Iterator[Example]:
    """As many as a search may read, from files all over the source."""
    spread = parts[:: -(-len(parts) // _SEARCHED_FILES)]
    for part in spread:
        size = 0
        for example in _examples(part, _SEARCHED_RECORDS // len(spread)):
            yield example
            size += len(example.serialize())
            if size > _SEARCHED_BYTES // len(spread):
                break


def search(parts: Sequence[ExamplePart], is_wanted: Callable[[Example], bool]) -> list[Example]:
    return list(islice(filter(is_wanted, further_examples(parts)), _MOST_FOUND))


def with_keys(parts: Sequence[ExamplePart], keys: set[str]) -> list[Example]:
    """The first few records with any of these keys. The user named them, so the search has no end."""
    examples = (example for part in parts for example in _examples(part))
    return list(islice((example for example in examples if keys & set(example)), _MOST_FOUND))
