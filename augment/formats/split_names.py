"""Telling a file's split from its path."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

_KINDS = {"train": "train", "training": "train", "trainval": "trainval", "test": "test", "testing": "test"}
_KINDS |= dict.fromkeys(("val", "valid", "validation", "eval", "dev"), "val")
_VARIANT = re.compile(r"(train|test|val)(?:[-_]?[A-Z]|_[a-z]|[-_](?:extra|dev|seen|unseen|hard|easy|public|private))")
"""Such as "trainA" or "test-dev"."""
_SHARD = re.compile(r"(?:.*-)?(\w+)\.\w+-\d+-of-\d+")
"""As TensorFlow Datasets and our exports name them, with the split before the ending."""
UNNAMED = "other"


def kind_of_split(name: str) -> str | None:
    """One of train, trainval, val and test."""
    return match[1] if (match := _VARIANT.fullmatch(name)) else _KINDS.get(name.lower())


def is_usual(split: str) -> bool:
    return split.lower() in _KINDS


@lru_cache(maxsize=4096)
def split_of_folder(name: str) -> str | None:
    """`train`, `Train2017`, `seg_train` and `trainA` name a split; `steam_train` and `test_tube` do not."""
    if _VARIANT.fullmatch(name):
        return as_split_name(name)
    match = re.fullmatch(
        r"(?:(?:split|seg|images?|data)[-_ ])?([a-z]+)(?:[-_ ]?(?:\d+|set|data|images))?", name.lower()
    )
    return match[1] if match and match[1] in _KINDS else None


def as_split_name(text: str) -> str:
    """An export names files after it."""
    return re.sub(r"\W+", "_", text.strip())[:100]


def split_of_path(name: str, *, by_file_name: bool) -> str | None:
    *folders, file = name.split("/")
    return next(filter(None, map(split_of_folder, folders)), None) or (_in_file_name(file) if by_file_name else None)


def _in_file_name(file: str) -> str | None:
    if (shard := _SHARD.fullmatch(file)) and _VARIANT.fullmatch(shard[1]):
        return shard[1]
    words = (word if _VARIANT.fullmatch(word) else word.lower() for word in reversed(re.findall("[A-Za-z]+", file)))
    return next(filter(kind_of_split, words), None)


def splits_of(names: Sequence[str], *, by_file_name: bool) -> list[str | None]:
    """A name in the place where other paths have "train" or "val" is a split too, whatever it is."""
    found = [split_of_path(name, by_file_name=by_file_name) for name in names]
    found = _with_prefixed(names, found) if None in found else found
    if None not in found:
        return found
    known = [name for name, split in zip(names, found, strict=True) if split]
    parents = {_above_split(folder) for folder in {name.rpartition("/")[0] for name in known}}
    has_shards = by_file_name and any(_SHARD.fullmatch(name) for name in known)
    # A class called "train" makes no splits of the classes beside it.
    parents = parents if len(set(found)) > 2 else set()

    inner = {folder for name in known for folder in name.split("/")[:-1]}

    def by_its_place(name: str) -> str | None:
        if has_shards and (shard := _SHARD.fullmatch(name)):
            return shard[1]
        rests = (name.removeprefix(parent) for parent in parents if parent is not None and name.startswith(parent))
        rest = min(rests, key=lambda rest: (len(rest), rest), default="")
        folder = rest.rpartition("/")[0].partition("/")[0]
        return as_split_name(folder) if folder and folder not in inner else None  # There, it is a class.

    placed = [split or by_its_place(name) for name, split in zip(names, found, strict=True)]
    # Several more folders of bare pictures, such as "bus" and "car" beside "train", are classes.
    are_classes = not has_shards and len(set(placed) - set(found)) > 1 and all(name.count("/") == 1 for name in names)
    return found if are_classes else placed


def _with_prefixed(names: Sequence[str], found: list[str | None]) -> list[str | None]:
    """Folders that differ only in a split's word, as Final_Training and Final_Test do."""
    folders = {folder for name in names for folder in name.split("/")[:-1]}
    matches = filter(None, (re.fullmatch(r"(.+[-_ ])([A-Za-z]+)", folder) for folder in folders))
    words: dict[str, dict[str, str]] = {}
    for match in (match for match in matches if is_usual(match[2])):
        words.setdefault(match[1], {})[match[0]] = match[2].lower()
    splits = {folder: word for alike in words.values() if len(alike) > 1 for folder, word in alike.items()}
    in_path = (next(filter(None, map(splits.get, name.split("/")[:-1])), None) for name in names)
    return [split or other for split, other in zip(found, in_path, strict=True)] if splits else found


def _above_split(folder: str) -> str | None:
    parts = folder.split("/")
    level = next((n for n, part in enumerate(parts) if split_of_folder(part)), None)
    return None if level is None else "".join(f"{part}/" for part in parts[:level])


def settle(splits: Iterable[str | None]) -> list[str | None]:
    """One stray name among many files, such as a class called "train", makes no splits."""
    found = list(splits)
    if None in found and len(set(found)) < 3:
        return [None] * len(found)
    return [split or UNNAMED for split in found]


def same_split(first: str, second: str) -> bool:
    return _KINDS.get(first.lower(), first.lower()) == _KINDS.get(second.lower(), second.lower())


def is_held_out(split: str | None) -> bool:
    return kind_of_split(split or "") in ("val", "test") or split == "minival"
