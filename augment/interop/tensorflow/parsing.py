"""The lines of TensorFlow that parse a source's records."""

from pathlib import Path
from typing import NamedTuple

from augment.core.codecs import palette_ids
from augment.core.errors import AugscopeError, RecordError, RemediableError
from augment.core.remedies import RunCommand
from augment.datasets.record_set import Address, RecordSet
from augment.formats.parts import Shard
from augment.formats.tfrecord.schema import Boxes, Pixels, Schema
from augment.formats.tfrecord.stored_pixels import stored_bytes
from augment.storage.remote import is_url
from tfrecord_io.tensor import parse_tensor


class Parsing(NamedTuple):
    files: dict[str, list[tuple[str, str, int]]]
    counts: dict[str, int]
    specs: dict[str, str]
    statements: list[str]
    fields: dict[str, str]


def parsing_code(dataset: RecordSet) -> Parsing:
    schema, path = dataset.schema, dataset.source.path
    if dataset.format != "TFRecord" or any(isinstance(part, Shard) and part.file.member for part in dataset.parts):
        raise RemediableError("The generated reader is for TFRecord files.", RunCommand(f"To convert {path}", "export"))
    if schema.image is None or schema.sequence:
        raise AugscopeError(f"The generated reader needs one picture in each record, which {path} does not have.")
    parser = _Parser(dataset)
    fields = parser.fields(schema, schema.image)
    return Parsing(*_files(dataset), parser.specs, parser.statements, fields)


def _files(dataset: RecordSet) -> tuple[dict[str, list[tuple[str, str, int]]], dict[str, int]]:
    files: dict[str, list[tuple[str, str, int]]] = {}
    counts: dict[str, int] = {}
    for part in dataset.parts:
        if isinstance(part, Shard):
            split, location = part.split or "data", part.file.location
            compression = part.records.compression.upper().replace("NONE", "")
            path = location if is_url(location) else str(Path(location).absolute())
            files.setdefault(split, []).append((path, compression, counts.get(split, 0)))
            counts[split] = counts.get(split, 0) + len(part)
    return files, counts


class _Parser:
    """Collects the feature spec while the expressions that use it are written."""

    def __init__(self, dataset: RecordSet) -> None:
        self.specs: dict[str, str] = {}
        self.statements: list[str] = []
        self.palette: dict[int, int] = {}
        self.kinds: dict[str, str] = {}
        self.tensor_dtypes: dict[str, str] = {}
        for address, _ in zip(dataset.addresses(), range(64), strict=False):
            self._learn_kinds(dataset, address)

    def _learn_kinds(self, dataset: RecordSet, address: Address) -> None:
        try:
            example = dataset.example(address)
        except RecordError:
            return
        if (mask := dataset.schema.mask) and mask.storage == "encoded" and mask.key in example:
            self.palette |= palette_ids(stored_bytes(example, mask))
        for key in example:
            if (kind := example.kind(key)) and key not in self.kinds:
                self.kinds[key] = {"bytes": "string", "float": "float32", "int64": "int64"}[kind]
                if kind == "bytes" and len(example[key]) and (tensor := parse_tensor(example[key][0])) is not None:
                    self.tensor_dtypes[key] = tensor.dtype.name

    def one(self, key: str) -> str:
        self.specs[key] = f"tf.io.FixedLenFeature([], tf.{self.kinds.get(key, 'int64')})"
        return f"features[{key!a}]"

    def many(self, key: str, absent_kind: str = "float32") -> str:
        if key in self.tensor_dtypes:
            return f"tf.reshape(tf.io.parse_tensor({self.one(key)}, tf.{self.tensor_dtypes[key]}), [-1])"
        self.specs[key] = (
            f"tf.io.FixedLenSequenceFeature([], tf.{self.kinds.get(key, absent_kind)}, allow_missing=True)"
        )
        return f"features[{key!a}]"

    def fields(self, schema: Schema, image: Pixels) -> dict[str, str]:
        self.statements.append(f"image = {self.pixels(image)}")
        fields = {"image": "image"}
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
            fields["mask"] = self.pixels(schema.mask, is_mask=True)
            if self.palette:
                self.statements.append(f"palette = {self.palette}")
                fields["mask"] = f"palette_ids({fields['mask']}, palette)"
        if schema.boxes and (key := schema.instance_masks):
            masks = self.many(key, "string")
            if self.kinds.get(key, "string") == "string":
                masks = f"tf.map_fn(lambda png: tf.io.decode_png(png, 1), {masks}, fn_output_signature=tf.uint8)"
            fields["instance_masks"] = f"tf.reshape({masks}, [-1, *size_of(image)])"
        if schema.keypoints:
            y, x, *seen = (self.many(key) for key in schema.keypoints)
            points = f"tf.stack([{y}, {x}, tf.cast({seen[0] if seen else f'tf.math.is_finite({y})'}, tf.float32)], 1)"
            count = "tf.shape(boxes)[0]"
            fields["keypoints"] = f"tf.reshape({points}, [{count}, tf.size({y}) // tf.maximum({count}, 1), 3])"
        return fields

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
