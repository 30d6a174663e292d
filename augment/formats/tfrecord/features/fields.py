"""The features that play no role: a record's other values, and each box's."""

from typing import Any

from augment.core.arrays import Array
from augment.formats.tfrecord.features.boxes import is_per_box, per_box_values
from augment.formats.tfrecord.schema import OBJECT_PREFIX, OWN_PREFIX, Schema
from tfrecord_io import Example


def box_field_name(key: str, keys: list[str]) -> str:
    """Its name under the API's prefix, as `difficult`, unless that is the key of another feature."""
    short = key.removeprefix(OBJECT_PREFIX)
    return key if short in keys else short


def read_fields(
    example: Example, keys: list[str], schema: Schema, box_count: int
) -> tuple[dict[str, Any], dict[str, Array]]:
    """A record's single value is a scalar."""
    fields, box_fields, role_keys = {}, {}, schema.role_keys
    for key in keys:
        if key in role_keys or key.startswith(OWN_PREFIX):
            continue
        values = example[key]
        if is_per_box(key, schema) and (rows := per_box_values(values, box_count)) is not None:
            box_fields[box_field_name(key, keys)] = rows[:, 0] if rows.shape[1] == 1 else rows
        else:
            fields[key] = values.item() if len(values) == 1 else values
    return fields, box_fields
