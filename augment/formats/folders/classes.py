"""The classes that folders name."""

import re

from augment.formats.image_files.collector import Collector
from augment.formats.split_names import as_split_name, settle, split_of_folder, splits_of
from augment.storage.files import File

_NEVER_A_CLASS = ("images", "imgs", "jpegimages")


def class_names(files: list[File], within_splits: bool = False) -> list[str | None]:
    """`within_splits` asks for folders that differ inside one split, and not merely from split to split."""
    splits = settle(splits_of([file.name for file in files], by_file_name=False))
    paths = [file.readable_name.split("/")[:-1] for file in files]
    wrappers = _wrappers(paths)
    paths = [_candidates(path, split, wrappers) for path, split in zip(paths, splits, strict=True)]
    # The class is the first folder in which the files differ, so that "set/cat" and "cat/raw" both work.
    for level in range(max(map(len, paths), default=0)):
        names = [path[level] if len(path) > level else None for path in paths]
        groups = {(split if within_splits else None, name) for split, name in zip(splits, names, strict=True) if name}
        if len(groups) > len({split for split, _ in groups}):
            return names
    return [None] * len(files)


def label_by_folder(collector: Collector) -> bool:
    """Returns whether the folders name classes."""
    if not any(names := class_names(collector.pictures)):
        return False
    for picture, name in zip(collector.pictures, names, strict=True):
        collector.item_for(picture).class_name = name
    return True


def _wrappers(paths: list[list[str]]) -> set[str]:
    """Folders that hold nothing but one of their own name, as unpacking an archive leaves them."""
    starts = {(path[0], "".join(path[1:2])) for path in paths if path}
    return {top for top, _ in starts} - {top for top, second in starts if second != top}


def _candidates(folders: list[str], split: str | None, wrappers: set[str]) -> list[str]:
    folders = folders[1:] if folders and folders[0] in wrappers else folders
    # Only the first that names the split: a class may be called "train" too.
    place = next((n for n, name in enumerate(folders) if split and _names_split(name, split)), None)
    return [name for n, name in enumerate(folders) if n != place and name.lower() not in _NEVER_A_CLASS]


def _names_split(folder: str, split: str) -> bool:
    last_word = re.split(r"[-_ ]", folder)[-1].lower()
    return split in (split_of_folder(folder), as_split_name(folder), last_word)
