"""Hugging Face's image folders: a metadata.jsonl with one line for each picture."""

import json
import posixpath
from collections.abc import Iterator
from typing import Any

from augment.formats.contents import Contents
from augment.formats.documents import parse_json
from augment.formats.folders.classes import label_by_folder
from augment.formats.image_files.annotated_image import AnnotatedImage, Box
from augment.formats.image_files.collector import Collector
from augment.formats.image_files.masks.names import suggests_mask
from augment.formats.image_files.shapes import from_xy, outlined
from augment.storage.files import File
from augment.storage.listing import Listing
from augment.storage.source import Source

TITLE = "Hugging Face image folders"
PRIORITY = 44
Row = dict[str, Any]
_PICTURE_KEYS = ("file_name", "image_file_name")
_LABEL_KEYS = ("label", "labels", "class", "category", "categories", "category_id", "tags")
_BOX_KEYS = ("bbox", "bboxes", "boxes")


def read(listing: Listing, source: Source) -> Contents | None:
    if not (files := [file for file in listing.ending(".jsonl") if file.path.name.lower() == "metadata.jsonl"]):
        return None
    collector = Collector(listing, source)
    for file in files:
        collector.use(file)
        if not file.size:
            collector.report(file, None, "it is empty (0 bytes). Fetch it again, or remove it.")
        with collector.reading(file):
            for line, text in enumerate(file.text().split("\n"), 1):
                try:
                    if text.strip():
                        _read_row(parse_json(text, file), file, line, collector)
                except json.JSONDecodeError as error:
                    collector.report(file, line, f"{error.msg}. Each line must be one JSON object.")
    items, found = collector.items.values(), collector.found
    # Beside class folders, the file may hold only captions.
    if not any(item.class_name or item.targets or item.boxes for item in items) and label_by_folder(collector):
        return collector.contents("class folders")
    found.class_ids = _own_numbers({name for item in items for name in (item.class_name, *(item.targets or ()))}, 0)
    found.box_ids = _own_numbers({box.name for item in items for box in item.boxes or []}, 1)
    return collector.contents("Hugging Face image folder", unnamed_too=False)


def _own_numbers(names: set[str | None], first: int) -> dict[str, int]:
    """Classes that are given as numbers keep them, counted from `first` or higher."""
    given = [name for name in names if name is not None]
    if not all(name.isascii() and name.isdecimal() and len(name) < 7 and name == str(int(name)) for name in given):
        return {}
    shift = max(0, first - min(map(int, given), default=first))
    return {name: int(name) + shift for name in sorted(given, key=int)}


def _read_row(row: Row, file: File, line: int, collector: Collector) -> None:
    item = None
    with collector.reading(file, what=f"line {line}"):
        named = [key for key in row if key == "file_name" or key.endswith("_file_name")]
        picture = next((key for key in (*_PICTURE_KEYS, *named) if key in row), "file_name")
        item = collector.item(posixpath.join(file.folder, row[picture]), file, line)
    if not item:
        return
    if item.fields is not None:
        collector.report(file, line, f"{item.file.name} is listed again, and this line is left out.", "repeated_id")
        return
    with collector.reading(file, item, f"line {line}"):
        maps = [key for key in named if key != picture and suggests_mask(key)][:1]
        for key in maps:
            item.mask = collector.further_image(posixpath.join(file.folder, row[key]), file, line, item)
        label = next((key for key in _LABEL_KEYS if row.get(key) is not None), None)
        _read_label(row.get(label or ""), item)
        item.fields = collector.other_fields(row, (picture, *maps, label or "", "objects"), file, "a line")
        if row.get("objects") is not None:
            item.boxes = [_box(entry, file, collector) for entry in _objects(row["objects"])]


def _read_label(label: object, item: AnnotatedImage) -> None:
    if isinstance(label, list):
        item.targets = dict.fromkeys(map(str, label), 1)
    elif isinstance(label, float) and not label.is_integer():
        item.targets = {"label": label}
    elif label is not None and label != -1:  # That marks the pictures of a test split.
        item.class_name = str(int(label) if isinstance(label, int | float) else label)


def _objects(objects: Any) -> Iterator[Row]:
    """From a list of objects, or from one list for each of their keys."""
    if isinstance(objects, list):
        return iter(objects)
    return (dict(zip(objects, values, strict=True)) for values in zip(*objects.values(), strict=True))


def _box(entry: Row, file: File, collector: Collector) -> Box:
    key = next((key for key in _BOX_KEYS if key in entry), "bbox")
    label = next((key for key in _LABEL_KEYS if key in entry), "")
    x, y, width, height = map(float, entry[key])
    box = Box((y, x, y + height, x + width), str(entry.get(label, "object")))
    outline = entry.get("segmentation")
    if is_outline := bool(outline and isinstance(outline, list) and isinstance(outline[0], list)):
        box.polygons = outlined(list(map(from_xy, entry["segmentation"])), box.name).polygons
    box.fields = collector.other_fields(entry, (key, label, "id", "segmentation" * is_outline), file, "an object")
    if "iscrowd" in box.fields:
        box.fields["is_crowd"] = box.fields.pop("iscrowd")
    return box
