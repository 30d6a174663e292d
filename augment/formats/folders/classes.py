"""The classes that folders name."""

from augment.formats.image_files.collector import Collector
from augment.formats.split_names import as_split_name, settle, split_of_folder, splits_of
from augment.storage.files import File


def class_names(files: list[File]) -> list[str | None]:
    splits = settle(splits_of([file.name for file in files], by_file_name=False))
    paths = [_without(file.readable_name.split("/")[:-1], split) for file, split in zip(files, splits, strict=True)]
    # The class is the first folder in which the files differ, so that "images/cat" and "cat/images" both work.
    levels = range(max(map(len, paths), default=0))
    level = next((n for n in levels if len({names[n] for names in paths if len(names) > n}) > 1), None)
    return [names[level] if level is not None and len(names) > level else None for names in paths]


def label_by_folder(collector: Collector) -> bool:
    """Returns whether the folders name classes."""
    if not any(names := class_names(collector.pictures)):
        return False
    for picture, name in zip(collector.pictures, names, strict=True):
        collector.item_for(picture).class_name = name
    return True


def _without(folders: list[str], split: str | None) -> list[str]:
    """Only the first that names the split: a class may be called "train" too."""
    for place, name in enumerate(folders if split else ()):
        if split == (split_of_folder(name) or as_split_name(name)):
            return folders[:place] + folders[place + 1 :]
    return folders
