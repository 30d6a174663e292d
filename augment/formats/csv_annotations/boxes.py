"""A table with a row for each box."""

import re
from contextlib import suppress

from augment.formats.csv_annotations.sheet import Sheet
from augment.formats.delimited import Row, Table
from augment.formats.image_files.annotated_image import Box, Corners
from augment.formats.image_files.collector import Collector
from augment.formats.label_maps import name_list
from augment.storage.files import File

_FARTHEST_FRACTION = 1.5


def read_boxes(sheet: Sheet, collector: Collector, names: dict[str, str], seen: dict[File, File]) -> None:
    """`seen` says which file has described each image."""
    file, table = sheet.file, sheet.table
    parsed: list[tuple[Row, Corners | None]] = []
    for row in table.rows:
        try:
            corners = _corners(cells := sheet.cells(row), table)
            if not corners and cells.get("class") and len(row.cells) <= max(sheet.columns.values()):
                raise ValueError("it has a class, and ends before its box.")
            parsed.append((row, corners))
        except ValueError as error:
            sheet.refuse(row, error, collector)
    reaches = [max(corners) for _, corners in parsed if corners]
    fractions = 2 * sum(reach <= _FARTHEST_FRACTION for reach in reaches) > len(reaches)
    for row, corners in parsed:
        cells = sheet.cells(row)
        if not (item := sheet.item(row, collector)):
            continue
        box = corners and Box(corners, names.get(cells.get("class", ""), cells.get("class") or "object"))
        if seen.setdefault(item.file, file) != file:
            if box:
                collector.leave_out(item, box, file)
            continue
        with suppress(ValueError, OverflowError):
            sides = (cells.get(f"image_{side}") or cells.get(side, "") for side in ("height", "width"))
            height, width = map(table.number, sides)
            item.size = int(height), int(width)
        item.boxes = item.boxes or []
        if box:
            item.fractions, box.fields = fractions, sheet.fields(row)
            item.boxes.append(box)


def retinanet_ids(collector: Collector) -> dict[str, int]:
    """RetinaNet numbers its classes from 0, in a file of their own."""
    for file in (file for file in collector.listing.ending(".csv") if file.path.stem.lower() == "classes"):
        with collector.reading(file):
            rows = [line.rpartition(",") for line in name_list(file.text())]
            ids = {name.strip('" '): int(n) + 1 for name, _, n in rows if name and re.fullmatch(r" *\d{1,9}", n)}
            if len(set(ids.values())) == len(rows):
                collector.use(file)
                return ids
    return {}


def _corners(cells: dict[str, str], table: Table) -> Corners | None:
    """None for a row that only lists an image."""
    if "xmax" in cells and "ymax" in cells and "xmin" in cells and "ymin" in cells:
        texts = [cells[side] for side in ("ymin", "xmin", "ymax", "xmax")]
        top, left, bottom, right = map(table.number, texts) if any(texts) else (0, 0, 0, 0)
        return (top, left, bottom, right) if any(texts) else None
    centred = "cx" in cells and "cy" in cells
    roles = ("cx", "cy", "w", "h") if centred else ("xmin", "ymin", "w", "h")
    texts = re.findall(r"[^\s,;\[\]()]+", cells["xywh"]) if "xywh" in cells else [cells[role] for role in roles]
    if not any(texts):
        return None
    if len(texts) != 4:
        raise ValueError("a bbox is four numbers: x, y, width and height.")
    x, y, width, height = map(table.number, texts)
    x, y = (x - width / 2, y - height / 2) if centred else (x, y)
    return y, x, y + height, x + width
