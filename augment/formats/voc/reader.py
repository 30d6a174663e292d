"""Pascal VOC: one XML file for each image."""

import re
from xml.etree import ElementTree

from augment.formats.annotated_image import Box
from augment.formats.contents import Contents
from augment.formats.image_finder import ImageFinder
from augment.formats.split_names import split_of_folder
from augment.storage.files import File
from augment.storage.listing import Listing
from augment.storage.source import Source

TITLE = "Pascal VOC"
PRIORITY = 20


def read(listing: Listing, source: Source) -> Contents | None:
    files = listing.ending(".xml")
    if not any(map(_begins_as_voc, files[:20])):
        return None
    finder = ImageFinder(listing, source)
    for file in files:
        finder.side_files.append(file)
        try:
            # The declared encoding is often not the one used.
            root = ElementTree.fromstring(re.sub(r"^\s*<\?xml[^>]*>", "", file.text()))
        except ElementTree.ParseError as error:
            finder.report(file, error.position[0], f"the XML is not well formed ({str(error).partition(':')[0]}).")
            continue
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2].lower()
        if root.tag == "annotation":
            _read_annotation(root, file, finder)
    _assign_splits(finder)
    return finder.contents("Pascal VOC")


def _begins_as_voc(file: File) -> bool:
    """By its bytes, since a file's head may end inside a character. Without its zeros, UTF-16 spells the tag too."""
    return bool(re.search(rb"<annotation[\s>]", file.head(8192).replace(b"\0", b""), re.IGNORECASE))


def _read_annotation(root: ElementTree.Element, file: File, finder: ImageFinder) -> None:
    # Files are often renamed in pairs, which leaves <filename> stale.
    item = finder.item(file.path.stem, file, report=False) or finder.item(
        root.findtext("filename") or file.path.stem, file
    )
    if item is None or item.boxes is None:
        return
    try:
        item.size = int(_number(root, "size/height")), int(_number(root, "size/width"))
    except (ValueError, OverflowError):
        item.size = None
    for number, element in enumerate(root.findall("object"), 1):
        try:
            top, left, bottom, right = (_number(element, f"bndbox/{side}") for side in ("ymin", "xmin", "ymax", "xmax"))
        except ValueError:
            finder.report(file, None, f"object {number} has no <bndbox> with four numbers.")
            continue
        flags = {
            key: int((element.findtext(key) or "").strip().lower() in ("1", "true"))
            for key in ("difficult", "truncated")
        }
        item.boxes.append(Box((top, left, bottom, right), (element.findtext("name") or "").strip(), {**flags}))


def _number(element: ElementTree.Element, path: str) -> float:
    return float((element.findtext(path) or "").replace(",", "."))


def _assign_splits(finder: ImageFinder) -> None:
    lists = [
        file for file in finder.listing.ending(".txt") if file.name.lower().split("/")[-3:-1] == ["imagesets", "main"]
    ]
    # Where train and val are listed too, they overrule trainval.
    for file in sorted(lists, key=lambda file: file.path.stem.lower() != "trainval"):
        if split := split_of_folder(file.path.stem):
            finder.assign_split(split, file, file.text().split())
