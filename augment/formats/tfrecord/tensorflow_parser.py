"""The lines of TensorFlow that parse a source's records."""

from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from augment.core.codecs import palette_ids
from augment.core.errors import AugscopeError, RecordError, RemediableError
from augment.core.remedies import RunCommand
from augment.formats.contents import Contents
from augment.formats.tfrecord.contents import ExampleContents
from augment.formats.tfrecord.features.masks import layer_features
from augment.formats.tfrecord.features.pixels import stored_bytes
from augment.formats.tfrecord.parts import Shard
from augment.formats.tfrecord.schema import (
    LABEL_VECTOR_KEY,
    LAYER_PREFIX,
    ORIENTED_BOXES_KEY,
    POLYGONS_KEY,
    Boxes,
    Pixels,
    Schema,
)
from augment.storage.remote import is_url
from tfrecord_io import Example
from tfrecord_io.tensor import parse_tensor

_RECORDS_SEEN = 64
Fields = dict[str, str | dict[str, str]]
"""For each key of a sample, the expression that gives it, or one for each name under it."""


class Parsing(NamedTuple):
    files: dict[str, list[tuple[str, str, int]]]
    counts: dict[str, int]
    specs: dict[str, str]
    statements: list[str]
    fields: Fields


def parsing_code(contents: Contents, path: str) -> Parsing:
    shards = [part for part in contents.parts if isinstance(part, Shard) and not part.file.member]
    if not isinstance(contents, ExampleContents) or len(shards) < len(contents.parts):
        raise RemediableError("The generated reader is for TFRecord files.", RunCommand(f"To convert {path}", "export"))
    schema = contents.schema
    if schema.image is None or schema.sequence:
        raise AugscopeError(f"The generated reader needs one picture in each record, which {path} does not have.")
    parser = _Parser(schema, shards)
    fields = parser.fields(schema, schema.image)
    return Parsing(*_files(shards), parser.specs, parser.statements, fields)


def _files(shards: list[Shard]) -> tuple[dict[str, list[tuple[str, str, int]]], dict[str, int]]:
    files: dict[str, list[tuple[str, str, int]]] = {}
    counts: dict[str, int] = {}
    for shard in shards:
        split, location = shard.split or "data", shard.file.location
        compression = shard.records.compression.upper().replace("NONE", "")
        path = location if is_url(location) else str(Path(location).absolute())
        files.setdefault(split, []).append((path, compression, counts.get(split, 0)))
        counts[split] = counts.get(split, 0) + len(shard)
    return files, counts


class _Parser:
    """Collects the feature spec while the expressions that use it are written."""

    def __init__(self, schema: Schema, shards: list[Shard]) -> None:
        self.specs: dict[str, str] = {}
        self.statements: list[str] = []
        self.palettes: dict[str, dict[int, int]] = {}
        self.allows_missing = False
        """For the layers, so that a record without one stops nobody who has not asked for them."""
        self.common_keys: set[str] | None = None
        self.kinds: dict[str, str] = {}
        self.tensor_dtypes: dict[str, str] = {}
        for load in islice((load for shard in shards for load in shard.scan()), _RECORDS_SEEN):
            with suppress(RecordError):
                self._learn_kinds(schema, load().example)

    def _learn_kinds(self, schema: Schema, example: Example) -> None:
        self.common_keys = set(example) if self.common_keys is None else self.common_keys & set(example)
        for pixels in filter(None, (schema.mask, *schema.layers)):
            if pixels.storage == "encoded" and pixels.key in example:
                self.palettes.setdefault(pixels.key, {}).update(palette_ids(stored_bytes(example, pixels)))
        for key in example:
            if (kind := example.kind(key)) and key not in self.kinds:
                self.kinds[key] = {"bytes": "string", "float": "float32", "int64": "int64"}[kind]
                if kind == "bytes" and len(example[key]) and (tensor := parse_tensor(example[key][0])) is not None:
                    self.tensor_dtypes[key] = tensor.dtype.name

    def one(self, key: str) -> str:
        kind = self.kinds.get(key, "int64")
        default = f", {'' if kind == 'string' else 0!r}" if self.allows_missing else ""
        self.specs.setdefault(key, f"tf.io.FixedLenFeature([], tf.{kind}{default})")
        return f"features[{key!a}]"

    def many(self, key: str, absent_kind: str = "float32") -> str:
        if key in self.tensor_dtypes:
            return f"tf.reshape(tf.io.parse_tensor({self.one(key)}, tf.{self.tensor_dtypes[key]}), [-1])"
        self.specs[key] = (
            f"tf.io.FixedLenSequenceFeature([], tf.{self.kinds.get(key, absent_kind)}, allow_missing=True)"
        )
        return f"features[{key!a}]"

    def fields(self, schema: Schema, image: Pixels) -> Fields:
        self.statements.append(f"image = {self.pixels(image)}")
        fields: Fields = {"image": "image"}
        if image.range:
            low, high = map(float, image.range)
            fields["image"] = f"(tf.cast(image, tf.float32) - {low!r}) / {high - low!r}"
        elif image.dtype not in ("uint8", "uint16", "float32"):
            fields["image"] = f"tf.cast(image, tf.{'float32' if 'float' in image.dtype else 'uint8'})"
        if schema.label:
            fields["label"] = self.label(schema.label, schema.one_hot)
        elif schema.label_text:
            fields["label"] = self.one(schema.label_text)
        if schema.boxes:
            fields["boxes"] = self.boxes(schema.boxes)
        if schema.box_label:
            fields["box_labels"] = f"tf.cast({self.many(schema.box_label, 'int64')}, tf.int64)"
        if schema.mask:
            fields["mask"] = self.map(schema.mask)
        if schema.boxes and (key := schema.instance_masks):
            masks = self.many(key, "string")
            if self.kinds.get(key, "string") == "string":
                masks = f"decode_masks({masks}, tf.shape(boxes)[0], image)"
            fields["instance_masks"] = f"tf.reshape({masks}, [-1, *size_of(image)])"
        if schema.keypoints:
            y, x, *seen = (self.many(key) for key in schema.keypoints)
            points = f"tf.stack([{y}, {x}, tf.cast({seen[0] if seen else f'tf.math.is_finite({y})'}, tf.float32)], 1)"
            count = "tf.shape(boxes)[0]"
            fields["keypoints"] = f"tf.reshape({points}, [{count}, tf.size({y}) // tf.maximum({count}, 1), 3])"
        return fields | self.further_fields(schema)

    def further_fields(self, schema: Schema) -> Fields:
        """A tensor cannot be absent, so these are read only if every record seen has them. Polygons can be empty."""
        fields, keys = Fields(), sorted(self.common_keys or ())
        if LABEL_VECTOR_KEY in keys:
            fields["label_vector"] = self.many(LABEL_VECTOR_KEY)
        if schema.boxes and ORIENTED_BOXES_KEY in keys:
            fields["oriented_boxes"] = f"tf.reshape({self.many(ORIENTED_BOXES_KEY)}, [-1, 4, 2])"
        if schema.boxes and POLYGONS_KEY in self.kinds:
            self.tensor_dtypes.pop(POLYGONS_KEY, None)
            fields["polygons"] = f"unpack_polygons({self.many(POLYGONS_KEY)}, tf.shape(boxes)[0])"
        if layers := {name: pixels for name, pixels in layer_features(keys, schema).items() if pixels.key in keys}:
            self.allows_missing = True
            fields["layers"] = {name: self.map(pixels) for name, pixels in layers.items()}
        return fields

    def map(self, pixels: Pixels) -> str:
        if pixels.key.startswith(LAYER_PREFIX):
            stored = f"tf.io.parse_tensor({self.one(pixels.key)}, tf.{self.tensor_dtypes.get(pixels.key, 'float32')})"
            return f"as_picture({stored}, channels_first=False)"
        values = self.pixels(pixels, is_mask=True)
        return f"palette_ids({values}, {palette})" if (palette := self.palettes.get(pixels.key)) else values

    def label(self, key: str, one_hot: str | None) -> str:
        if one_hot:
            values = self.many(key) if one_hot == "list" else f"tf.io.decode_raw({self.one(key)}, tf.{one_hot})"
            return f"tf.argmax({values})"
        return f"{self.many(key)}[0]" if key in self.tensor_dtypes else self.one(key)

    def boxes(self, boxes: Boxes) -> str:
        columns = [self.many(key) for key in boxes.keys]
        rows = f"tf.reshape({columns[0]}, [-1, 4])"
        if len(columns) == 4:
            rows = "tf.stack([\n" + "".join(f"        {column},\n" for column in columns) + "    ], 1)"
        self.statements.append(f"boxes = tf.cast({rows}, tf.float32)")
        if boxes.layout != "yxyx":
            self.statements.append("first, second = tf.gather(boxes, [1, 0], axis=1), tf.gather(boxes, [3, 2], axis=1)")
            if boxes.layout == "cxcywh":
                self.statements.append("first -= second / 2")
            self.statements.append(
                f"boxes = tf.concat([first, {'second' if boxes.layout == 'xyxy' else 'first + second'}], 1)"
            )
        return "tf.cast(to_double(boxes) / to_double(size_of(image) * 2), tf.float32)" if boxes.in_pixels else "boxes"

    def pixels(self, pixels: Pixels, is_mask: bool = False) -> str:
        if pixels.storage == "list":
            values = self.many(pixels.key)
        else:
            values = self.one(pixels.key)
            values = f"decode_base64({values})" if pixels.wrapping else values
        if pixels.storage == "encoded":
            return (
                f"tf.io.decode_png({values}, dtype=tf.uint16)"
                if pixels.dtype == "uint16"
                else f"decode_image({values})"
            )
        if pixels.storage == "tensor":
            values = f"tf.io.parse_tensor({values}, tf.{pixels.dtype})"
        elif pixels.storage == "raw":
            values = f"tf.io.decode_raw({values}, tf.{pixels.dtype})"
        if pixels.shape:
            sides = [str(side) for side in pixels.shape]
        elif pixels.size_keys:
            sides = [*(f"tf.cast({self.one(key)}, tf.int32)" for key in pixels.size_keys), "-1"]
        elif is_mask and not pixels.shape_key:
            sides = ["*size_of(image)", "-1"]
        else:
            shaped = f"tf.reshape({values}, {self.many(pixels.shape_key)})" if pixels.shape_key else values
            return f"as_picture({shaped}, channels_first={pixels.channels_first})"
        if pixels.channels_first:
            return f"tf.transpose(tf.reshape({values}, [{', '.join([sides[-1], *sides[:-1]])}]), [1, 2, 0])"
        return f"tf.reshape({values}, [{', '.join(sides)}])"
