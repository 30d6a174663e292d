"""CVAT's XML, for images and for the frames of a video."""

from functools import partial
from xml.etree.ElementTree import Element

import numpy as np

from augment.core.arrays import Array, Size
from augment.core.errors import RecordError
from augment.formats.contents import Contents
from augment.formats.documents import read_xml, those_that_begin_with
from augment.formats.image_files.annotated_image import AnnotatedImage, Box, MaskDrawer
from augment.formats.image_files.collector import Collector
from augment.formats.image_files.field_columns import Fields, parsed
from augment.formats.image_files.object_masks import checked_runs, fill_runs
from augment.formats.image_files.shapes import bounds_of, ellipse, from_xy, outlined, turned
from augment.formats.split_names import as_split_name, split_of_folder
from augment.storage.files import File
from augment.storage.listing import Listing
from augment.storage.source import Source

TITLE = "CVAT XML"
PRIORITY = 42
_FLAGS = ("occluded", "group_id")


def read(listing: Listing, source: Source) -> Contents | None:
    start = rb"<annotations[\s>][\s\S]{0,500}?<(version|meta|image|track)[\s>]"
    if not (files := those_that_begin_with(listing.ending(".xml"), start)):
        return None
    collector, labels = Collector(listing, source), dict[str, None]()
    for file in files:
        collector.use(file)
        with collector.reading(file):
            root = read_xml(file)
            labels |= dict.fromkeys(_box_labels(root))
            described = set(collector.items)
            for image in root.iterfind("image"):
                _read_image(image, file, collector, described)
            for track in root.iterfind("track"):
                _read_track(track, file, collector)
    if any(item.boxes for item in collector.items.values()):
        collector.number_by_label_map()
        collector.found.box_ids = collector.found.box_ids or {name: n for n, name in enumerate(labels, 1)}
    return collector.contents(TITLE)


def _box_labels(root: Element) -> list[str]:
    """In the project's order. Tags, and the points of a skeleton, are listed as labels too."""
    labels = root.iterfind("meta/*/labels/label")
    own = (label for label in labels if label.findtext("type") != "tag" and not label.findtext("parent"))
    return [label.findtext("name") or "" for label in own]


def _read_image(image: Element, file: File, collector: Collector, described: set[File]) -> None:
    name, subset = image.attrib["name"], image.get("subset", "")
    if not (item := collector.item(f"{subset}/{name}" if subset else name, file)):
        return
    if subset not in ("", "default"):
        item.split = split_of_folder(subset) or as_split_name(subset)
    item.size = int(float(image.get("height", 0))), int(float(image.get("width", 0)))
    for shape in image:
        with collector.reading(file, item, f"a <{shape.tag}> of {name}"):
            if shape.tag == "tag":
                item.add_class(shape.attrib["label"])
                item.fields = (item.fields or {}) | _fields(shape)
            elif not (box := _object(shape, shape.get("label") or "object")):
                collector.pass_over(file, f"the <{shape.tag}> shapes")
            elif item.file in described:
                collector.leave_out(item, box, file)
            else:
                item.add_box(box)


def _read_track(track: Element, file: File, collector: Collector) -> None:
    for shape in (shape for shape in track if shape.get("outside") != "1" and "frame" in shape.attrib):
        item: AnnotatedImage | None = collector.item(f"frame_{int(shape.attrib['frame']):06}", file)
        with collector.reading(file, item, f"a <{shape.tag}> of track {track.get('id')}"):
            if not (box := _object(shape, track.get("label") or "object")):
                collector.pass_over(file, f"the <{shape.tag}> shapes")
            elif item:
                box.fields["track_id"] = parsed(track.get("id", "0"))
                item.add_box(box)


def _object(shape: Element, name: str) -> Box | None:
    """None for a line, loose points or a cuboid."""

    def number(key: str) -> float:
        return float(shape.attrib[key].replace(",", "."))

    degrees = number("rotation") if "rotation" in shape.attrib else 0
    match shape.tag:
        case "box":
            box = turned((number("ytl"), number("xtl"), number("ybr"), number("xbr")), degrees, name)
        case "polygon":
            box = outlined([_points(shape)], name)
        case "ellipse":
            box = ellipse((number("cy"), number("cx")), (number("ry"), number("rx")), degrees, name)
        case "mask":
            top, left, height, width = (int(number(key)) for key in ("top", "left", "height", "width"))
            read_mask = partial(_read_runs, shape.attrib["rle"], top, left, (height, width))
            box = Box((top, left, top + height, left + width), name, read_mask=read_mask)
        case "skeleton":
            box = _skeleton(shape, name)
        case _:
            return None
    box.fields = _fields(shape)
    return box


def _points(shape: Element) -> Array:
    return from_xy([pair.split(",") for pair in shape.attrib["points"].strip("; ").split(";")])


def _skeleton(shape: Element, name: str) -> Box:
    """Its box is the bounds of the points that are in the picture."""
    points = [
        (*_points(point)[0], 0 if point.get("outside") == "1" else 1 if point.get("occluded") == "1" else 2)
        for point in shape.iterfind("points")
    ]
    seen = [point[:2] for point in points if point[2]] or [point[:2] for point in points]
    return Box(bounds_of(np.array(seen)), name, points=points)  # type: ignore[arg-type]


def _fields(shape: Element) -> Fields:
    flags = {key: parsed(shape.attrib[key]) for key in _FLAGS if key in shape.attrib}
    return flags | {found.attrib["name"]: parsed(found.text or "") for found in shape.iterfind("attribute")}


def _read_runs(runs: str, top: int, left: int, own_size: Size, size: Size) -> MaskDrawer:
    """The runs cover the mask's box alone, row by row."""
    if min(top, left, *own_size) < 0 or top + own_size[0] > size[0] or left + own_size[1] > size[1]:
        raise RecordError("the box of a mask reaches beyond the image.", "bad_annotation")
    counts = checked_runs(runs.split(","), own_size)  # type: ignore[arg-type]
    margins = (top, size[0] - top - own_size[0]), (left, size[1] - left - own_size[1])
    return lambda: np.pad(fill_runs(counts, own_size), margins)
