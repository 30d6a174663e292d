"""COCO JSON: boxes, polygons, run-length masks and keypoints."""

import gc
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from msgspec import Raw

from augment.core.arrays import Array
from augment.core.errors import AugscopeError
from augment.core.wording import some
from augment.formats.coco.columns import Columns, Id
from augment.formats.coco.document import Document, parse_document
from augment.formats.coco.header import ORIGIN_KEYS, category_name, header_of
from augment.formats.coco.objects import OF_AN_OBJECT, box_of, left_and_right
from augment.formats.contents import Contents
from augment.formats.documents import MALFORMED, why_malformed
from augment.formats.image_files.annotated_image import AnnotatedImage, Box
from augment.formats.image_files.batches import batch_of
from augment.formats.image_files.collector import Collector
from augment.formats.image_record import IMAGE_ID
from augment.storage.files import File
from augment.storage.listing import Listing
from augment.storage.source import Source

TITLE = "COCO"
PRIORITY = 10
Entry = dict[str, Any]
Items = dict[str, AnnotatedImage | None]
"""By image id. None for a picture that was not found."""
_OF_THE_FILE = ("images", "annotations", "categories", "info", "licenses", "license", "type")
_OF_AN_IMAGE = ("id", "file_name", "height", "width", *ORIGIN_KEYS)
_NO_PICTURE, _TO_BE_TOLD = -1, -2
"""In place of an owner: its picture's absence has been told, or the annotation may need a finding of its own."""
_WHOLE_NUMBER = re.compile(r"0|[1-9]\d{0,17}")


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Reading makes millions of objects and no cycles, and the garbage collector would search them again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_without_collecting()
def read(listing: Listing, source: Source) -> Contents | None:
    files = listing.ending(".json")
    # A COCO download describes the same objects in several files.
    files = [file for file in files if file.path.name.lower().startswith("instances")] or files
    broken: dict[File, str] = {}
    documents = [(file, document) for file in files if (document := _parse(file, broken, listing))]
    if broken and not documents and not listing.images:
        file, reason = next(iter(broken.items()))
        raise AugscopeError(f"{file.shown}, {reason}")
    if not documents and not broken:
        return None
    collector, ids, origins = Collector(listing, source), dict[str, int](), dict[str, Entry]()
    for file, reason in broken.items():
        collector.report(file, None, reason)
    pairs: set[tuple[tuple[int, int], ...]] = set()
    # The first to describe an image keeps it, and a file of captions has no boxes to give.
    documents.sort(key=lambda found: "categories" not in found[1].entries or "caption" in found[0].name)
    for file, document in documents:
        collector.use(file)
        with collector.reading(file, what="its list of images or categories"):
            _read_document(document, file, collector, ids, origins)
            named = filter(None, (category.get("keypoints") for category in document.entries.get("categories") or []))
            pairs.update(map(left_and_right, named))
        document.forget_annotations()
    has_named_points = bool(pairs)
    collector.found.flip_pairs = pairs.pop() if len(pairs) == 1 else ()
    has_licences = any(origin.get("license") for origin in origins.values())
    own = {"keypoints' names and skeletons": has_named_points, "pictures' licences": has_licences}
    collector.found.only_in_header = tuple(what for what, is_there in own.items() if is_there)
    shift = _number_classes(ids, collector)
    collector.found.header = header_of([document.entries for _, document in documents], origins, ids, shift)
    return collector.contents(TITLE, unnamed_too=not documents)


def _parse(file: File, broken: dict[File, str], listing: Listing) -> Document | None:
    """Whatever stops another JSON file from being read is told where unused files are."""
    try:
        return parse_document(file)
    except json.JSONDecodeError as error:
        broken[file] = why_malformed(file, error)
        return None
    except AugscopeError:
        if listing.files == [file] or file.path.name.lower().startswith("instances"):
            raise
        return None


def _key(value: Any) -> str:
    """7, 7.0 and "7" are one id."""
    return str(value).strip().removesuffix(".0")


def _category_names(document: Document) -> dict[str, str]:
    """Classes are told apart by name, so two that share one get their ids added, unless only one is used."""
    names = {_key(category["id"]): category_name(category) for category in document.entries.get("categories") or []}
    used = {_key(found.get("category_id")) for _, found in _annotations(document) if isinstance(found, dict)}
    used.update(map(_key, set[Id]().union(*(columns.category_ids for columns in document.columns))))
    uses = Counter(names[key] for key in used & names.keys())
    return {
        key: f"{name} ({key})" if uses[name] > 1 else name
        for key, name in names.items()
        if key in used or not uses[name]
    }


def _annotations(document: Document) -> Iterator[tuple[int, Any]]:
    """Those that are not in columns, with their places. A panoptic annotation holds all the objects of its image."""
    for number, annotation in enumerate(document.entries.get("annotations") or []):
        if type(annotation) is Raw:
            continue
        if isinstance(annotation, dict) and "segments_info" in annotation:
            shared = {"image_id": annotation.get("image_id"), "id": None}
            yield from ((number, segment | shared) for segment in annotation["segments_info"])
        else:
            yield number, annotation


def _read_document(
    document: Document, file: File, collector: Collector, ids: dict[str, int], origins: dict[str, Entry]
) -> None:
    names, described = _category_names(document), set(collector.items)
    ids.update({name: int(key) for key, name in names.items() if re.fullmatch(r"-?\d{1,15}", key)})
    items = _read_images(document.entries, file, collector, described, origins)
    _report_repeats(document, file, collector)
    for key in (key for key, found in document.entries.items() if key not in _OF_THE_FILE and found):
        collector.pass_over(file, f'"{key}"')
    numbers = {id(item): number for number, item in enumerate(collector.items.values())}
    # A picture that an earlier file has described gets no objects from this one.
    owners = {key: numbers[id(item)] for key, item in items.items() if item and numbers[id(item)] >= len(described)}
    categories = _read_columns(document, items, owners, names, collector)
    categories |= _read_one_by_one(document, items, owners, names, file, collector)
    for category in sorted(categories - names.keys()) if names else ():
        collector.report(file, None, f"its annotations use category {category}, which it does not list.", "label_map")


def _read_images(
    entries: Entry, file: File, collector: Collector, described: set[File], origins: dict[str, Entry]
) -> Items:
    items: Items = {}
    for image in entries["images"]:
        item = collector.item(str(image.get("file_name") or image["coco_url"]), file)
        if (earlier := items.get(key := _key(image["id"]))) and item and earlier is not item:
            earlier.lost_annotations = item.lost_annotations = f"{file.name}: its image id {key} is given twice."
        items[key] = item
        if item and item.file not in described:
            item.size = int(float(image.get("height") or 0)), int(float(image.get("width") or 0))
            item.fields = collector.other_fields(image, _OF_AN_IMAGE, file, "an image")
            item.fields[IMAGE_ID] = int(key) if _WHOLE_NUMBER.fullmatch(key) else key
            item.boxes = []
            origins[item.file.readable_name] = {name: image[name] for name in ORIGIN_KEYS if name in image}
    return items


def _read_columns(
    document: Document, items: Items, owners: dict[str, int], names: dict[str, str], collector: Collector
) -> set[str]:
    """Gives the ids of the categories that they use."""
    categories = set[str]()
    for columns, own in _owned_columns(document, items, owners):
        codes = {category: code for code, category in enumerate(set(columns.category_ids))}
        keys, classes = list(map(_key, codes)), np.fromiter(map(codes.get, columns.category_ids), np.int64)
        categories.update(keys)
        batch = columns.batch._replace(owners=own, names=[names.get(key, key) for key in keys], classes=classes)
        collector.found.batches.append(batch)
    return categories


def _owned_columns(document: Document, items: Items, owners: dict[str, int]) -> Iterator[tuple[Columns, Array]]:
    """With the owner of each annotation. Those that have none are taken out."""
    known = {key: _NO_PICTURE for key, item in items.items() if not item} | owners
    owner_of = cache(lambda image_id: known.get(_key(image_id), _TO_BE_TOLD))

    def owners_of(columns: Columns) -> Array:
        return np.fromiter(map(owner_of, columns.image_ids), np.int64)

    for columns in document.columns:
        own, places = owners_of(columns), columns.batch.places
        if (own >= 0).all():
            yield columns, own
        else:
            document.parse(places[own == _TO_BE_TOLD])
            yield from ((rest, owners_of(rest)) for rest in document.columns_at(places[own >= 0]))


def _read_one_by_one(
    document: Document, items: Items, owners: dict[str, int], names: dict[str, str], file: File, collector: Collector
) -> set[str]:
    """Those that are not in columns. It gives the ids of their categories too."""
    categories, boxes, own, places = set[str](), list[Box](), list[int](), list[int]()
    for number, annotation in _annotations(document):
        item = None
        try:
            if not (item := items[image_id := _key(annotation["image_id"])]):
                continue
            if "category_id" in annotation:
                categories.add(_key(annotation["category_id"]))
            box = _read_annotation(annotation, names, item, file, collector)
        except MALFORMED:
            reason = f"annotation {number} lacks a known image_id, a category_id or a bbox of four numbers."
            collector.report(file, None, reason, of=item)
            continue
        if box and image_id in owners:
            boxes.append(box)
            own.append(owners[image_id])
            places.append(number)
        elif box:  # As in a trainval file beside the train file.
            collector.leave_out(item, box, file)
    collector.found.batches.append(batch_of(boxes, own, places))
    return categories


def _read_annotation(
    annotation: Entry, names: dict[str, str], item: AnnotatedImage, file: File, collector: Collector
) -> Box | None:
    has_shape = "bbox" in annotation or annotation.get("segmentation")
    if not has_shape and "caption" in annotation:
        collector.pass_over(file, "the captions")
        return None
    name = names.get(category := _key(annotation["category_id"]), category)
    if not has_shape:
        item.add_class(name)
        return None
    attributes = annotation.get("attributes")
    entry = {**annotation, "attributes": None, **attributes} if isinstance(attributes, dict) else annotation
    return box_of(annotation, name, collector.other_fields(entry, OF_AN_OBJECT, file, "an annotation"))


def _report_repeats(document: Document, file: File, collector: Collector) -> None:
    """They come from joining files. Which image or category an annotation then means cannot be told."""
    images = [image for image in document.entries["images"] if isinstance(image, dict)]
    listed = (found for found in document.entries.get("categories") or [] if found["id"] is not None)
    # A mere repeat of a category leaves no doubt.
    categories = {(_key(found["id"]), category_name(found)): found["id"] for found in listed}
    for values, what, kind in (
        ([image.get("id") for image in images], "image id", "bad_annotation"),
        (list(categories.values()), "category id", "bad_annotation"),
        ([image.get("file_name") for image in images], "image file", "repeated_id"),
        (_annotation_ids(document), "annotation id", "repeated_id"),
    ):
        if repeats := _repeats(values):
            more = f", and so for {len(repeats) - 1:,} more" if len(repeats) > 1 else ""
            reason = f"the {what} {repeats[0]} is given more than once{more}. If files were joined, renumber them."
            collector.report(file, None, reason, kind)


def _annotation_ids(document: Document) -> list[Any]:
    """In the order of the file."""
    others = [(number, found.get("id")) for number, found in _annotations(document) if isinstance(found, dict)]
    ids = [found for _, found in others]
    for columns in document.columns:
        ids += columns.ids
    places = np.concatenate([[number for number, _ in others], *(columns.batch.places for columns in document.columns)])
    return list(map(ids.__getitem__, places.argsort(kind="stable").tolist()))


def _repeats(values: list[Any]) -> list[str]:
    if set(map(type, values)) == {int} and len(set(values)) == len(values):  # Spelling out a million ids is slow.
        return []
    return [key for key, count in Counter(_key(value) for value in values if value is not None).items() if count > 1]


def _number_classes(ids: dict[str, int], collector: Collector) -> int | None:
    """Gives what is added to the id of each category of boxes, or None if those ids are not used."""
    items, found = collector.items.values(), collector.found
    used = {name for batch in found.batches for name in batch.names}
    is_unique = len(set(ids.values())) == len(ids)
    if not used and any(item.class_name is not None for item in items):  # Its categories are those of whole pictures.
        for item in items:
            item.boxes = None
        found.class_ids = ids if is_unique and all(0 <= number < 1e6 for number in ids.values()) else {}
    elif not is_unique:
        found.reasons.append("The files give one id to different classes, so the classes are numbered by name.")
    else:
        shift = max(0, 1 - min((ids[name] for name in used if name in ids), default=1))
        found.box_ids = {name: number + shift for name, number in ids.items() if number + shift > 0}
        found.reasons += [f"Box classes count from 1, so {shift} is added to each category's id."] * bool(shift)
        found.shifts_box_ids = bool(shift)
        if unused := [name for name in ids if name not in found.box_ids]:
            found.only_in_header += (f"unused categories with an id under 1 ({some(unused, 6)})",)
        return shift
    return None
