"""One text file for each picture, with a row for each object. YOLO, KITTI and DOTA differ only in the row."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from augment.core.errors import AugscopeError
from augment.formats.accounting import is_clutter
from augment.formats.contents import Contents
from augment.formats.image_files.annotated_image import AnnotatedImage
from augment.formats.image_files.collector import Collector
from augment.formats.image_files.finder import closeness
from augment.storage.files import File
from augment.storage.listing import Listing
from augment.storage.source import Source

Cells = list[str]
NAME_LIST = re.compile(r"_?classes\.txt|labels\.txt|.*\.names|.*\.labels", re.IGNORECASE)
_NOT_LABELS = re.compile(r"(notes?|train|val|valid|test)(\..*)?\.txt", re.IGNORECASE)
_MOST_BYTES, _FILES_SEEN, _ROWS_SEEN = 1 << 22, 10, 5


def label_files(listing: Listing) -> list[File]:
    texts = listing.ending(".txt")
    stems = {image.stem.lower() for image in listing.images} if texts else set()
    return [
        file
        for file in texts
        if file.stem.lower() in stems
        or not (is_clutter(file) or any(other.fullmatch(file.path.name) for other in (NAME_LIST, _NOT_LABELS)))
    ]


def _rows_of(file: File) -> list[tuple[int, Cells]]:
    """With their line numbers."""
    rows = []
    for number, line in enumerate(file.text().split("\n"), 1):
        text = line.partition("#")[0].strip()
        cells = re.split(r",?[\s;]+", text.rstrip(";"))
        cells = [cell.replace(",", ".") for cell in cells] if len(cells) > 1 else text.split(",")
        if any(cells):
            rows.append((number, [cell for cell in cells if cell]))
    return rows


def _has_rows(file: File, is_row: Callable[[Cells], bool]) -> bool:
    with suppress(AugscopeError, FileNotFoundError, PermissionError):
        return file.size < _MOST_BYTES and any(is_row(cells) for _, cells in _rows_of(file)[:_ROWS_SEEN])
    return False


def mostly_have_rows(files: list[File], is_row: Callable[[Cells], bool]) -> bool:
    """Looks into the first few files of each of the first few folders, since one may hold calibrations or lists."""
    folders: dict[str, list[File]] = {}
    for file in files:
        folders.setdefault(file.folder, []).append(file)
    firsts = (list(islice((file for file in group if file.size), _FILES_SEEN)) for group in folders.values())
    groups = islice(filter(None, firsts), _FILES_SEEN)
    # One damaged file of another format may look like this one's.
    return any(2 * sum(_has_rows(file, is_row) for file in group) >= len(group) for group in groups)


def read_named_rows(
    format: str,
    files: list[File],
    listing: Listing,
    source: Source,
    is_row: Callable[[Cells], bool],
    add_row: Callable[[Cells, AnnotatedImage], None],
    layout: str,
) -> Contents | None:
    """A whole dataset whose rows name their classes, so that it needs no other file. None if the rows are not its."""
    if not mostly_have_rows(files, is_row):
        return None
    collector = Collector(listing, source)
    read_rows(files, collector, is_row, add_row, layout)
    collector.number_by_label_map()
    return collector.contents(format)


def read_rows(
    files: list[File],
    collector: Collector,
    is_row: Callable[[Cells], bool],
    add_row: Callable[[Cells, AnnotatedImage], None],
    layout: str,
) -> None:
    """`add_row` raises ValueError for a row that is not as `layout` says in words."""
    for file, item in _with_their_pictures(files, collector, is_row):
        with collector.reading(file, item):
            for line, cells in _rows_of(file):
                try:
                    add_row(cells, item)
                except (ValueError, OverflowError):
                    collector.report(file, line, layout, of=item)


def _with_their_pictures(
    files: list[File], collector: Collector, is_row: Callable[[Cells], bool]
) -> Iterator[tuple[File, AnnotatedImage]]:
    """Of several files for one picture, such as labels, calibrations and a run's predictions, the likeliest."""
    namesakes: dict[File, list[File]] = {}
    for file in files:
        if item := collector.item(file.stem, file, report=False, own_name=True):
            namesakes.setdefault(item.file, []).append(file)
        elif _has_rows(file, is_row):
            collector.item(file.stem, file, own_name=True)
    for picture, candidates in namesakes.items():
        file = candidates[0] if len(candidates) == 1 else _likeliest(candidates, picture, is_row)
        collector.use(file)
        collector.items[picture].boxes = []
        yield file, collector.items[picture]


def _likeliest(files: list[File], picture: File, is_row: Callable[[Cells], bool]) -> File:
    def rank(file: File) -> tuple[object, ...]:
        fits = not file.size or _has_rows(file, is_row)
        return fits, "runs/" not in file.name, closeness(picture, picture.name, file), -len(file.name)

    return max(files, key=rank)
