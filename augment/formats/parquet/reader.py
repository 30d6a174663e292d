"""Parquet files. Hugging Face's metadata names the classes, and the other roles are detected by content."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from augment.core.errors import AugscopeError, RecordError
from augment.core.findings import Finding
from augment.formats.containers.finding import containers_in, unless_stray
from augment.formats.containers.own_rows import may_read
from augment.formats.contents import Contents
from augment.formats.missing_shards import missing_among
from augment.formats.parquet.boxes import BOX_KEY, BoxColumn, find_boxes
from augment.formats.parquet.exported import read_export
from augment.formats.parquet.features import ClassColumn
from augment.formats.parquet.shard import SIGNATURE, Shard
from augment.formats.parquet.table_file import TableFile
from augment.formats.split_names import settle, split_of_path
from augment.formats.tfrecord.class_names import with_class_names
from augment.formats.tfrecord.contents import contents_of
from augment.formats.tfrecord.rows import Cells, detect_rows
from augment.storage.files import File
from augment.storage.listing import Listing
from augment.storage.source import Source
from tfrecord_io.shards import parse_shard

TITLE = "Parquet files"
PRIORITY = 47
_SEARCHED_ROWS = 1000
"""Of each split. A detection set may open with a run of pictures that hold no object."""
_CLASS_WORDS = "label|class|categor"


def read(listing: Listing, source: Source) -> Contents | None:
    files = containers_in(listing, r"\.(parquet|pq)$", lambda file: file.head(4) == SIGNATURE)
    return unless_stray(listing, partial(_read, files, listing, source)) if files else None


def _read(files: list[File], listing: Listing, source: Source) -> Contents | None:
    shards = [Shard(file, split) for file, split in zip(files, _splits(files), strict=True)]
    first = next((shard for shard in shards if not shard.damage()), None)
    if first is None:
        damage = shards[0].damage()
        raise AugscopeError(f"{files[0].shown}: {damage and damage.reason}. Fetch it again.")
    findings = missing_among(files, listing)
    if may_read(source) and (exported := read_export(shards, first, source, findings)):
        return exported
    classes, boxes = first.classes or {}, find_boxes(_first_rows(shards)) if _names_boxes(first) else None
    roles = _roles(classes, boxes) if len(first) else {}
    lists = [key for key, column in classes.items() if column.is_list and column.names and "/" not in key]
    several_labels = next((key for key in lists if key not in (*roles.values(), *source.map.values())), None)
    for shard in shards:
        shard.usual_classes, shard.boxes, shard.several_labels = classes, boxes, several_labels
    detected = detect_rows(shards, source, roles)
    schema = detected.schema
    if not schema.image and listing.ending(".npy", ".npz"):  # It may only describe the pictures in those.
        return None
    if first.classes is None:
        reason = "Hugging Face's metadata in it is damaged, so its classes have no names. Fetch it again."
        findings.append(Finding("bad_annotation", first.file.shown, None, reason))
    contents = contents_of("Parquet", shards, detected, findings=findings, rounds_boxes=True)
    if not classes:
        return with_class_names(contents, detected.examples, listing.beside)
    names = {key: column.names for key, column in classes.items()}
    label = schema.label or several_labels
    return replace(contents, classes=names.get(label or "", {}), box_classes=names.get(schema.box_label or "", {}))


def _splits(files: list[File]) -> list[str | None]:
    """Beside train-00000-of-00001.parquet, any word in that place is a split, as it is in the folder "data"."""
    usual = [split_of_path(file.name, by_file_name=True) for file in files]
    stems = [shard.stem.lower() if (shard := parse_shard(file.path.name)) else None for file in files]
    names_splits = any(stem and stem == split for stem, split in zip(stems, usual, strict=True))
    if names_splits or all(file.path.parent.name == "data" for file in files):
        return settle(stem if stem not in (None, "data") else split for stem, split in zip(stems, usual, strict=True))
    return settle(usual)


def _names_boxes(shard: Shard) -> bool:
    assert isinstance(shard.table, TableFile)
    return any(BOX_KEY.search(str(field)) for field in shard.table.schema)


def _first_rows(shards: list[Shard]) -> Iterator[Cells]:
    for shard in {shard.split: shard for shard in reversed(shards)}.values():
        for position in range(min(len(shard), _SEARCHED_ROWS)):
            with suppress(RecordError):
                yield shard.stored_cells(position)


def _roles(classes: Mapping[str, ClassColumn], boxes: BoxColumn | None) -> dict[str, str]:
    """A ClassLabel beside the boxes is theirs. Of several others, one that is called a label is the picture's."""
    roles = {}
    if boxes:
        roles["boxes"] = boxes.feature
        folder = posixpath.dirname(boxes.key)
        beside = [key for key in classes if posixpath.dirname(key) == folder and (folder or classes[key].is_list)]
        # Of several, such as a face's blur and pose, none need be its class.
        if named := [key for key in beside if len(beside) == 1 or re.search(_CLASS_WORDS, key.removeprefix(folder))]:
            roles["box_label"] = named[0]
    singles = [key for key, column in classes.items() if not column.is_list and "/" not in key]
    if singles:
        roles["label"] = min(singles, key=lambda key: (key not in ("label", "labels"), "label" not in key))
    return roles
