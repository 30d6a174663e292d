"""Telling a file's split from its path."""

import re
from collections.abc import Iterable

_KINDS = {"train": "train", "training": "train", "trainval": "trainval", "test": "test", "testing": "test"}
_KINDS |= dict.fromkeys(("val", "valid", "validation", "eval", "dev"), "val")
UNNAMED = "other"


def split_of_folder(name: str) -> str | None:
    """`train`, `Train2017`, `seg_train` and `training_set` name a split; `steam_train` and `test_tube` do not."""
    match = re.fullmatch(
        r"(?:(?:split|seg|images?|data)[-_ ])?([a-z]+)(?:[-_ ]?(?:\d+|set|data|images))?", name.lower()
    )
    return match[1] if match and match[1] in _KINDS else None


def split_of_path(name: str, *, by_file_name: bool) -> str | None:
    *folders, file = name.split("/")
    named = [word for word in re.findall("[a-z]+", file.lower()) if word in _KINDS] if by_file_name else []
    return next(filter(None, [*map(split_of_folder, folders), *reversed(named)]), None)


def settle(splits: Iterable[str | None]) -> list[str | None]:
    """One stray name among many files, such as a class called "train", makes no splits."""
    found = list(splits)
    if None in found and len(set(found)) < 3:
        return [None] * len(found)
    return [split or UNNAMED for split in found]


def same_split(first: str, second: str) -> bool:
    return _KINDS.get(first.lower(), first.lower()) == _KINDS.get(second.lower(), second.lower())


def is_held_out(split: str | None) -> bool:
    return _KINDS.get(split or "") in ("val", "test")
