"""COCO JSON: boxes, polygons, run-length masks and keypoints."""

import json
import re
from collections import Counter
from functools import partial
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from augment.core.arrays import Array, Size
from augment.core.errors import AugscopeError, RecordError
from augment.formats.annotated_image import AnnotatedImage, Box
from augment.formats.contents import Contents
from augment.formats.image_finder import ImageFinder
from augment.storage.files import File
from augment.storage.listing import Listing
from augment.storage.source import Source

TITLE = "COCO"
PRIORITY = 10
_MALFORMED = (KeyError, TypeError, ValueError, IndexError, AttributeError, OverflowError)


def read(listing: Listing, source: Source) -> Contents | None:
    files = listing.ending(".json")
    # A COCO download describes the same objects in several files.
    files = [file for file in files if file.path.name.lower().startswith("instances")] or files
    broken: list[tuple[File, json.JSONDecodeError]] = []
    documents = [(file, document) for file in files if (document := _parse(file, broken))]
    if broken and not documents and not listing.images:
        raise AugscopeError(
            f"{broken[0][0].shown}, line {broken[0][1].lineno}: {broken[0][1].msg}. Mend the JSON there."
        )
    if not documents and not broken:
        return None
    finder, ids = ImageFinder(listing, source), dict[str, int]()
    for file, error in broken:
        finder.report(file, error.lineno, f"{error.msg}. Mend the JSON there.")
    # The first to describe an image keeps it, and a file of captions has no boxes to give.
    for file, document in sorted(
        documents, key=lambda found: "categories" not in found[1] or "caption" in found[0].name
    ):
        finder.side_files.append(file)
        try:
            _read_document(document, file, finder, ids)
        except _MALFORMED as error:
            finder.report(file, None, f"its images or categories are not laid out as COCO's ({error!r}).")
    used = {box.name for item in finder.items.values() for box in item.boxes or []}
    shift = max(0, 1 - min((ids[name] for name in used if name in ids), default=1))
    ids = {name: number + shift for name, number in ids.items() if number + shift > 0}
    return finder.contents("COCO", ids if len(set(ids.values())) == len(ids) else None, unnamed_too=not documents)


def _parse(file: File, broken: list[tuple[File, json.JSONDecodeError]]) -> dict[str, Any] | None:
    text = file.text()
    if not re.search(r'"images"\s*:\s*\[', text):
        return None
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        broken.append((file, error))
        return None
    except (RecursionError, ValueError):
        return None
    is_coco = isinstance(document, dict) and "images" in document and {"annotations", "categories"} & document.keys()
    return document if is_coco else None


def _key(value: Any) -> str:
    """7, 7.0 and "7" are one id."""
    return str(value).strip().removesuffix(".0")


def _category_names(document: dict[str, Any]) -> dict[str, str]:
    """Classes are told apart by name, so two that share one get their ids added, unless only one is used."""
    names = {_key(category["id"]): str(category["name"]) for category in document.get("categories") or []}
    used = {_key(found.get("category_id")) for found in document.get("annotations") or [] if isinstance(found, dict)}
    uses = Counter(names[key] for key in used & names.keys())
    return {
        key: f"{name} ({key})" if uses[name] > 1 else name
        for key, name in names.items()
        if key in used or not uses[name]
    }


def _read_document(document: dict[str, Any], file: File, finder: ImageFinder, ids: dict[str, int]) -> None:
    names = _category_names(document)
    ids.update({name: int(key) for key, name in names.items() if re.fullmatch(r"-?\d{1,15}", key)})
    items: dict[str, AnnotatedImage | None] = {}
    described = set(finder.items)
    for image in document["images"]:
        item = items[_key(image["id"])] = finder.item(str(image.get("file_name") or image["coco_url"]), file)
        if item and item.file not in described:
            item.size = int(float(image.get("height") or 0)), int(float(image.get("width") or 0))
    for number, annotation in enumerate(document.get("annotations") or []):
        try:
            is_object = "bbox" in annotation or "caption" not in annotation
            if is_object and (item := items[_key(annotation["image_id"])]) and item.boxes is not None:
                if item.file in described:  # As by a trainval file beside the train file.
                    finder.leave_out(item, _box(annotation, names), file)
                else:
                    item.boxes.append(_box(annotation, names))
        except _MALFORMED:
            finder.report(
                file,
                None,
                f"annotation {number} lacks a known image_id, a category_id or a bbox of four numbers.",
            )


def _box(annotation: dict[str, Any], names: dict[str, str]) -> Box:
    shape = annotation.get("segmentation")
    if shape and isinstance(shape, list):
        shape = [
            np.array(points, np.float32).reshape(-1, 2) for points in (shape if isinstance(shape[0], list) else [shape])
        ]
    if annotation.get("bbox") or not isinstance(shape, list):
        x, y, width, height = map(float, annotation["bbox"])
    else:
        (x, y), (width, height) = np.concatenate(shape).min(axis=0), np.ptp(np.concatenate(shape), axis=0)
    category, points = (
        _key(annotation["category_id"]),
        np.array(annotation.get("keypoints") or [], float).reshape(-1, 3),
    )
    return Box(
        (y, x, y + height, x + width),
        names.get(category, category),
        {"is_crowd": int(bool(int(annotation.get("iscrowd") or 0)))},
        [points[:, ::-1] for points in shape if len(points) > 2] if isinstance(shape, list) else (),
        partial(fill_polygons if isinstance(shape, list) else _fill_runs, shape) if shape else None,
        [(y, x, seen) for x, y, seen in points.tolist()],
    )


def fill_polygons(polygons: Any, size: Size) -> Array:
    canvas = Image.new("L", size[::-1])
    for points in polygons:
        if len(points) > 2:
            # COCO measures from a pixel's corner; Pillow fills whole pixels, those on the outline too.
            middle = points.mean(axis=0)
            inset = np.clip(np.nan_to_num(points + 0.49 * np.sign(middle - points)), -1e5, 1e5)
            ImageDraw.Draw(canvas).polygon(np.floor(inset).ravel().tolist(), fill=1)
    return np.asarray(canvas)


def _fill_runs(runs: Any, size: Size) -> Array:
    try:
        counts = _unpack_runs(runs["counts"]) if isinstance(runs["counts"], str) else list(map(int, runs["counts"]))
        if sum(counts) != size[0] * size[1] or min(counts) < 0:
            raise ValueError
        return np.repeat(np.arange(len(counts), dtype=np.uint32) % 2, counts).astype(np.uint8).reshape(size[::-1]).T
    except _MALFORMED:
        raise RecordError("the runs of a mask do not add up to the image's size.", "bad_annotation") from None


def _unpack_runs(text: str) -> list[int]:
    """Five bits a character, low first, with a sixth for "more". From the fourth on, runs are differences."""
    counts: list[int] = []
    value = shift = 0
    for character in text:
        bits = ord(character) - 48
        value, shift = value | (bits & 31) << shift, shift + 5
        if shift > 64:
            raise ValueError
        if not bits & 32:
            value -= 1 << shift if bits & 16 else 0
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return counts
