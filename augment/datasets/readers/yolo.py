"""YOLO: one text file for each image, with a class number and fractions on each line."""

import re

import yaml

from augment.datasets.delimited import is_number
from augment.datasets.files import File
from augment.datasets.image_finder import ImageFinder
from augment.datasets.items import Box
from augment.datasets.label_maps import name_list
from augment.datasets.listing import Listing
from augment.datasets.parts import Contents

PRIORITY = 3
_NAME_LIST = re.compile(r"classes\.txt|labels\.txt|.*\.names|.*\.labels", re.IGNORECASE)
_NOT_LABELS = re.compile(r"(readme|licen[cs]e|notes?|train|val|valid|test|requirements)(\..*)?\.txt", re.IGNORECASE)


def read(listing: Listing) -> Contents | None:
    if not listing.whole_folder and len(listing.files) == 1 and _yaml_settings(listing.files[0]).get("names"):
        listing = listing.around()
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
    finder = ImageFinder(listing)
    finder.item(files[0].path.stem, files[0], report=False)  # For a lone file, this finds the dataset's folder.
    names, points = _class_names(finder)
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
                    finder.report(file, line, "a row is a class number, then x, y, width and height, or a polygon.")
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
        xs, ys = values[::2], values[1::2]
        return Box((min(ys), min(xs), max(ys), max(xs)), name)
    x, y, width, height = values[:4] if posed or len(values) == 5 else values  # A fifth is a confidence.
    box = Box((y - height / 2, x - width / 2, y + height / 2, x + width / 2), name)
    if points and posed:
        starts = range(4, len(values), points[1])
        box.points = [(values[at + 1], values[at], values[at + 2] if points[1] == 3 else 2) for at in starts]
    return box


def _yaml_settings(file: File) -> dict[str, object]:
    try:
        settings = yaml.safe_load(file.text()) if file.suffix in (".yaml", ".yml") and file.size < 1 << 20 else {}
    except (yaml.YAMLError, RecursionError, ValueError):
        return {}
    return {str(key).lower(): value for key, value in settings.items()} if isinstance(settings, dict) else {}


def _class_names(finder: ImageFinder) -> tuple[dict[int, str], tuple[int, int] | None]:
    """Also the number of keypoints and of values for each, in a pose dataset."""
    for file in finder.listing.ending(".yaml", ".yml"):
        settings = _yaml_settings(file)
        names, shape = settings.get("names"), settings.get("kpt_shape")
        if isinstance(names, list | dict):
            finder.side_files.append(file)
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            is_pose = isinstance(shape, list) and len(shape) == 2 and isinstance(shape[0], int) and shape[1] in (2, 3)
            named = {int(n): str(name) for n, name in pairs if str(n).isdecimal() and not isinstance(name, list | dict)}
            return named, (shape[0], shape[1]) if is_pose and isinstance(shape, list) else None
        if not settings and "names" in file.text():
            finder.report(file, None, "this YAML cannot be read, so classes have numbers and no names.")
    for file in finder.listing.files:
        if _NAME_LIST.fullmatch(file.path.name):
            finder.side_files.append(file)
            return dict(enumerate(name_list(file.text()))), None
    return {}, None
