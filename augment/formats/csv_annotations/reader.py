"""CSV files with a row for each box, or for each picture."""

from dataclasses import replace

from augment.formats.contents import Contents
from augment.formats.csv_annotations.boxes import read_boxes, retinanet_ids
from augment.formats.csv_annotations.columns import has_boxes
from augment.formats.csv_annotations.labels import read_labels
from augment.formats.csv_annotations.sheet import sheets_in
from augment.formats.delimited import read_table
from augment.formats.image_files.collector import Collector
from augment.storage.files import File
from augment.storage.listing import Listing
from augment.storage.source import Source

TITLE = "CSV annotations"
PRIORITY = 40


def read(listing: Listing, source: Source) -> Contents | None:
    sheets = sheets_in(listing, source.map)
    boxed = [sheet for sheet in sheets if "file" in sheet.columns and has_boxes(sheet.columns)]
    with_classes = (sheet for sheet in sheets if "class" in sheet.columns)
    if not (chosen := boxed or [sheet for sheet in with_classes if sheet.names_any(listing.images)]):
        return None
    collector = Collector(listing, source)
    names, seen = _class_descriptions(collector), dict[File, File]()
    # A file of all boxes often lies beside its own parts; each image is taken from one file, a split's first.
    for sheet in sorted(chosen, key=lambda sheet: len(sheet.table.rows)):
        collector.use(sheet.file)
        (read_boxes if boxed else read_labels)(sheet, collector, names, seen)
    if boxed:
        collector.found.box_ids = retinanet_ids(collector)
        collector.found.shifts_box_ids = bool(collector.found.box_ids)
        collector.number_by_label_map()
    return replace(collector.contents("CSV"), has_columns=True)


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
