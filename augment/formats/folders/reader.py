"""Image files, whose folders may name splits and classes."""

import re
from contextlib import suppress

from augment.core.codecs import image_format, read_header
from augment.core.errors import RecordError
from augment.core.findings import Finding
from augment.formats.annotated_image import AnnotatedImage
from augment.formats.contents import Contents
from augment.formats.image_files import gather
from augment.formats.split_names import settle, split_of_folder, split_of_path
from augment.storage.files import File
from augment.storage.listing import Listing
from augment.storage.source import Source

TITLE = "images"
PRIORITY = 50
_MASK_FOLDER = r"(.*[_-])?(masks?|trimaps|labels|annotations|segmentations?(class)?)"
_NEVER_IMAGES = (".txt", ".json", ".xml", ".csv", ".md", ".yaml", ".py", ".npy")


def read(listing: Listing, source: Source) -> Contents | None:
    named = set(listing.images) if len(listing.files) > 1 else set()
    files = [f for f in listing.files if f in named or (f.suffix not in _NEVER_IMAGES and image_format(f.head(16)))]
    if not any(image_format(file.head(16)) for file in files[:200]):
        return None
    masks = _masks(files)
    files = [file for file in files if not masks or not _is_mask(file)]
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
        AnnotatedImage(
            file, mask=masks.get(file), class_name=names[level] if level is not None and len(names) > level else None
        )
        for file, names in zip(files, folders, strict=True)
    ]
    stems = {image.path.stem for image in files[:50]}
    unread = [file for file in listing.ending(".json") if file.path.stem in stems]
    message = "these annotations are in no known layout, so only the images are opened. Convert them to COCO."
    notes = [Finding("left_out", file.shown, None, message, severity="note") for file in unread[:1]]
    return gather("images" if level is None else "class folders", items, source, findings=notes)


def _is_mask(file: File) -> bool:
    return any(re.fullmatch(_MASK_FOLDER, name.lower()) for name in file.path.parts[:-1])


def _masks(files: list[File]) -> dict[File, File]:
    """By image. A class that is merely called "mask" has no namesakes of the same size."""

    def key(file: File) -> tuple[str | None, str]:
        return split_of_path(file.name, by_file_name=False), re.sub(r"[_-](mask|seg|label)$", "", file.path.stem)

    masks = {key(file): file for file in files if _is_mask(file) and file.suffix not in (".jpg", ".jpeg")}
    images = [file for file in files if not _is_mask(file)] if masks else []
    paired = {file: masks[key(file)] for file in images if key(file) in masks}
    if 2 * len(paired) < max(len(images), 1):
        return {}
    with suppress(RecordError):
        image, mask = (read_header(file.read()) for file in next(iter(paired.items())))
        return paired if image.upright_size == mask.upright_size else {}
    return {}
