"""Reading back the shards of Augscope's own export."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from augment.core.errors import AugscopeError
from augment.core.text import load_json
from augment.formats.containers.own_rows import MARK, OwnRows, StoredRow, own_contents
from augment.formats.contents import Contents
from augment.formats.documents import MALFORMED
from augment.formats.label_maps import BOX_CLASS_MAP, class_map_name, items_with_two_names, parse_label_map
from augment.formats.manifest import output_of
from augment.formats.parts import Loader
from augment.formats.webdataset.members import is_picture
from augment.formats.webdataset.shard import Shard
from augment.storage.listing import Listing
from augment.storage.source import Source

_JUDGED_SHARDS = 2


class ExportedShard(OwnRows):
    def __init__(self, shard: Shard, source: Source) -> None:
        super().__init__(shard, source)
        self._tar = shard

    def row(self, position: int) -> StoredRow:
        return _row(self._tar.fetch(position)[1])

    def scan(self, start: int = 0) -> Iterator[Loader]:
        for position, fetched in self._tar.fetch_in_turn(start):
            fetch = partial(_row, fetched[1]) if fetched else partial(self.row, position)
            yield partial(self.record_of, fetch, position)


def read_export(shards: list[Shard], listing: Listing, source: Source) -> Contents | None:
    """None for anyone else's shards."""
    if (first := next(filter(None, map(_first_row, shards[:_JUDGED_SHARDS])), None)) is None:
        return None
    for shard in shards:
        if re.fullmatch(r"\w+-\d{6}\.tar", shard.file.path.name):
            shard.split = output_of(shard.name)
    rows = [first, *filter(None, map(_first_row, {shard.split: shard for shard in shards}.values()))]
    keys = {key for row in rows for key in row.values}
    object_keys = {key for row in rows for key in row.values.get("objects", ())}
    maps = {file.name: file for file in listing.beside}
    of_boxes = maps.get(BOX_CLASS_MAP) if object_keys else None
    of_pictures = maps.get(class_map_name(bool(object_keys))) if keys & {"label", "label_vector"} else None
    return own_contents(
        "WebDataset",
        [ExportedShard(shard, source) for shard in shards],
        keys,
        object_keys,
        classes=parse_label_map(of_pictures.text()) if of_pictures else {},
        box_classes=parse_label_map(of_boxes.text()) if of_boxes else {},
        label_map_items=items_with_two_names(of_boxes.text()) if of_boxes else {},
        side_files=list(filter(None, (of_boxes, of_pictures))),
    )


def _first_row(shard: Shard) -> StoredRow | None:
    with suppress(AugscopeError, *MALFORMED):
        row = _row(shard.fetch(0)[1]) if shard.has(0) else None
        if row and isinstance(row.values.get(MARK), dict) and isinstance(row.values.get("objects", {}), dict):
            return row
    return None


def _row(members: Mapping[str, bytes]) -> StoredRow:
    values: dict[str, Any] = load_json(members["json"].decode())
    picture = next((data for ending, data in members.items() if "." not in ending and is_picture(ending)), b"")
    mask = members[values["mask"]] if values.get("mask") else None
    return StoredRow(values, picture, mask, {name: members[key] for name, key in values.get("layers", {}).items()})
