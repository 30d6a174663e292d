"""Pascal VOC: one XML file for each image."""

import math
from xml.etree.ElementTree import Element

from augment.formats.contents import Contents
from augment.formats.documents import begins_with, read_xml
from augment.formats.image_files.annotated_image import AnnotatedImage, Box
from augment.formats.image_files.collector import Collector
from augment.formats.image_files.field_columns import Fields, parsed
from augment.formats.image_files.shapes import from_xy, outlined, turned
from augment.formats.split_names import split_of_folder
from augment.storage.files import File
from augment.storage.listing import Listing
from augment.storage.source import Source

TITLE = "Pascal VOC"
PRIORITY = 20
_FILES_SEEN = 20
_OF_THE_FILE = ("object", "size", "filename", "folder", "path", "source", "owner", "segmented", "imagesize")
_OF_AN_OBJECT = ("name", "bndbox", "robndbox", "polygon", "attributes", "type")


def read(listing: Listing, source: Source) -> Contents | None:
    files = listing.ending(".xml")
    if not any(begins_with(file, rb"<annotation[\s>]") for file in files[:_FILES_SEEN]):
        return None
    collector = Collector(listing, source)
    for file in files:
        # Files are often renamed in pairs, which leaves <filename> stale.
        item = collector.item(file.stem, file, report=False, own_name=True)
        with collector.reading(file, item):
            if (root := read_xml(file)).tag == "annotation":
                collector.use(file)
                name = root.findtext("filename") or file.path.stem
                if item := item or collector.item(name, file, own_name=True):
                    _read_annotation(root, file, item, collector)
    _assign_splits(collector)
    collector.number_by_label_map()
    return collector.contents(TITLE)


def _read_annotation(root: Element, file: File, item: AnnotatedImage, collector: Collector) -> None:
    boxes = []
    for number, element in enumerate(root.findall("object"), 1):
        try:
            boxes.append(_box(element, _fields(element, _OF_AN_OBJECT, file, collector)))
        except ValueError:
            collector.report(file, None, f"object {number} has no <bndbox> with four numbers.", of=item)
    if item.boxes is not None:
        for box in boxes:
            collector.leave_out(item, box, file)
        return
    item.boxes, item.fields = boxes, _fields(root, _OF_THE_FILE, file, collector)
    try:
        item.size = int(_number(root, "size/height")), int(_number(root, "size/width"))
    except (ValueError, OverflowError):
        item.size = None


def _fields(parent: Element, known: tuple[str, ...], file: File, collector: Collector) -> Fields:
    entry = {child.tag: list(child) or parsed(child.text or "") for child in parent}
    entry |= {
        a.findtext("name") or "": parsed(a.findtext("value") or "") for a in parent.findall("attributes/attribute")
    }
    # Labelling tools write a pose whether or not anyone gave one.
    given = {key: value for key, value in entry.items() if key and value not in ("", "Unspecified")}
    return collector.other_fields(given, known, file, f"<{parent.tag}>")


def _box(element: Element, fields: Fields) -> Box:
    name, polygon = (element.findtext("name") or "").strip(), element.find("polygon")
    if element.find("robndbox") is not None:
        y, x, height, width, angle = (_number(element, f"robndbox/{key}") for key in ("cy", "cx", "h", "w", "angle"))
        box = turned((y - height / 2, x - width / 2, y + height / 2, x + width / 2), math.degrees(angle), name)
    elif polygon is not None and element.find("bndbox") is None:
        box = outlined([from_xy(_coordinates(polygon))], name)
    else:
        top, left, bottom, right = (_number(element, f"bndbox/{side}") for side in ("ymin", "xmin", "ymax", "xmax"))
        box = turned((top, left, bottom, right), float(fields.pop("rotation", 0)), name)
        box.polygons = [] if polygon is None else outlined([from_xy(_coordinates(polygon))], name).polygons
    box.fields = fields | {key: int(fields.get(key) == 1) for key in ("difficult", "truncated")}
    return box


def _coordinates(polygon: Element) -> list[float]:
    """From <x1>, <y1> and so on, or from <pt> elements with <x> and <y>."""
    return [_number(leaf, ".") for leaf in polygon.iter() if leaf.tag[0] in "xy"]


def _number(element: Element, path: str) -> float:
    return float((element.findtext(path) or "").replace(",", "."))


def _assign_splits(collector: Collector) -> None:
    def lists_in(folder: str) -> list[File]:
        texts = collector.listing.ending(".txt")
        return [file for file in texts if file.name.lower().split("/")[-3:-1] == ["imagesets", folder]]

    # Where train and val are listed too, they overrule trainval.
    for file in sorted(lists_in("main") or lists_in("segmentation"), key=lambda f: f.path.stem.lower() != "trainval"):
        if split := split_of_folder(file.path.stem):
            with collector.reading(file):
                lines = filter(None, map(str.strip, file.text().split("\n")))
                collector.assign_split(split, collector.listed_in(file, lines))
