"""DOTA: four corners in pixels, a class and a flag on each line."""

from augment.formats.contents import Contents
from augment.formats.delimited import is_number
from augment.formats.image_files.annotated_image import AnnotatedImage, Box
from augment.formats.image_files.field_columns import parsed
from augment.formats.image_files.label_files import Cells, label_files, read_named_rows
from augment.formats.image_files.shapes import from_xy, oriented
from augment.storage.listing import Listing
from augment.storage.source import Source

TITLE = "DOTA"
PRIORITY = 43
_HEADINGS = ("imagesource", "gsd", "acquisition dates")
_NO_ROW = "a row is x and y of four corners, a class, and perhaps 1 or 0 for difficult."


def read(listing: Listing, source: Source) -> Contents | None:
    return read_named_rows(TITLE, label_files(listing), listing, source, _is_row, _add_row, _NO_ROW)


def _is_row(cells: Cells) -> bool:
    return len(cells) > 8 and all(map(is_number, cells[:8])) and not is_number(cells[8])


def _add_row(cells: Cells, item: AnnotatedImage) -> None:
    heading, _, value = " ".join(cells).partition(":")
    if heading.lower() not in _HEADINGS:
        item.add_box(_box(cells))
    elif value.strip().lower() not in ("", "null", "none"):
        item.fields = (item.fields or {}) | {heading.lower(): parsed(value)}


def _box(cells: Cells) -> Box:
    if len(cells) < 9:
        raise ValueError
    has_flag = len(cells) > 9 and cells[-1].isdecimal()
    box = oriented(from_xy(list(map(float, cells[:8]))), " ".join(cells[8 : -1 if has_flag else None]))
    box.fields["difficult"] = int(cells[-1][:9]) if has_flag else 0
    return box
