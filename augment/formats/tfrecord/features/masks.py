"""The mask, the layers and the instance masks: all that has a value for each pixel of the picture."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from augment.core import codecs
from augment.core.arrays import Array, Size
from augment.core.errors import RecordError
from augment.core.objects import check_mask_stack
from augment.formats.tfrecord.features.pixels import NOTHING, read_stored, write_stored
from augment.formats.tfrecord.schema import LAYER_PREFIX, Pixels, Schema
from tfrecord_io import Example


def read_map(example: Example, pixels: Pixels | None, size: Size) -> Array | None:
    """H×W, or H×W×C. None where the record has none."""
    if not pixels or not len(values := example.get(pixels.key, NOTHING)) or values[0] == b"":
        return None
    stored = read_stored(example, pixels, like=size)
    return stored[..., 0] if stored.shape[2] == 1 else stored


def write_map(example: Example, pixels: Pixels, values: Array) -> None:
    values = np.atleast_3d(values)
    if pixels.storage == "encoded":
        pixels, values = replace(pixels, format="png"), values.astype(np.uint16) if values.itemsize > 2 else values
    write_stored(example, pixels, values)


def layer_features(keys: list[str], schema: Schema) -> dict[str, Pixels]:
    """By the layer's name: those that were detected, and those among `keys` that an export added."""
    added = {key.removeprefix(LAYER_PREFIX): Pixels(key, "tensor") for key in keys if key.startswith(LAYER_PREFIX)}
    return {pixels.key: pixels for pixels in schema.layers} | added if schema.layers else added


def read_layers(example: Example, features: dict[str, Pixels], size: Size) -> dict[str, Array]:
    """Those that decode."""
    layers = {}
    for name, pixels in features.items():
        with suppress(RecordError):
            if (values := read_map(example, pixels, size)) is not None:
                layers[name] = values
    return layers


def has_instance_masks(example: Example, schema: Schema, count: int) -> bool:
    key = schema.instance_masks
    return bool(key and key in example and (not count or len(example[key])))


def read_instance_masks(example: Example, key: str, size: Size, count: int, rows: Array) -> Array:
    """These rows of the masks of `count` boxes."""
    stored = example[key]
    if stored.dtype != object and stored.size == count * size[0] * size[1]:
        return stored.reshape(count, *size)[rows]
    if stored.dtype == object and len(stored) == count:
        check_mask_stack(count, size)
        files = stored[rows]
        if all(codecs.read_header(data)[1:3] == size for data in files if data):
            masks = [codecs.decode(data, ids=True)[..., 0] if data else np.zeros(size, np.uint8) for data in files]
            if all(mask.shape == size for mask in masks):
                return np.array(masks, None if masks else np.uint8).reshape(len(rows), *size)
    raise RecordError(f'"{key}" does not hold one mask of the image\'s size for each box.', "box_lists")


def write_instance_masks(example: Example, key: str, masks: Array, effort: int = 3) -> None:
    """As PNG files, unless the feature is a list of numbers."""
    if key in example and example.kind(key) != "bytes":
        example[key] = masks
    else:
        example[key] = np.array([codecs.encode_png(mask[..., None], effort) for mask in masks], object)


def fill_empty_masks(example: Example, key: str, size: Size) -> None:
    """TensorFlow cannot decode the empty string that a new box gets."""
    if example.kind(key) == "bytes":
        blank = codecs.encode_png(np.zeros((*size, 1), np.uint8))
        example[key] = np.array([data or blank for data in example[key]], object)
