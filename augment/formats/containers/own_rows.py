"""The rows that Augscope's WebDataset and Parquet exports hold, read back as the samples that they were."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from augment.core import codecs
from augment.core.arrays import Array, Size, blank
from augment.core.errors import AugscopeError, RecordError, record_errors
from augment.core.objects import DeferredMasks, check_mask_stack
from augment.core.sample import Content, Sample
from augment.formats.contents import Contents
from augment.formats.documents import MALFORMED, as_int64
from augment.formats.image_files.object_masks import checked_runs, fill_columns, fill_polygons
from augment.formats.image_record import ImageRecord
from augment.formats.parts import Part, ShardSet
from augment.formats.record import Record, Stamp
from augment.storage.files import File
from augment.storage.source import Source
from tfrecord_io.errors import Damage

MARK = "augscope"
"""The key by which such a row is known."""
OF_A_ROW = (
    *("image", "mask", "layers", "file_name", "height", "width"),
    *("label", "label_name", "label_vector", "keypoints", "objects", MARK),
)
OF_OBJECTS = ("bbox", "category", "name", "segmentation", "mask_runs", "oriented_box", "keypoints")
"""Every other key is one of the source's fields."""
_CONTENT_OF_ROW: dict[str, Content] = {key: key for key in ("label", "label_vector", "keypoints", "mask", "layers")}
_CONTENT_OF_OBJECTS: dict[str, Content] = {
    "bbox": "boxes",
    "category": "box_labels",
    "name": "box_names",
    "segmentation": "polygons",
    "mask_runs": "instance_masks",
    "oriented_box": "oriented_boxes",
    "keypoints": "keypoints",
}
_NO_IMAGE = blank((0, 0, 0))


class StoredRow(NamedTuple):
    values: Mapping[str, Any]
    picture: bytes
    mask: bytes | None
    layers: Mapping[str, bytes]


def mark_of(stamp: Stamp, flip_pairs: Sequence[tuple[int, int]]) -> dict[str, Any]:
    """No value is null or an empty list, from which Hugging Face could not tell its type. So partners are text."""
    mark: dict[str, Any] = {"index": stamp.record_index, "copy": stamp.copy, "original": stamp.first_index}
    mark["partners"] = " ".join(map(str, stamp.partners))
    return mark | ({"flip_pairs": [list(pair) for pair in flip_pairs]} if flip_pairs else {})


def may_read(source: Source) -> bool:
    """A user who says how to read the columns gets them as any other table's."""
    return not (source.map or source.shape or source.masks)


def own_contents(
    format: str, parts: Sequence["OwnRows"], keys: Collection[str], object_keys: Collection[str], **more: Any
) -> Contents:
    holds = {_CONTENT_OF_ROW.get(key, "image" if key in OF_A_ROW else "fields") for key in keys}
    holds |= {_CONTENT_OF_OBJECTS.get(key, "box_fields") for key in object_keys}
    holds |= {"label_name"} if "label_name" in keys else set()
    reasons = ["Augscope wrote these rows, so it is known what each value is."]
    return Contents(
        format, parts, frozenset(holds), reasons=reasons, obeys_exif=True, rounds_boxes=True, divides_boxes=True, **more
    )


class OwnRows(Part):
    """A shard, which its format finds and counts."""

    def __init__(self, shard: Part, source: Source) -> None:
        self.name, self.split, self.file = shard.name, shard.split, shard.file
        self._shard, self._range = shard, source.range

    @abstractmethod
    def row(self, position: int) -> StoredRow: ...

    def read(self, position: int) -> Record:
        return self.record_of(partial(self.row, position), position)

    def record_of(self, fetch: Callable[[], StoredRow], position: int) -> Record:
        with record_errors(*self.place(position)):
            try:
                return _record(fetch(), self._range)
            except AugscopeError:
                raise
            except MALFORMED as error:
                reason = f"its values are not as an export writes them ({error}). Export it again."
                raise RecordError(reason, "bad_annotation") from None

    def __len__(self) -> int:
        return len(self._shard)

    def has(self, position: int) -> bool:
        return self._shard.has(position)

    def files(self) -> list[File]:
        return self._shard.files()

    def place(self, position: int) -> tuple[str, int]:
        return self._shard.place(position)

    def compression(self) -> str | None:
        return self._shard.compression()

    def damage(self) -> Damage | None:
        return self._shard.damage()

    def left_out(self) -> list[str]:
        return self._shard.left_out()

    def shard_set(self) -> ShardSet | None:
        return self._shard.shard_set()

    def record_bytes(self) -> int:
        return self._shard.record_bytes()


def _record(row: StoredRow, value_range: tuple[float, float] | None) -> ImageRecord:
    values, mark, header = row.values, row.values[MARK], codecs.read_header(row.picture)
    # What lies on the picture is in the pixels that the row states, as in COCO.
    stated = as_int64(values["height"]), as_int64(values["width"])
    label, name, label_name = values.get("label"), values.get("file_name"), values.get("label_name")
    known: dict[str, Any] = {
        "name": name and str(name),
        "label": None if label is None else as_int64(label) if isinstance(label, int) else float(label),
        "label_name": label_name and str(label_name),
        "label_vector": values.get("label_vector"),
        "flip_pairs": tuple((as_int64(left), as_int64(right)) for left, right in mark.get("flip_pairs") or ()),
        "fields": {key: _field(value) for key, value in values.items() if key not in OF_A_ROW and value is not None},
    }
    if values.get("keypoints"):
        known["keypoints"] = _keypoints(values["keypoints"], stated)
    if "objects" in values:
        known |= _objects(values["objects"], stated, header.upright_size)
    index, original = as_int64(mark["index"]), as_int64(mark["original"])
    partners = tuple(map(as_int64, mark.get("partners", "").split()))
    stamp = Stamp(index, as_int64(mark["copy"]), None if original == index else original, partners)
    return ImageRecord(
        row.picture, header, Sample(_NO_IMAGE, **known), row.mask, stated, value_range, stamp, layer_data=row.layers
    )


def _field(value: Any) -> Any:
    if isinstance(value, list):
        return _column(value)
    return as_int64(value) if type(value) is int else value


def _column(values: list[Any]) -> Array:
    """A null stands for NaN."""
    column = np.array(values)
    if column.dtype == np.uint64:
        raise OverflowError("a number does not fit 64 bits")
    if column.dtype.kind == "U":
        return column.astype(object)
    return column.astype(float) if column.dtype == object else column


def _objects(columns: Mapping[str, Any], stated: Size, size: Size) -> dict[str, Any]:
    x, y, width, height = np.array(columns["bbox"], float).reshape(-1, 4).T
    count = len(x)
    if any(column is not None and len(column) != count for column in columns.values()):
        raise RecordError("the lists of its objects are not of one length.", "box_lists")
    # An empty list would not tell its type.
    fields = {key: column for key, column in columns.items() if key not in OF_OBJECTS and column}
    with np.errstate(all="ignore"):
        known: dict[str, Any] = {
            "boxes": (np.stack([y, x, y + height, x + width], axis=1) / (stated * 2)).astype(np.float32),
            "box_labels": np.array(columns["category"], np.int64).reshape(count),
            "box_names": tuple(map(str, columns["name"])),
            "box_fields": {key: _column(column) for key, column in fields.items()},
        }
    if "segmentation" in columns:
        known["polygons"] = [[_points(piece, stated) for piece in own] for own in columns["segmentation"]]
    if "oriented_box" in columns:
        known["oriented_boxes"] = [_points(corners, stated) for corners in columns["oriented_box"]]
    if "keypoints" in columns and count:
        known["keypoints"] = np.array([_keypoints(own, stated) for own in columns["keypoints"]])
    if "mask_runs" in columns:
        runs = [checked_runs(text, size) if text else None for text in columns["mask_runs"]]
        draw = partial(_draw, runs, known.get("polygons", [[]] * count), size)
        known["instance_masks"] = DeferredMasks(draw, np.arange(count))
    return known


def _points(flat: list[float], size: Size) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(np.array(flat, float).reshape(-1, 2)[:, ::-1] / size, np.float32)


def _keypoints(flat: list[float], size: Size) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(np.array(flat, float).reshape(-1, 3)[:, [1, 0, 2]] / (*size, 1), np.float32)


def _draw(runs: list[list[int] | None], polygons: list[list[Array]], size: Size, rows: Array) -> Array:
    check_mask_stack(len(rows), size)
    stack = np.zeros((len(rows), *size), np.uint8)
    for plane, row in zip(stack, rows, strict=True):
        if counts := runs[row]:
            plane[:] = fill_columns(counts, size)
        elif pieces := [np.round(piece * size, 3) for piece in polygons[row] if len(piece) > 2]:
            plane[:] = fill_polygons(pieces, size)
    return stack
