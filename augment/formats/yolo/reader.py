"""YOLO: one text file for each image, with a class number and fractions on each line."""

import re
from functools import partial
from itertools import chain

import numpy as np

from augment.core.wording import counted, some
from augment.formats.contents import Contents
from augment.formats.delimited import is_number
from augment.formats.image_files.annotated_image import AnnotatedImage, Box
from augment.formats.image_files.collector import Collector
from augment.formats.image_files.label_files import (
    Cells,
    label_files,
    mostly_have_rows,
    read_rows,
)
from augment.formats.image_files.shapes import from_xy, outlined
from augment.formats.label_maps import Names
from augment.formats.split_names import kind_of_split
from augment.formats.yolo.settings import (
    Header,
    Settings,
    class_names,
    find_settings,
    flip_pairs,
    pose_shape,
    settings_in,
    told_apart,
)
from augment.formats.yolo.splits import declared_splits, undeclared_held_out
from augment.storage.listing import Listing
from augment.storage.source import Source

TITLE = "YOLO"
PRIORITY = 30
_NO_ROW = 'a row is a class number, then x, y, width and height, or a polygon. Poses need "kpt_shape" in data.yaml.'
_MOST_NAMED = 3
_SKEW = 0.02
"""How far apart, in sides of its bounds, the middles of a rectangle's diagonals may be after rounding."""


def read(listing: Listing, source: Source) -> Contents | None:
    asked = settings_in(listing.files[0]) if not listing.whole_folder and len(listing.files) == 1 else None
    listing = listing.around() if asked else listing
    if asked and not listing.images:  # It is often kept in a folder beside the data.
        listing = listing.around(1)
    if not mostly_have_rows(files := label_files(listing), _is_row):
        return None
    collector = Collector(listing, source)
    collector.matches(files[0].path.stem, files[0])  # For a lone file, this finds the dataset's folder.
    settings = find_settings(collector, asked)
    stated, shape = class_names(collector, settings), pose_shape(settings)
    names, collector.found.header = told_apart(stated), Header(stated, shape[1] if shape else 3)
    splits = declared_splits(collector, settings) if listing.whole_folder else {}
    if "train" in map(kind_of_split, splits):
        collector.keep_to([*chain(*splits.values()), *undeclared_held_out(collector, splits)])
    for split, pictures in splits.items():
        collector.assign_split(split, pictures)
    lists = set(collector.found.side_files)
    read_rows(
        [file for file in files if file not in lists], collector, _is_row, partial(_add_row, names, shape), _NO_ROW
    )
    boxes = [box for item in collector.items.values() for box in item.boxes or []]
    for box in boxes if _are_oriented(boxes, settings) else ():
        box.oriented = box.polygons[0]
    if settings.file and shape and (bare := sum(not box.points for box in boxes)):
        reason = f'it has a "kpt_shape", and {counted(bare, "row has", "rows have")} no keypoints. Trainers skip those.'
        collector.report(settings.file, None, reason, "bad_annotation", "note")
    collector.found.box_ids, collector.found.shifts_box_ids = _ids(boxes, names, collector), True
    collector.found.flip_pairs = flip_pairs(collector, settings)
    return collector.contents(TITLE)


def _is_row(cells: Cells) -> bool:
    if len(cells) < 5 or not all(map(is_number, cells)) or not re.fullmatch(r"\d+(\.0*)?", cells[0]):
        return False
    # A box in pixels is a YOLO row with a fault. Corners in pixels are DOTA's, in a row that has lost its class.
    return len(cells) <= 6 or all(re.match(r"-?0*1?(\.|e|$)|.*e-", cell) for cell in cells[1:5])


def _add_row(names: Names, points: tuple[int, int] | None, cells: Cells, item: AnnotatedImage) -> None:
    item.fractions = True
    item.add_box(_box(cells, names, points))


def _box(cells: Cells, names: Names, points: tuple[int, int] | None) -> Box:
    number, *values = map(float, cells)
    if not number.is_integer() or not 0 <= number < 1e9:
        raise ValueError
    name = names.get(int(number), f"class {number:.0f}" if f"{number:.0f}" in names.values() else f"{number:.0f}")
    posed = points is not None and len(values) == 4 + points[0] * points[1]
    if len(values) >= 6 and len(values) % 2 == 0 and not posed:
        if max(values) >= 2:  # No fraction, but a pose's visibility or a tracker's id.
            raise ValueError
        return outlined([from_xy(values)], name)
    x, y, width, height = values[:4] if posed or len(values) == 5 else values
    box = Box((y - height / 2, x - width / 2, y + height / 2, x + width / 2), name)
    if points and posed:
        for at in range(4, len(values), points[1]):
            x, y, *seen = values[at : at + points[1]]
            box.points.append((y, x, seen[0] if seen else 2 * (min(x, y) >= 0)))
    elif len(values) == 5:
        box.fields["confidence"] = values[4]
    return box


def _are_oriented(boxes: list[Box], settings: Settings) -> bool:
    """Four corners are written as any polygon is. They are boxes if all have four, and most are turned rectangles."""
    if not boxes or any(len(box.polygons) != 1 or len(box.polygons[0]) != 4 for box in boxes):
        return False
    hints = f"{settings.entries.get('task')} {settings.entries.get('path')} {settings.file and settings.file.name}"
    if re.search("obb|dota|segment", hints.lower()):
        return "segment" not in hints.lower()
    with np.errstate(all="ignore"):
        corners = np.array([box.polygons[0] for box in boxes])
        skews = np.abs(corners[:, 0] + corners[:, 2] - corners[:, 1] - corners[:, 3]) / 2 / np.ptp(corners, axis=1)
        is_turned = np.abs(corners[:, 0] - corners[:, 1]).min(axis=1) > 0
    return bool(is_turned.any() and np.mean(skews.max(axis=1) < _SKEW) >= 0.5)


def _ids(boxes: list[Box], names: Names, collector: Collector) -> dict[str, int]:
    """Box classes count from 1, as the Object Detection API needs."""
    nameless = {name: int(name.rpartition(" ")[2]) for name in {box.name for box in boxes} - set(names.values())}
    pictures: dict[str, list[str]] = {name: [] for name in nameless}
    for picture, item in collector.items.items() if names and nameless else ():
        for name in {box.name for box in item.boxes or []} & nameless.keys():
            pictures[name].append(picture.name)
    for name, number in sorted(nameless.items(), key=lambda pair: pair[1]) if names else []:
        reason = (
            f"class {number} has no name here, but is in the labels of {some(pictures[name], _MOST_NAMED)}. "
            "Add its name, or mend those labels."
        )
        collector.report(collector.found.side_files[0], None, reason, "label_map")
    return {name: number + 1 for name, number in [*nameless.items(), *((name, n) for n, name in names.items())]}
