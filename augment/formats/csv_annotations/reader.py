"""CSV files with a row for each box, or with a class for each image."""

import re
from contextlib import suppress

from augment.core.errors import AugscopeError
from augment.formats.annotated_image import Box, Corners
from augment.formats.contents import Contents
from augment.formats.delimited import Row, Table, is_number, read_table
from augment.formats.image_finder import ImageFinder
from augment.formats.label_maps import name_list
from augment.formats.split_names import split_of_folder
from augment.storage.files import IMAGE_SUFFIXES, File
from augment.storage.listing import Listing
from augment.storage.source import Source

TITLE = "CSV annotations"
PRIORITY = 40
Columns = dict[str, int]
_BOX = "(?:bbox|bbx|box|bb)?"
_HEADINGS = {
    "file": (
        "(?:image|img)?(?:file|f)(?:name|path)?|(?:image|img)(?:name|path|id|url)?|path|frame",
        "id|name",
    ),
    "class": (
        "(?:class|label|category)(?:name|label|text)?|species|object",
        "(?:class|label|category)id|name|type|target",
    ),
    "xmin": (f"{_BOX}(?:xmin|minx|x1|xtl|left)", f"{_BOX}x0?"),
    "ymin": (f"{_BOX}(?:ymin|miny|y1|ytl|top)", f"{_BOX}y0?"),
    "xmax": (f"{_BOX}(?:xmax|maxx|x2|xbr|right)",),
    "ymax": (f"{_BOX}(?:ymax|maxy|y2|ybr|bottom)",),
    "cx": (f"{_BOX}(?:cx|xc|xcent(?:er|re)|cent(?:er|re)x)",),
    "cy": (f"{_BOX}(?:cy|yc|ycent(?:er|re)|cent(?:er|re)y)",),
    "image_width": ("(?:image|img)(?:w|width)",),
    "image_height": ("(?:image|img)(?:h|height)",),
    "w": ("(?:bbox|bbx|box|bb)(?:w|width)|w", "width"),
    "h": ("(?:bbox|bbx|box|bb)(?:h|height)|h", "height"),
    "width": ("width",),
    "height": ("height",),
    "xywh": ("bbox",),
    "confidence": ("confidence",),
    "split": ("split|set|subset",),
}
# With no header: f is a file name, n a number, t any text.
_DIALECTS = {
    "fnnnnt?": ("file", "xmin", "ymin", "xmax", "ymax", "class"),
    "ftnnnn": ("file", "class", "xmin", "ymin", "xmax", "ymax"),
    "fnn.nnnn": ("file", "width", "height", "class", "xmin", "ymin", "xmax", "ymax"),
    "fnnnnn": ("file", "xmin", "ymin", "xmax", "ymax", "class"),
    "tnnnnfnn": ("class", "xmin", "ymin", "w", "h", "file", "image_width", "image_height"),
    "[t-]f.nn..nn.?.?": ("split", "file", "class", "xmin", "ymin", "", "", "xmax", "ymax"),
    "ftnn(--nn|nnnnnn)": ("file", "class", "xmin", "ymin", "", "", "xmax", "ymax"),
}


def read(listing: Listing, source: Source) -> Contents | None:
    tables = []
    # A competition's sample submission holds placeholders, not labels.
    for file in (file for file in listing.ending(".csv", ".tsv") if "submission" not in file.path.name.lower()):
        with suppress(AugscopeError):  # The reader of plain tables says what is wrong with it.
            table = read_table(file)
            tables.append((file, table, _columns(table)))
    boxed = [entry for entry in tables if "file" in entry[2] and _has_boxes(entry[2])]
    classed = [entry for entry in tables if {"file", "class"} <= entry[2].keys() and _names_images(listing, *entry[1:])]
    if not boxed and not classed:
        return None
    finder = ImageFinder(listing, source)
    names = _class_descriptions(finder)
    seen: dict[File, File] = {}
    # A file of all boxes often lies beside its own parts; each image is taken from one file, a split's first.
    for file, table, columns in sorted(boxed or classed, key=lambda entry: len(entry[1].rows)):
        finder.side_files.append(file)
        _read_rows(file, table, columns, finder, names, seen)
    return finder.contents("CSV", _class_ids(finder))


def _columns(table: Table) -> Columns:
    if table.header is None:
        for row in table.rows[:50]:
            kinds = "".join("n" if is_number(c) else "f" if _is_image(c) else "t" if c else "-" for c in row.cells)
            for pattern, roles in _DIALECTS.items():
                if re.fullmatch(pattern, kinds.rstrip("-")):
                    return {role: place for place, role in enumerate(roles) if role}
        return {}
    headings = [re.sub(r"[^a-z0-9]|\(.*\)", "", heading.lower()) for heading in table.header]
    if {"x0", "y0", "x1", "y1"} <= set(headings):
        headings = [{"x0": "x1", "y0": "y1", "x1": "x2", "y1": "y2"}.get(heading, heading) for heading in headings]
    columns: Columns = {}
    for role, patterns in {} if "maskpath" in headings else _HEADINGS.items():
        if role in ("w", "h") and ("xmax" in columns or "xywh" in columns or "bbox" in headings):
            continue
        places = (n for pattern in patterns for n, heading in enumerate(headings) if re.fullmatch(pattern, heading))
        if (place := next((n for n in places if n not in columns.values()), None)) is not None:
            columns[role] = place
    return columns


def _is_image(cell: str) -> bool:
    return cell.lower().endswith(tuple(IMAGE_SUFFIXES))


def _has_boxes(columns: Columns) -> bool:
    layouts = ({"xmin", "ymin", "xmax", "ymax"}, {"xmin", "ymin", "w", "h"}, {"cx", "cy", "w", "h"}, {"xywh"})
    return any(layout <= columns.keys() for layout in layouts)


def _names_images(listing: Listing, table: Table, columns: Columns) -> bool:
    cells = [row.cells[columns["file"]] for row in table.rows[:20] if len(row.cells) > columns["file"]]
    stems = {image.path.stem for image in listing.images}
    return any(_is_image(cell) or cell in stems for cell in cells)


def _class_descriptions(finder: ImageFinder) -> dict[str, str]:
    """Open Images writes codes such as /m/0bt9lr, and names them in a file of its own."""
    files = [file for file in finder.listing.ending(".csv") if "class-descriptions" in file.name.lower()]
    tables = [read_table(file) for file in files]
    rows = [cells for table in tables for cells in (table.header or [], *(row.cells for row in table.rows))]
    return {cells[0]: cells[1] for cells in rows if len(cells) > 1}


def _class_ids(finder: ImageFinder) -> dict[str, int] | None:
    """RetinaNet numbers its classes from 0, in a file of their own."""
    for file in (file for file in finder.listing.ending(".csv") if file.path.stem.lower() == "classes"):
        rows = [line.rpartition(",") for line in name_list(file.text())]
        ids = {name.strip('" '): int(n) + 1 for name, _, n in rows if name and re.fullmatch(r" *\d{1,9}", n)}
        if len(set(ids.values())) == len(rows):
            finder.side_files.append(file)
            return ids
    return None


def _read_rows(
    file: File,
    table: Table,
    columns: Columns,
    finder: ImageFinder,
    names: dict[str, str],
    seen: dict[File, File],
) -> None:
    parsed: list[tuple[Row, dict[str, str], Corners | None]] = []
    for row in table.rows:
        cells = {role: row.cells[place] if place < len(row.cells) else "" for role, place in columns.items()}
        try:
            if table.header and any(row.cells[len(table.header) :]):
                raise ValueError("it has more cells than the header. Quote any cell that holds the delimiter.")
            parsed.append((row, cells, _corners(cells, table) if _has_boxes(columns) else None))
        except ValueError as error:
            finder.report(file, row.line, f"{error} The row is left out.")
    reaches = [max(corners) for _, _, corners in parsed if corners]
    fractions = 2 * sum(reach <= 1.5 for reach in reaches) > len(reaches)
    for row, cells, corners in parsed:
        item = finder.item(cells["file"], file, row.line)
        name = names.get(cells.get("class", ""), cells.get("class") or "object")
        if item is None or seen.setdefault(item.file, file) != file:
            if item and corners:
                finder.leave_out(item, Box(corners, name), file)
            continue
        with suppress(ValueError, OverflowError):
            height, width = (
                table.number(cells.get(f"image_{side}") or cells.get(side, "")) for side in ("height", "width")
            )
            item.size = int(height), int(width)
        item.split = split_of_folder(cells.get("split", "")) or item.split
        if not _has_boxes(columns):
            item.boxes = None
            if re.fullmatch(r"0(\.0*)?", cells.get("confidence", "")):
                continue  # Open Images lists the classes that were found to be absent.
            item.class_name = item.class_name or name
            if item.class_name != name:
                message = f'{item.file.name} has the class "{item.class_name}" already, so "{name}" is left out.'
                finder.report(file, row.line, message, "left_out", "note")
        elif corners and item.boxes is not None:
            item.fractions = fractions
            item.boxes.append(Box(corners, name))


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
