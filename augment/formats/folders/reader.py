"""Image files, whose folders may name splits and classes."""

import re

from augment.core.codecs import image_format
from augment.formats.contents import Contents
from augment.formats.folders.classes import class_names
from augment.formats.image_files.annotated_image import AnnotatedImage
from augment.formats.image_files.collector import pictures_like
from augment.formats.image_files.gathering import Gathered, gather
from augment.formats.image_files.masks.pairing import sort_images
from augment.storage.files import File
from augment.storage.listing import Listing
from augment.storage.source import Source

TITLE = "images"
PRIORITY = 50
_FIGURE = re.compile(
    r"plot|chart|histogram|distribution|confusion|result|curve|figure|preview|overview|sample|example|banner|logo",
    re.IGNORECASE,
)
_NEVER_IMAGES = (".txt", ".json", ".xml", ".csv", ".md", ".yaml", ".py", ".npy")


def read(listing: Listing, source: Source) -> Contents | None:
    named = set(listing.images) if len(listing.files) > 1 else set()
    files = [f for f in listing.files if f in named or (f.suffix not in _NEVER_IMAGES and image_format(f.head(16)))]
    if not any(image_format(file.head(16)) for file in files[:200]):
        return None
    found = sort_images(files, listing, source)
    files = _without_strays(found.pictures)
    if 2 * len(found.masks) > len(files):
        files = [*found.masks, *pictures_like(found.masks, files)]
    names = class_names(files, within_splits=bool(found.masks))
    if found.masks and len(set(names)) == len(names):  # Each picture has a folder of its own, with its mask.
        names = [None] * len(files)
    items = [
        AnnotatedImage(file, class_name=name, mask=found.masks.get(file), layers=found.layers.get(file))
        for file, name in zip(files, names, strict=True)
    ]
    format = "class folders" if any(names) else "images with masks" if found.masks else "images"
    learnt = Gathered(
        colours=found.colours, reasons=found.reasons, findings=found.findings, also_asked=found.also_asked
    )
    return gather(format, items, source, learnt)


def _without_strays(files: list[File]) -> list[File]:
    """Plots and covers that lie beside the folders of the classes."""
    in_several = len({file.name.partition("/")[0] for file in files if "/" in file.name}) > 1
    return [file for file in files if "/" in file.name or not _FIGURE.search(file.stem)] if in_several else files
