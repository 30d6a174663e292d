"""From a name in the data to one that any file system takes, and that cannot lead out of its folder."""

import os
import re

from augment.formats.label_maps import Names
from augment.storage.files import IMAGE_SUFFIXES, is_hidden

_MOST_BYTES = 200
"""Most file systems allow 255, and a number and an ending are added."""
_NEVER = re.compile(r"[/\\\x00-\x1f\x7f\ud800-\udfff]")
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def safe_name(name: str, portable: bool = True) -> str:
    """Without `portable`, what only Windows forbids stays, unless this is Windows."""
    name = _NEVER.sub("_", name).encode()[:_MOST_BYTES].decode(errors="ignore")
    if portable or os.name == "nt":
        name = _NOT_ON_WINDOWS.sub("_", name)
        name = f"_{name}" if _DEVICE.fullmatch(name) else name
    return f"_{name}" if is_hidden(name) or not name else name


def stem_of(name: str) -> str:
    """Of a picture's name or path. Only a picture's ending is taken off, since an id may have dots too."""
    last = re.split(r"[/\\]", name)[-1]
    stem, dot, ending = last.rpartition(".")
    return safe_name(stem if dot and f".{ending.lower()}" in IMAGE_SUFFIXES else last)


def class_folders(names: Names, were_folders: bool) -> Names:
    """A folder for each class. Names that `were_folders` are known to suit this user's file system."""
    folders, taken = Names(), set[str]()
    wanted = {number: safe_name(name, portable=not were_folders) for number, name in names.items()}
    # A class whose name needs no change has the first claim to it.
    for number in sorted(names, key=lambda number: wanted[number] != names[number]):
        folder = wanted[number]
        while (key := folder if were_folders else folder.casefold()) in taken:
            folder = f"{folder}_{number}"
        taken.add(key)
        folders[number] = folder
    return dict(sorted(folders.items()))
