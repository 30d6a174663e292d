"""Image files, whose folders may name splits and classes."""

from augment.core.codecs import image_format
from augment.datasets.items import Item, gather
from augment.datasets.listing import Listing
from augment.datasets.parts import Contents
from augment.datasets.splits import settle, split_of_folder, split_of_path

PRIORITY = 5
_NEVER_IMAGES = (".txt", ".json", ".xml", ".csv", ".md", ".yaml", ".py", ".npy")


def read(listing: Listing) -> Contents | None:
    named = set(listing.images) if len(listing.files) > 1 else set()
    files = [f for f in listing.files if f in named or (f.suffix not in _NEVER_IMAGES and image_format(f.head(16)))]
    if not any(image_format(file.head(16)) for file in files[:200]):
        return None
    splits = settle(split_of_path(file.name, by_file_name=False) for file in files)
    folders = [file.name.split("/")[:-1] for file in files]
    for names, split in zip(folders, splits, strict=True):
        # Only the first: a class may be called "train" too.
        if place := [n for n, name in enumerate(names) if split and split_of_folder(name) == split]:
            del names[place[0]]
    # The class is the first folder in which the files differ, so that "images/cat" and "cat/images" both work.
    levels = range(max(map(len, folders)))
    level = next((n for n in levels if len({names[n] for names in folders if len(names) > n}) > 1), None)
    items = [
        Item(file, class_name=names[level] if level is not None and len(names) > level else None)
        for file, names in zip(files, folders, strict=True)
    ]
    return gather("images" if level is None else "class folders", items)
