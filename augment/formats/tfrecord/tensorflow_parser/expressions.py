"""The expressions that give a sample's picture and annotations."""

from collections.abc import Mapping
from dataclasses import replace

from augment.formats.tfrecord.features.masks import layer_features
from augment.formats.tfrecord.schema import (
    LABEL_VECTOR_KEY,
    LAYER_PREFIX,
    ORIENTED_BOXES_KEY,
    POLYGONS_KEY,
    Boxes,
    LabelVector,
    Landmarks,
    Pixels,
    Schema,
)
from augment.formats.tfrecord.tensorflow_parser.seen import Seen

Expression = str | dict[str, str]
"""What gives one key of a sample: an expression, or one for each name under it."""
Fields = dict[str, Expression]


def missing_value(dtype: str) -> str:
    """What stands for a value that a record lacks, since a tensor cannot be absent."""
    return "''" if dtype == "string" else "float('nan')" if "float" in dtype else "-1"


class Parser:
    """Collects the feature spec while the expressions that use it are written."""

    def __init__(self, schema: Schema, seen: Seen) -> None:
        self.schema, self.seen = schema, seen
        self.specs: dict[str, str] = {}
        self.statements: list[str] = []
        self.allows_missing = False
        """Set once the picture is parsed: a record may lack anything else."""

    def one(self, key: str, absent_kind: str = "int64") -> str:
        kind = self.seen.kinds.get(key, absent_kind)
        default = f", {'' if kind == 'string' else 0!r}" if self.allows_missing else ""
        self.specs.setdefault(key, f"tf.io.FixedLenFeature([], tf.{kind}{default})")
        return f"features[{key!a}]"

    def listed(self, key: str, absent_kind: str) -> str:
        kind = self.seen.kinds.get(key, absent_kind)
        self.specs[key] = f"tf.io.FixedLenSequenceFeature([], tf.{kind}, allow_missing=True)"
        return f"features[{key!a}]"

    def many(self, key: str, absent_kind: str = "float32") -> str:
        values, dtype = self.listed(key, absent_kind), self.seen.tensor_dtypes.get(key)
        return f"tensor_values({values}, tf.{dtype})" if dtype else values

    def fields(self, image: Pixels, min_side: int) -> Fields:
        schema = self.schema
        if min_side and image.storage == "encoded" and image.dtype == "uint8" and not image.bands:
            self.statements += [
                f"data = {self.stored(image)}",
                f"picture = decode_reduced(data, {min_side})",
                "image = full_frame(data, picture)",
            ]
            name, fields = "picture", Fields(image="picture", full_frame="image")
        else:
            self.statements.append(f"image = {self.pixels(image)}")
            name, fields = "image", Fields(image="image")
        self.allows_missing = True
        if image.range:
            low, high = map(float, image.range)
            fields["image"] = f"(tf.cast({name}, tf.float32) - {low!r}) / {high - low!r}"
        elif image.dtype not in ("uint8", "uint16", "float32"):
            fields["image"] = f"tf.cast(image, tf.{'float32' if 'float' in image.dtype else 'uint8'})"
        if schema.label:
            fields["label"] = self.label(schema.label, schema.one_hot)
        elif schema.label_text:
            fields["label"] = self.label_text(schema.label_text)
        if schema.boxes:
            fields["boxes"] = self.boxes(schema.boxes)
        if schema.box_label:
            fields["box_labels"] = f"tf.cast({self.many(schema.box_label, 'int64')}, tf.int64)"
        if schema.mask:
            fields["mask"] = self.map(schema.mask, "MASK_FILL")
        if schema.boxes and schema.instance_masks:
            fields["instance_masks"] = self.object_masks(schema.instance_masks)
        if schema.boxes and schema.keypoints:
            fields["keypoints"] = self.keypoints(schema.keypoints)
        elif schema.landmarks and (schema.boxes or not schema.landmarks.per_box):
            fields["keypoints"] = self.landmarks(schema.landmarks)
        if vector := LabelVector(LABEL_VECTOR_KEY) if LABEL_VECTOR_KEY in self.seen.kinds else schema.vector:
            fields["label_vector"] = self.label_vector(vector)
        if schema.boxes and ORIENTED_BOXES_KEY in self.seen.kinds and not self.seen.has_upright_boxes_alone:
            fields["oriented_boxes"] = f"tf.reshape({self.many(ORIENTED_BOXES_KEY)}, [-1, 4, 2])"
        return fields

    def classes_by_id(self, classes: Mapping[int, str], box_classes: Mapping[int, str]) -> Fields:
        """Those that the records give by name alone."""

        def ids(texts: str, names: Mapping[int, str]) -> str:
            return f"class_ids({texts}, { {name.encode(): number for number, name in names.items()}!a})"

        schema, fields = self.schema, Fields()
        if schema.label_text and not schema.label:
            fields["label"] = ids(self.label_text(schema.label_text), classes)
        if schema.boxes and schema.box_text and not schema.box_label:
            fields["box_labels"] = ids(self.listed(schema.box_text, "string"), box_classes)
        return fields

    def outlines_and_layers(self) -> Fields:
        fields = Fields()
        if self.schema.boxes and POLYGONS_KEY in self.seen.kinds:
            fields["polygons"] = f"unpack_polygons({self.listed(POLYGONS_KEY, 'string')}, tf.shape(boxes)[0])"
        layers = layer_features(sorted(self.seen.kinds), self.schema)
        if present := {name: self.map(pixels, "0") for name, pixels in layers.items() if pixels.key in self.seen.kinds}:
            fields["layers"] = present
        return fields

    def map(self, pixels: Pixels, fill: str) -> str:
        """A record without it gets one that is all `fill`."""
        key, dtype = pixels.key, "uint16" if pixels.key in self.seen.deep_maps else pixels.dtype
        if pixels.one_file_each:
            return f"tf.cast(masks_as_channels({self.listed(key, 'string')}, image), tf.uint16)"
        if key.startswith(LAYER_PREFIX):
            dtype = self.seen.tensor_dtypes.get(key, "float32")
            values = f"as_picture(tf.io.parse_tensor({self.one(key, 'string')}, tf.{dtype}), channels_first=False)"
        else:
            values = self.pixels(replace(pixels, dtype=dtype), is_mask=True)
        if palette := self.seen.palettes.get(key):
            values = f"palette_ids({values}, {palette})"
        values = f"map_or_blank(features[{key!a}], lambda: {values}, image, tf.cast({fill}, tf.{dtype}))"
        return f"tf.cast({values}, tf.int32)" if pixels.holds_ids else values

    def stored_numbers(self, key: str, storage: str) -> str:
        if storage in ("list", "ids"):
            return self.many(key, "int64")
        return f"tf.io.decode_raw(tf.strings.reduce_join({self.listed(key, 'string')}), tf.{storage})"

    def label(self, key: str, one_hot: str | None) -> str:
        if one_hot:
            return f"only_value(tf.where({self.stored_numbers(key, one_hot)} > 0)[:, 0], -1)"
        dtype = self.seen.tensor_dtypes.get(key) or self.seen.kinds.get(key, "int64")
        return f"only_value({self.many(key, 'int64')}, {missing_value(dtype)})"

    def label_text(self, key: str) -> str:
        return f"only_value({self.listed(key, 'string')}, '')"

    def label_vector(self, vector: LabelVector) -> str:
        values = self.stored_numbers(vector.key, vector.storage)
        if vector.storage == "ids":
            return f"multi_hot({values}, {vector.size})"
        return f"padded({values}, {self.seen.vector_length})"

    def object_masks(self, key: str) -> str:
        storage = self.seen.mask_storage
        if storage == "files" and self.seen.kinds.get(key, "string") == "string":
            values = f"decode_masks({self.listed(key, 'string')})"
        else:
            values = self.stored_numbers(key, "uint8" if storage in ("raw", "raw_stack") else "list")
        return f"box_masks({values}, boxes, image)"

    def keypoints(self, keys: tuple[str, ...]) -> str:
        y, x, *seen = (self.many(key) for key in keys)
        points = f"tf.stack([{y}, {x}, tf.cast({seen[0] if seen else f'tf.math.is_finite({y})'}, tf.float32)], 1)"
        return f"box_points({points}, boxes, {self.seen.values_per_box.get(keys[0], 0)})"

    def landmarks(self, landmarks: Landmarks) -> str:
        lists, width = [f"to_double({self.many(key)})" for key in landmarks.keys], len(landmarks.order)
        if len(lists) == 1:
            rows = f"tf.reshape({lists[0]}, [-1, {width}])"
        else:
            columns = (f"tf.concat([{', '.join(lists[column::width])}], 0)" for column in range(width))
            rows = f"tf.stack([{', '.join(columns)}], 1)"
        scale = "size_of(image)" if landmarks.in_pixels else "(1, 1)"
        points = f"as_keypoints({rows}, {[landmarks.order.index(axis) for axis in 'yx']}, {scale})"
        if not landmarks.per_box:
            count = sum(self.seen.most_values.get(key, 0) for key in landmarks.keys) // width
            return f"points_or_unseen({points}, {count})"
        count = self.seen.values_per_box.get(landmarks.keys[0], 0) // (width if len(lists) == 1 else 1)
        return f"box_points({points}, boxes, {count})"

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

    def stored(self, pixels: Pixels) -> str:
        if pixels.storage == "list":
            return self.many(pixels.key, pixels.dtype)
        values = self.one(pixels.key, "string")
        return f"decode_base64({values})" if pixels.wrapping else values

    def pixels(self, pixels: Pixels, is_mask: bool = False) -> str:
        if pixels.bands:
            bands = "".join(f"        {self.pixels(pixels.band(key))},\n" for key in pixels.bands)
            return f"tf.concat([\n{bands}    ], 2)"
        values = self.stored(pixels)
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
