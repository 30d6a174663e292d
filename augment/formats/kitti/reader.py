"""KITTI: a class, a box in pixels, and the object's place in space on each line."""

from augment.formats.contents import Contents
from augment.formats.delimited import is_number
from augment.formats.image_files.annotated_image import AnnotatedImage, Box
from augment.formats.image_files.label_files import Cells, label_files, read_named_rows
from augment.storage.listing import Listing
from augment.storage.source import Source

TITLE = "KITTI"
PRIORITY = 43
_AFTER_THE_BOX = ("height_3d", "width_3d", "length_3d", "x_3d", "y_3d", "z_3d", "rotation_y", "score")
_NO_ROW = "a row is a class, truncated, occluded, alpha, left, top, right and bottom, and then seven more numbers."


def read(listing: Listing, source: Source) -> Contents | None:
    files = [file for file in label_files(listing) if file.folder.rpartition("/")[2] != "calib"]
    return read_named_rows(TITLE, files, listing, source, _is_row, _add_row, _NO_ROW)


def _is_row(cells: Cells) -> bool:
    return len(cells) in (15, 16) and not is_number(cells[0]) and all(map(is_number, cells[1:]))


def _add_row(cells: Cells, item: AnnotatedImage) -> None:
    # A name may have spaces, so the numbers are counted from where they start.
    start = next((number for number, cell in enumerate(cells) if number and is_number(cell)), 0)
    truncated, occluded, alpha, left, top, right, bottom, *rest = map(float, cells[start:])
    if len(rest) not in (0, 7, 8):
        raise ValueError
    box = Box((top, left, bottom, right), " ".join(cells[:start]))
    box.fields = {"truncated": truncated, "occluded": int(occluded), "alpha": alpha}
    box.fields.update(zip(_AFTER_THE_BOX, rest, strict=False))
    item.add_box(box)
