"""CSV files with a column for each class, numbers to predict, or mere descriptions of the pictures."""

from dataclasses import replace

from augment.formats.contents import Contents
from augment.formats.csv_annotations.labels import read_labels
from augment.formats.csv_annotations.sheet import sheets_in
from augment.formats.folders.classes import label_by_folder
from augment.formats.image_files.collector import Collector
from augment.storage.files import File
from augment.storage.listing import Listing
from augment.storage.source import Source

TITLE = "CSV targets"
PRIORITY = 45
"""After all other annotations, beside which such a table often lies."""


def read(listing: Listing, source: Source) -> Contents | None:
    sheets = sheets_in(listing, source.map) if listing.images else []
    if not (sheets := [sheet for sheet in sheets if sheet.others and sheet.names_any(listing.images)]):
        return None
    collector, seen = Collector(listing, source), dict[File, File]()
    # Where folders name the classes, the table only describes the pictures.
    has_folders = "label_vector" not in source.map and label_by_folder(collector)
    for sheet in sorted(sheets, key=lambda sheet: len(sheet.table.rows)):
        collector.use(sheet.file)
        read_labels(sheet, collector, {}, seen, with_targets=not has_folders)
    return replace(collector.contents("class folders" if has_folders else "CSV"), has_columns=True)
