"""COCO JSON: boxes, polygons, run-length masks and keypoints."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from augment.core.errors import AugscopeError
from augment.formats.coco.header import ORIGIN_KEYS, header_of
from augment.formats.coco.objects import box_of, left_and_right
from augment.formats.contents import Contents
from augment.formats.documents import MALFORMED, parse_json, why_malformed
from augment.formats.image_files.annotated_image import AnnotatedImage
from augment.formats.image_files.collector import Collector
from augment.formats.image_record import IMAGE_ID
from augment.storage.files import File
from augment.storage.listing import Listing
from augment.storage.source import Source

TITLE = "COCO"
PRIORITY = 10
Document = dict[str, Any]
_OF_THE_FILE = ("images", "annotations", "categories", "info", "licenses", "license", "type")
_OF_AN_IMAGE = ("id", "file_name", "height", "width", *ORIGIN_KEYS)
_OF_AN_OBJECT = ("id", "image_id", "category_id", "bbox", "segmentation", "iscrowd", "keypoints", "num_keypoints")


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
    collector, ids, origins = Collector(listing, source), dict[str, int](), dict[str, Document]()
    for file, reason in broken.items():
        collector.report(file, None, reason)
    pairs: set[tuple[tuple[int, int], ...]] = set()
    # The first to describe an image keeps it, and a file of captions has no boxes to give.
    documents.sort(key=lambda found: "categories" not in found[1] or "caption" in found[0].name)
    for file, document in documents:
        collector.use(file)
        with collector.reading(file, what="its list of images or categories"):
            _read_document(document, file, collector, ids, origins)
            named = filter(None, (category.get("keypoints") for category in document.get("categories") or []))
            pairs.update(map(left_and_right, named))
    has_named_points = bool(pairs)
    collector.found.flip_pairs = pairs.pop() if len(pairs) == 1 else ()
    has_licences = any(origin.get("license") for origin in origins.values())
    own = {"keypoints' names and skeletons": has_named_points, "pictures' licences": has_licences}
    collector.found.only_in_header = tuple(what for what, is_there in own.items() if is_there)
    shift = _number_classes(ids, collector)
    collector.found.header = header_of([document for _, document in documents], origins, ids, shift)
    return collector.contents(TITLE, unnamed_too=not documents)


def _parse(file: File, broken: dict[File, str], listing: Listing) -> Document | None:
    """Whatever stops another JSON file from being read is told where unused files are."""
    try:
        text = file.text()
        document = parse_json(text, file) if re.search(r'"images"\s*:\s*\[', text) else None
    except json.JSONDecodeError as error:
        broken[file] = why_malformed(file, error)
        return None
    except AugscopeError:
        if listing.files == [file] or file.path.name.lower().startswith("instances"):
            raise
        return None
    is_coco = isinstance(document, dict) and "images" in document and {"annotations", "categories"} & document.keys()
    return document if is_coco else None


def _key(value: Any) -> str:
    """7, 7.0 and "7" are one id."""
    return str(value).strip().removesuffix(".0")


def _category_names(document: Document) -> dict[str, str]:
    """Classes are told apart by name, so two that share one get their ids added, unless only one is used."""
    names = {_key(category["id"]): str(category["name"]) for category in document.get("categories") or []}
    used = {_key(found.get("category_id")) for _, found in _annotations(document) if isinstance(found, dict)}
    uses = Counter(names[key] for key in used & names.keys())
    return {
        key: f"{name} ({key})" if uses[name] > 1 else name
        for key, name in names.items()
        if key in used or not uses[name]
    }


def _annotations(document: Document) -> Iterator[tuple[int, Any]]:
    """With their places in the list. A panoptic annotation holds all the objects of its image."""
    for number, annotation in enumerate(document.get("annotations") or []):
        if isinstance(annotation, dict) and "segments_info" in annotation:
            shared = {"image_id": annotation.get("image_id"), "id": None}
            yield from ((number, segment | shared) for segment in annotation["segments_info"])
        else:
            yield number, annotation


def _read_document(
    document: Document, file: File, collector: Collector, ids: dict[str, int], origins: dict[str, Document]
) -> None:
    names, described = _category_names(document), set(collector.items)
    ids.update({name: int(key) for key, name in names.items() if re.fullmatch(r"-?\d{1,15}", key)})
    items = _read_images(document, file, collector, described, origins)
    _report_repeats(document, file, collector)
    for key in (key for key in document if key not in _OF_THE_FILE and document[key]):
        collector.pass_over(file, f'"{key}"')
    nameless: set[str] = set()
    for number, annotation in _annotations(document):
        item = None
        try:
            if item := items[_key(annotation["image_id"])]:
                if "category_id" in annotation and (category := _key(annotation["category_id"])) not in names:
                    nameless.add(category)
                _read_annotation(annotation, names, item, file, collector, item.file in described)
        except MALFORMED:
            reason = f"annotation {number} lacks a known image_id, a category_id or a bbox of four numbers."
            collector.report(file, None, reason, of=item)
    for category in sorted(nameless) if names else ():
        collector.report(file, None, f"its annotations use category {category}, which it does not list.", "label_map")


def _read_images(
    document: Document, file: File, collector: Collector, described: set[File], origins: dict[str, Document]
) -> dict[str, AnnotatedImage | None]:
    items: dict[str, AnnotatedImage | None] = {}
    for image in document["images"]:
        item = collector.item(str(image.get("file_name") or image["coco_url"]), file)
        if (earlier := items.get(key := _key(image["id"]))) and item and earlier is not item:
            earlier.lost_annotations = item.lost_annotations = f"{file.name}: its image id {key} is given twice."
        items[key] = item
        if item and item.file not in described:
            item.size = int(float(image.get("height") or 0)), int(float(image.get("width") or 0))
            image_id = int(key) if re.fullmatch(r"0|[1-9]\d{0,17}", key) else key
            item.fields = collector.other_fields(image, _OF_AN_IMAGE, file, "an image") | {IMAGE_ID: image_id}
            item.boxes = []
            origins[item.file.readable_name] = {name: image[name] for name in ORIGIN_KEYS if name in image}
    return items


def _read_annotation(
    annotation: Document, names: dict[str, str], item: AnnotatedImage, file: File, collector: Collector, again: bool
) -> None:
    """`again` says that an earlier file has described the image, as a trainval file beside the train file does."""
    has_shape = "bbox" in annotation or annotation.get("segmentation")
    if not has_shape and "caption" in annotation:
        collector.pass_over(file, "the captions")
        return
    name = names.get(category := _key(annotation["category_id"]), category)
    if not has_shape:
        item.add_class(name)
        return
    attributes = annotation.get("attributes")
    entry = {**annotation, "attributes": None, **attributes} if isinstance(attributes, dict) else annotation
    box = box_of(annotation, name, collector.other_fields(entry, _OF_AN_OBJECT, file, "an annotation"))
    if again:
        collector.leave_out(item, box, file)
    else:
        item.add_box(box)


def _report_repeats(document: Document, file: File, collector: Collector) -> None:
    """They come from joining files. Which image or category an annotation then means cannot be told."""
    for entries, key, what, kind in (
        (document["images"], "id", "image id", "bad_annotation"),
        (document.get("categories") or [], "id", "category id", "bad_annotation"),
        (document["images"], "file_name", "image file", "repeated_id"),
        ([found for _, found in _annotations(document)], "id", "annotation id", "repeated_id"),
    ):
        keyed = [entry for entry in entries if isinstance(entry, dict) and entry.get(key) is not None]
        if what == "category id":  # A mere repeat leaves no doubt.
            keyed = list({(_key(entry[key]), str(entry["name"])): entry for entry in keyed}.values())
        if repeats := [value for value, count in Counter(_key(entry[key]) for entry in keyed).items() if count > 1]:
            more = f", and so for {len(repeats) - 1:,} more" if len(repeats) > 1 else ""
            reason = f"the {what} {repeats[0]} is given more than once{more}. If files were joined, renumber them."
            collector.report(file, None, reason, kind)


def _number_classes(ids: dict[str, int], collector: Collector) -> int | None:
    """Gives what is added to the id of each category of boxes, or None if those ids are not used."""
    items, found = collector.items.values(), collector.found
    used = {box.name for item in items for box in item.boxes or []}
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
        return shift
    return None
