"""The expressions for a record's name and fields.

Each parses its own feature, so that one which differs from record to record stops nobody who has not asked for it.
"""

from typing import NamedTuple

from augment.core.objects import box_flags_among
from augment.formats.tfrecord.features.boxes import is_per_box
from augment.formats.tfrecord.features.fields import box_field_name
from augment.formats.tfrecord.schema import OWN_PREFIX, Schema, is_id
from augment.formats.tfrecord.tensorflow_parser.expressions import Expression, Fields, missing_value
from augment.formats.tfrecord.tensorflow_parser.seen import Seen


class FieldCode(NamedTuple):
    on_request: Fields
    ids: Fields
    box_flags: dict[str, str]


def field_code(schema: Schema, seen: Seen) -> FieldCode:
    taken = {*schema.role_keys, *(layer.key for layer in schema.layers)}
    keys = sorted(key for key in seen.kinds if key not in taken and not key.startswith(OWN_PREFIX))
    per_box = {box_field_name(key, keys): key for key in keys if is_per_box(key, schema) and key in seen.values_per_box}
    fields = {key: _of_record(key, seen) for key in keys if key not in per_box.values()}
    box_fields = {name: _of_boxes(key, seen) for name, key in per_box.items()}
    name = _of_record(schema.name, seen) if schema.name else None
    flags = [name for name, key in per_box.items() if seen.kinds[key] != "string" and seen.values_per_box[key] == 1]
    return FieldCode(
        _present(name=name, fields=fields, box_fields=box_fields),
        _present(name=name, fields={key: code for key, code in fields.items() if is_id(key) or key.endswith("UID")}),
        {flag: f"tf.cast({box_fields[name]}, tf.int64)" for flag, name in box_flags_among(flags).items()},
    )


def _present(**parts: Expression | None) -> Fields:
    return {key: value for key, value in parts.items() if value}


def _values(key: str, seen: Seen) -> str:
    return f"values_of(record, {key!a}, tf.{seen.kinds.get(key, 'string')})"


def _of_record(key: str, seen: Seen) -> str:
    if seen.most_values.get(key, 1) > 1 and key not in seen.tensor_dtypes:
        return _values(key, seen)
    return f"only_value({_values(key, seen)}, {missing_value(seen.kinds.get(key, 'string'))})"


def _of_boxes(key: str, seen: Seen) -> str:
    values, width = _values(key, seen), seen.values_per_box[key]
    if key in seen.tensor_dtypes:
        values = f"tensor_values({values}, tf.{seen.tensor_dtypes[key]})"
    return f"box_rows({values}, boxes, {[] if width == 1 else [width]})"
