"""CSV files with a row for each box, or for each picture."""

from contextlib import suppress

from augment.core.errors import AugscopeError
from augment.formats.contents import Contents
from augment.formats.csv_annotations.boxes import read_boxes, retinanet_ids
from augment.formats.csv_annotations.columns import has_boxes
from augment.formats.csv_annotations.labels import flag_columns, read_labels
from augment.formats.csv_annotations.sheet import Sheet
from augment.formats.delimited import read_table
from augment.formats.folders.classes import class_names
from augment.formats.image_files.collector import Collector
from augment.formats.image_files.masks.names import suggests_mask
from augment.storage.files import File
from augment.storage.listing import Listing
from augment.storage.source import Source

TITLE = "CSV annotations"
PRIORITY = 40


def read(listing: Listing, source: Source) -> Contents | None:
    sheets = []
    # A competition's sample submission holds placeholders, not labels.
    for file in (file for file in listing.ending(".csv", ".tsv") if "submission" not in file.path.name.lower()):
        with suppress(AugscopeError):  # Whoever meets it next says what is wrong with it.
            sheets.append(Sheet(file))
    boxed = [sheet for sheet in sheets if "file" in sheet.columns and has_boxes(sheet.columns)]
    listed = [] if boxed else [sheet for sheet in sheets if sheet.names_any(listing.images)]
    classed = [sheet for sheet in listed if "class" in sheet.columns]
    if not (boxed or classed or _describes_pictures(listed, listing)):
        return None
    collector = Collector(listing, source)
    names, seen = _class_descriptions(collector), dict[File, File]()
    # A file of all boxes often lies beside its own parts; each image is taken from one file, a split's first.
    for sheet in sorted(boxed or classed or listed, key=lambda sheet: len(sheet.table.rows)):
        collector.use(sheet.file)
        (read_boxes if boxed else read_labels)(sheet, collector, names, seen)
    if boxed:
        collector.found.box_ids = retinanet_ids(collector)
        collector.number_by_label_map()
    return collector.contents("CSV")


def _describes_pictures(sheets: list[Sheet], listing: Listing) -> bool:
    """For tables with no class column. Where folders name classes, only a column for each class overrules them."""
    if not listing.images or not any(sheet.others for sheet in sheets):
        return False
    pictures = [image for image in listing.images if not suggests_mask(image.name)]
    return any(map(flag_columns, sheets)) or not any(class_names(pictures))


def _class_descriptions(collector: Collector) -> dict[str, str]:
    """Open Images writes codes such as /m/0bt9lr, and names them in a file of its own."""
    names: dict[str, str] = {}
    for file in (file for file in collector.listing.ending(".csv") if "class-descriptions" in file.name.lower()):
        collector.use(file)
        with collector.reading(file):
            table = read_table(file)
            rows = (table.header or [], *(row.cells for row in table.rows))
            names |= {cells[0]: cells[1] for cells in rows if len(cells) > 1}
    return names
