"""Reading back the files of Augscope's own export."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from augment.core.findings import Finding
from augment.core.text import load_json
from augment.formats.containers.own_rows import MARK, OwnRows, StoredRow, own_contents
from augment.formats.contents import Contents
from augment.formats.documents import MALFORMED
from augment.formats.label_maps import Names
from augment.formats.parquet.shard import Shard
from augment.formats.parquet.table_file import TableFile
from augment.storage.source import Source

CLASS_IDS = "box_class_ids"
"""In the file's metadata: the source's id for each category."""


class ExportedShard(OwnRows):
    def __init__(self, shard: Shard, source: Source, box_ids: Sequence[int]) -> None:
        super().__init__(shard, source)
        self._parquet, self._box_ids = shard, box_ids

    def row(self, position: int) -> StoredRow:
        assert isinstance(self._parquet.table, TableFile)
        values = self._parquet.table.row(position)
        if objects := values.get("objects"):
            objects["category"] = [self._box_ids[place] for place in objects["category"]]
        layers = {name: file["bytes"] for name, file in (values.get("layers") or {}).items() if file}
        return StoredRow(values, values["image"]["bytes"], (values.get("mask") or {}).get("bytes"), layers)


def read_export(shards: list[Shard], first: Shard, source: Source, findings: list[Finding]) -> Contents | None:
    """None for anyone else's files. `first` is one that is not damaged."""
    assert isinstance(first.table, TableFile)
    schema, columns = first.table.schema, first.classes or {}
    if not {MARK, "image", "height", "width"} <= set(schema.names):
        return None
    box_names = columns["objects/category"].names if "objects/category" in columns else {}
    classes, box_ids = _stated(schema) or (columns["label"].names if "label" in columns else {}, [])
    # A set that Hugging Face's library has saved again has lost Augscope's metadata.
    box_ids = box_ids if len(box_ids) == len(box_names) else [place + 1 for place in box_names]
    object_keys = [field.name for field in schema.field("objects").flatten()] if "objects" in schema.names else []
    return own_contents(
        "Parquet",
        [ExportedShard(shard, source, box_ids) for shard in shards],
        schema.names,
        [key.removeprefix("objects.") for key in object_keys],
        classes=classes,
        box_classes=dict(zip(box_ids, box_names.values(), strict=True)),
        findings=findings,
    )


def _stated(schema: Any) -> tuple[Names, list[int]] | None:
    with suppress(*MALFORMED):
        ours = load_json(schema.metadata[MARK.encode()].decode())
        return {int(number): str(name) for number, name in ours["classes"].items()}, list(map(int, ours[CLASS_IDS]))
    return None
