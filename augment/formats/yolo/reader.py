"""YOLO: one text file for each image, with a class number and fractions on each line."""

import re
from typing import Any, ClassVar

import numpy as np
import yaml

from augment.core import limits
from augment.core.bounded_yaml import BoundedLoader
from augment.core.errors import AugscopeError
from augment.formats.annotated_image import Box
from augment.formats.contents import Contents
from augment.formats.delimited import is_number
from augment.formats.image_finder import ImageFinder
from augment.formats.label_maps import name_list
from augment.storage.files import File
from augment.storage.listing import Listing
from augment.storage.source import Source

TITLE = "YOLO"
PRIORITY = 30
_NAME_LIST = re.compile(r"classes\.txt|labels\.txt|.*\.names|.*\.labels", re.IGNORECASE)
_NOT_LABELS = re.compile(r"(readme|licen[cs]e|notes?|train|val|valid|test|requirements)(\..*)?\.txt", re.IGNORECASE)
_SETTINGS = {"names", "kpt_shape"}
_NO_ROW = 'a row is a class number, then x, y, width and height, or a polygon. Poses need "kpt_shape" in data.yaml.'


def read(listing: Listing, source: Source) -> Contents | None:
    alone = not listing.whole_folder and len(listing.files) == 1
    asked = listing.files if alone and _yaml_settings(listing.files[0]).keys() & _SETTINGS else []
    listing = listing.around() if asked else listing
    stems = {image.path.stem for image in listing.images}
    files = [
        file
        for file in listing.ending(".txt")
        if file.path.stem in stems or not any(other.fullmatch(file.path.name) for other in (_NAME_LIST, _NOT_LABELS))
    ]
    filled = (rows for file in files if file.size < 1 << 22 and (rows := _rows(file)))
    first_few = [rows for rows, _ in zip(filled, range(10), strict=False)]
    if not any(_is_label(cells) for rows in first_few for _, cells in rows[:5]):
        return None
    finder = ImageFinder(listing, source)
    finder.item(files[0].path.stem, files[0], report=False)  # For a lone file, this finds the dataset's folder.
    settings = _find_settings(finder, asked)
    names, points = _class_names(finder, settings.get("names")), _pose_shape(settings.get("kpt_shape"))
    for file in files:
        item = finder.item(file.path.stem, file, report=False)
        rows = _rows(file)
        if item is None and any(_is_label(cells) for _, cells in rows[:5]):
            finder.item(file.path.stem, file)
        if item is not None:
            finder.side_files.append(file)
            item.fractions, item.boxes = True, []
            for line, cells in rows:
                try:
                    item.boxes.append(_box(cells, names, points))
                except (ValueError, OverflowError):
                    finder.report(file, line, _NO_ROW)
    _assign_splits(finder, settings)
    used = {box.name for item in finder.items.values() for box in item.boxes or []} - set(names.values())
    for name in sorted(used) if names else []:
        finder.report(finder.side_files[0], None, f"the labels use class {name}, which has no name here.", "label_map")
    return finder.contents("YOLO", {name: int(name) + 1 for name in used} | {name: n + 1 for n, name in names.items()})


def _rows(file: File) -> list[tuple[int, list[str]]]:
    rows = []
    for number, line in enumerate(file.text().split("\n"), 1):
        text = line.partition("#")[0].strip()
        cells = re.split(r",?[\s;]+", text.rstrip(";"))
        cells = [cell.replace(",", ".") for cell in cells] if len(cells) > 1 else text.split(",")
        if any(cells):
            rows.append((number, [cell for cell in cells if cell]))
    return rows


def _is_label(cells: list[str]) -> bool:
    return len(cells) >= 5 and all(map(is_number, cells)) and bool(re.fullmatch(r"\d+(\.0*)?", cells[0]))


def _box(cells: list[str], names: dict[int, str], points: tuple[int, int] | None) -> Box:
    number, *values = map(float, cells)
    if not number.is_integer() or not 0 <= number < 1e9:
        raise ValueError
    name = names.get(int(number), str(int(number)))
    posed = points is not None and len(values) == 4 + points[0] * points[1]
    if len(values) >= 6 and len(values) % 2 == 0 and not posed:
        if max(values) >= 2:  # No fraction, but a pose's visibility or a tracker's id.
            raise ValueError
        xs, ys = values[::2], values[1::2]
        return Box((min(ys), min(xs), max(ys), max(xs)), name, polygons=[np.array([ys, xs], np.float32).T.copy()])
    x, y, width, height = values[:4] if posed or len(values) == 5 else values  # A fifth is a confidence.
    box = Box((y - height / 2, x - width / 2, y + height / 2, x + width / 2), name)
    if points and posed:
        for at in range(4, len(values), points[1]):
            x, y, *seen = values[at : at + points[1]]
            box.points.append((y, x, seen[0] if seen else 2 * (min(x, y) >= 0)))
    return box


class _TextLoader(BoundedLoader):
    """Leaves every value as text, since a class may be called "no" or "007"."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]


def _yaml_settings(file: File) -> dict[str, Any]:
    if file.suffix not in (".yaml", ".yml") or file.size > limits.CONFIG_BYTES.value:
        return {}
    try:
        settings = _TextLoader(file.text(), file.shown).get_single_data()
    except (yaml.YAMLError, AugscopeError):
        return {}
    return {str(key).lower(): value for key, value in settings.items()} if isinstance(settings, dict) else {}


def _find_settings(finder: ImageFinder, asked: list[File]) -> dict[str, Any]:
    """From the YAML file that was opened, or else the likeliest one."""
    files = finder.listing.ending(".yaml", ".yml")
    for file in [*asked, *sorted(files, key=lambda file: not file.path.name.startswith("data"))]:
        settings = _yaml_settings(file)
        if settings.keys() & _SETTINGS:
            finder.side_files.append(file)
            return settings
        if not settings and "names" in file.text():
            finder.report(file, None, "this YAML cannot be read, so classes have numbers and no names.")
    return {}


def _class_names(finder: ImageFinder, names: object) -> dict[int, str]:
    if isinstance(names, list | dict):
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        return {int(n): name for n, name in pairs if re.fullmatch(r"\d{1,9}", str(n)) and isinstance(name, str)}
    for file in finder.listing.files:
        if _NAME_LIST.fullmatch(file.path.name):
            finder.side_files.append(file)
            return dict(enumerate(name_list(file.text())))
    return {}


def _pose_shape(shape: object) -> tuple[int, int] | None:
    """The number of keypoints, and of values for each."""
    match = re.fullmatch(r"(\d{1,6}) ([23])", " ".join(map(str, shape))) if isinstance(shape, list) else None
    return (int(match[1]), int(match[2])) if match else None


def _assign_splits(finder: ImageFinder, settings: dict[str, Any]) -> None:
    """A split may be given as a text file with the path of an image on each line."""
    for split in ("train", "val", "test"):
        given = settings.get(split)
        names = {
            str(path).replace("\\", "/").rpartition("/")[2] for path in (given if isinstance(given, list) else [given])
        }
        for file in finder.listing.ending(".txt"):
            if file.name.rpartition("/")[2] in names:
                finder.assign_split(split, file, name_list(file.text()))
