"""Writing Parquet, as Hugging Face's `datasets` loads it."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

from augment.core import limits
from augment.core.errors import RecordError
from augment.core.sample import Sample
from augment.formats.containers.own_rows import MARK, OF_A_ROW, OF_OBJECTS
from augment.formats.image_record import AREA, IMAGE_ID
from augment.formats.inventory import NO_LABEL
from augment.formats.parquet.columns import (
    IMAGE,
    Feature,
    arrow_type,
    class_label,
    features_of,
    fitted,
    list_of,
    value,
)
from augment.formats.parquet.exported import CLASS_IDS
from augment.formats.writer import Copy, Item, Setup
from augment.formats.writing.fields import field_name
from augment.formats.writing.pictures import ending_of
from augment.formats.writing.row_writer import RowWriter
from augment.formats.writing.sample_writer import tried_samples

_GROUP_BYTES, _GROUP_ROWS = 1 << 23, 1000
"""A loader reads a whole row group to get one row, and the writer holds one in memory."""
_BYTES_OF_VALUES, _BYTES_OF_A_BOX = 40, 60
"""Roughly, for estimates."""
_WHOLE, _TEXT, _NUMBERS = value("int64"), value("string"), list_of(value("float64"))


class _Row(NamedTuple):
    values: dict[str, Any]
    size: int


class ParquetWriter(RowWriter):
    title = "Parquet"
    obeys_exif = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        tried = tried_samples(setup)
        self._categories = {number: place for place, number in enumerate(self.box_classes.names)}
        self._layers = sorted({name for sample in tried for name in sample.layers} - {*self.options.drop})
        self._fields = self._features_of_fields([sample.fields for sample in tried], OF_A_ROW, per_box=False)
        self._box_fields = self._features_of_fields([sample.box_fields for sample in tried], OF_OBJECTS, per_box=True)
        self._box_fields.pop(AREA, None)
        if "boxes" in self.source_holds:
            if IMAGE_ID in self._fields and not self.keeps_image_ids:
                self._fields[field_name(IMAGE_ID, [IMAGE_ID])] = self._fields.pop(IMAGE_ID)
            self._fields.setdefault(IMAGE_ID, _WHOLE)
        self._features = self._all_features(tried)
        if any(number != place for number, place in self._categories.items()):
            self.say('The classes of boxes are numbered from 0, in the order of their ids, as "category" names them.')

    def _features_of_fields(
        self, rows: list[Mapping[str, Any]], reserved: Collection[str], per_box: bool
    ) -> dict[str, Feature]:
        features = features_of(rows, per_box)
        return {field_name(name, reserved): found for name, found in features.items() if name not in self.options.drop}

    def _all_features(self, tried: list[Sample]) -> dict[str, Feature]:
        holds, features = self.source_holds, {"image": IMAGE}
        if holds & {"label", "label_name"}:
            features |= {"label": self._label_feature(tried), "label_name": _TEXT}
        if "label_vector" in holds:
            features["label_vector"] = list_of(value("float32"))
        if "mask" in holds:
            features["mask"] = IMAGE
        if self._layers:
            features["layers"] = dict.fromkeys(self._layers, IMAGE)
        if "keypoints" in holds and not self.skeleton.points:
            features["keypoints"] = _NUMBERS
        if "boxes" in holds:
            features["objects"] = self._object_features()
        mark = {"index": _WHOLE, "copy": _WHOLE, "original": _WHOLE, "partners": _TEXT}
        mark["flip_pairs"] = list_of(list_of(_WHOLE))
        return features | {"file_name": _TEXT, "height": _WHOLE, "width": _WHOLE} | self._fields | {MARK: mark}

    def _label_feature(self, tried: list[Sample]) -> Feature:
        """A class keeps its id, so one that is not in use gets its number as a name."""
        names = self.classes.names
        if any(isinstance(sample.label, float) for sample in tried):
            return value("float64")
        if not names or min(names) < 0 or max(names) >= limits.CLASSES.value:
            return _WHOLE
        taken = set(names.values())
        unused = {n: f"unused ({n})" if str(n) in taken else str(n) for n in range(max(names) + 1)}
        return class_label((unused | names).values())

    def _object_features(self) -> Feature:
        each = {"bbox": _NUMBERS, "category": class_label(self.box_classes.names.values()), "name": _TEXT}
        each[AREA] = value("float64")
        optional = {
            "segmentation": ("polygons" in self.source_holds, list_of(_NUMBERS)),
            "mask_runs": ("instance_masks" in self.source_holds, _TEXT),
            "oriented_box": ("oriented_boxes" in self.source_holds, _NUMBERS),
            "keypoints": (bool(self.skeleton.points), _NUMBERS),
        }
        each |= {name: feature for name, (is_held, feature) in optional.items() if is_held}
        return {name: list_of(feature) for name, feature in each.items()} | self._box_fields

    def shard_name(self, split: str, number: int, total: int) -> str:
        return f"data/{split}-{number:05}-of-{total:05}.parquet"

    def folders(self, split: str) -> list[str]:
        return ["data"]

    def encode(self, copy: Copy) -> Item:
        row = self.row_of(copy)
        values, warnings = row.values, row.warnings
        self._require_room_for(values.get("label"))
        _fit_fields(values, self._fields, OF_A_ROW, warnings)
        if objects := values.get("objects"):
            _fit_fields(objects, self._box_fields, (*OF_OBJECTS, AREA), warnings)
            objects["category"] = [self._categories[number] for number in objects["category"]]
        warnings += [_unforeseen(name) for name in row.layers if name not in self._layers]
        values["image"], values["mask"] = _file(row.picture, copy), row.mask and _file(row.mask, copy)
        values["layers"] = {name: _file(data, copy) for name, data in row.layers.items()}
        size = len(row.picture) + len(row.mask or b"") + sum(map(len, row.layers.values()))
        size += _BYTES_OF_VALUES + (_BYTES_OF_A_BOX * len(objects["bbox"]) if objects else 0)
        return Item(_Row(values, size), size, warnings=warnings)

    def _require_room_for(self, label: int | float | None) -> None:
        feature = self._features.get("label", {})
        if isinstance(label, float) and feature.get("dtype") != "float64":
            raise RecordError(f"its label is {label:g}, and those of the first records are whole numbers.")
        if feature.get("_type") == "ClassLabel" and isinstance(label, int) and label != NO_LABEL:
            self.classes.id_of(label, None)

    @contextmanager
    def open_shard(self, stream: IO[bytes]) -> Iterator[Callable[[_Row], object]]:
        import pyarrow.parquet  # Slow to import, and most exports do not need it.

        ours = {CLASS_IDS: list(self._categories), "classes": self.classes.names}
        metadata = {"huggingface": json.dumps({"info": {"features": self._features}}), MARK: json.dumps(ours)}
        schema = pyarrow.schema(arrow_type(self._features), metadata)
        group: list[dict[str, Any]] = []
        size = 0

        def append(row: _Row) -> None:
            nonlocal size
            group.append(row.values)
            size += row.size
            if size >= _GROUP_BYTES or len(group) >= _GROUP_ROWS:
                flush()

        def flush() -> None:
            nonlocal size
            if group:
                writer.write_table(pyarrow.Table.from_pylist(group, schema))
            group.clear()
            size = 0

        # Image files are compressed already, and their least and greatest values tell nothing.
        options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
        with pyarrow.parquet.ParquetWriter(stream, schema, **options) as writer:
            yield append
            flush()

    def loading_code(self, shard_count: int) -> str:
        return f'from datasets import load_dataset\ndataset = load_dataset(folder, split="{self.first_split}")'


WRITER = ParquetWriter


def _file(data: bytes, copy: Copy) -> dict[str, Any]:
    """The path is a number, since loaders may take a name from the data for a file of this machine."""
    return {"bytes": data, "path": f"{copy.slot:06}.{ending_of(data)}"}


def _fit_fields(
    values: dict[str, Any], features: Mapping[str, Feature], others: Collection[str], warnings: list[str]
) -> None:
    for name in [name for name in values if name not in others]:
        try:
            values[name] = fitted(values[name], features[name])
        except (KeyError, TypeError):
            if values.pop(name) not in (None, []):
                warnings.append(_unforeseen(name))


def _unforeseen(name: str) -> str:
    return f'"{name}" was left out, since the first records lack it or have it with another type'
