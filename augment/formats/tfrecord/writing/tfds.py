"""The files by which TensorFlow Datasets loads a folder, for an export of one that it wrote."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from augment.core.errors import AugscopeError
from augment.core.remedies import ClearOption, Message
from augment.core.text import load_json
from augment.formats.documents import MALFORMED
from augment.formats.tfrecord.features.boxes import is_per_box
from augment.formats.tfrecord.record import ExampleRecord
from augment.formats.tfrecord.schema import OWN_PREFIX, Pixels, Schema
from augment.formats.writer import Finished, Setup
from tfrecord_io import Example

INFO, FEATURES = "dataset_info.json", "features.json"
Feature = dict[str, Any]
_OF_THE_DATASET = ("name", "version", "description", "citation", "location", "supervisedKeys", "redistributionInfo")
_DTYPES = {"bytes": "string", "float": "float32", "int64": "int64"}
_PACKAGE = "tensorflow_datasets.core.features"


class NotLoadableError(Exception):
    """The export can be written, and TensorFlow Datasets could not read it."""

    def __init__(self, reason: str, *remedies: ClearOption) -> None:
        self.message = Message(f"TensorFlow Datasets will not load this export, since {reason}.", remedies)


class TfdsFolder:
    def __init__(self, setup: Setup, source: Schema, target: Schema, examples: Sequence[Example]) -> None:
        """Raises `NotLoadableError`."""
        files = {file.path.name: file for file in setup.contents.side_files}
        self._target, self._dropped, self._augmentation = target, setup.options.drop, setup.augmentation
        self._lone_split = setup.contents.parts[0].split or "train"
        _require_loadable(setup, source, target)
        try:
            self._info = {key: value for key, value in load_json(files[INFO].text()).items() if key in _OF_THE_DATASET}
            stated = load_json(files[FEATURES].text()) if FEATURES in files else {}
            # Releases before 4.5 describe the features otherwise, or not at all.
            features = stated if "featuresDict" in stated else _described(examples, source, setup.contents.classes)
            self._features = self._as_exported(features, "")
            self._labels = {name: file.read() for name, file in files.items() if name.endswith(".labels.txt")}
        except (AugscopeError, *MALFORMED):
            raise NotLoadableError(f"the source's {INFO} or {FEATURES} is damaged") from None
        if any(key in self._dropped for key in _supervised_keys(self._info.get("supervisedKeys"))):
            del self._info["supervisedKeys"]

    def _as_exported(self, feature: Feature, key: str) -> Feature:
        if "featuresDict" in feature:
            inner = {name: (f"{key}/{name}" if key else name, found) for name, found in _members(feature).items()}
            kept = {
                name: self._as_exported(found, at) for name, (at, found) in inner.items() if at not in self._dropped
            }
            return feature | {"featuresDict": {"features": kept}}
        if "sequence" in feature:
            sequence = feature["sequence"] | {"feature": self._as_exported(feature["sequence"]["feature"], key)}
            return feature | {"sequence": sequence | ({"length": "-1"} if is_per_box(key, self._target) else {})}
        pixels = (self._target.image, self._target.mask, *self._target.layers)
        if "image" in feature and (found := next((one for one in pixels if one and one.key == key), None)):
            return feature | {"image": self._picture(feature["image"], found)}
        return feature

    def _picture(self, image: Feature, pixels: Pixels) -> Feature:
        """The library refuses a picture that is not of the size which it was told."""
        *size, channels = image["shape"]["dimensions"]
        if self._augmentation and self._augmentation.moves_pixels:
            size = ["-1", "-1"]
        if self._augmentation and self._augmentation.channels and pixels is self._target.image:
            channels = str(self._augmentation.channels)
        kept = {key: value for key, value in image.items() if key != "encodingFormat"}
        return kept | {"shape": {"dimensions": [*size, channels]}}

    def names(self) -> list[str]:
        return [*self._labels, FEATURES, INFO]

    def files(self, finished: Finished) -> Iterator[tuple[str, Iterable[bytes]]]:
        splits = []
        for name in dict.fromkeys(shard.split for shard in finished.shards):
            shards = [shard for shard in finished.shards if shard.split == name]
            splits.append(
                {
                    "name": self.split_name(name),
                    "shardLengths": [str(shard.records) for shard in shards],
                    "numBytes": str(sum(shard.file.size for shard in shards)),
                    "filepathTemplate": f"{name}.tfrecords-{{SHARD_X_OF_Y}}",
                }
            )
        info = self._info | {"fileFormat": "tfrecord", "splits": splits}
        yield from ((name, [text]) for name, text in self._labels.items())
        yield from (
            (name, [json.dumps(found, indent=1).encode()]) for name, found in ((FEATURES, self._features), (INFO, info))
        )

    def split_name(self, split: str) -> str:
        return self._lone_split if split == "data" else split


def is_tfds_folder(setup: Setup) -> bool:
    return any(file.path.name == INFO for file in setup.contents.side_files)


def _require_loadable(setup: Setup, source: Schema, target: Schema) -> None:
    if setup.options.compression != "none":
        raise NotLoadableError("it reads no compressed shards", ClearOption("To let it", "compression"))
    if source.image is None or target.image is None:
        return
    if source.image.storage != target.image.storage:
        raise NotLoadableError("the picture is no longer stored as it expects", ClearOption("To let it", "encoding"))
    is_tensor, augmentation = source.image.storage != "encoded", setup.augmentation
    if is_tensor and augmentation and not (source.image.shape and augmentation.keeps_shape(source.image.shape)):
        raise NotLoadableError("the picture is a tensor, whose shape changes")


def _members(feature: Feature) -> dict[str, Feature]:
    return dict(feature["featuresDict"]["features"])


def _supervised_keys(found: Any) -> list[str]:
    return re.findall(r'"(?:input|output|featureKey)": "([^"]*)"', json.dumps(found))


def _described(examples: Sequence[Example], schema: Schema, classes: dict[int, str]) -> Feature:
    """One feature for each key that the records have."""
    features = {}
    for key in sorted({key for example in examples for key in example if not key.startswith(OWN_PREFIX)}):
        having = [example for example in examples if example.kind(key)]
        pixels = next((one for one in (schema.image, schema.mask) if one and one.key == key), None)
        if pixels and pixels.storage == "encoded":
            channels = ExampleRecord(having[0], schema).shape()[2] if pixels is schema.image else 1
            image = {"shape": {"dimensions": ["-1", "-1", str(channels)]}, "dtype": "uint8"}
            features[key] = {"pythonClassName": f"{_PACKAGE}.image_feature.Image", "image": image}
        elif key == schema.label and classes and not schema.one_hot:
            label = {"numClasses": str(max(classes) + 1)}
            features[key] = {"pythonClassName": f"{_PACKAGE}.class_label_feature.ClassLabel", "classLabel": label}
        elif having:
            is_single = not is_per_box(key, schema) and all(len(example.get(key, ())) == 1 for example in examples)
            tensor = {"shape": {"dimensions": [] if is_single else ["-1"]}, "dtype": _DTYPES[having[0].kind(key) or ""]}
            features[key] = {
                "pythonClassName": f"{_PACKAGE}.tensor_feature.Tensor",
                "tensor": tensor | {"encoding": "none"},
            }
    return {"pythonClassName": f"{_PACKAGE}.features_dict.FeaturesDict", "featuresDict": {"features": features}}
