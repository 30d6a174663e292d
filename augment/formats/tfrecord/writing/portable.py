"""Storing anew the image files that TensorFlow would decode to other values than those that were shown."""

from dataclasses import replace

import numpy as np

from augment.core import codecs
from augment.formats.record import Record
from augment.formats.tfrecord.features.masks import read_map, write_map
from augment.formats.tfrecord.features.pixels import NOTHING, stored_bytes, write_stored
from augment.formats.tfrecord.record import ExampleRecord
from augment.formats.tfrecord.schema import API_IMAGE, Pixels, Schema
from augment.formats.tfrecord.writing.conversion import as_example
from tfrecord_io import Example
from tfrecord_io.tensor import serialize_tensor

PORTABLE_FORMATS = ("jpeg", "png")
"""TensorFlow refuses some files of every other format, or decodes them to other pixels or another rank."""


def portable_example(record: Record, quality: int = 95) -> Example:
    """The record as a new Example. A loose file keeps its bytes, unless TensorFlow might decode them otherwise."""
    if isinstance(record, ExampleRecord):
        return record.example.copy()
    example, data = as_example(record), record.image_file() or b""
    header = codecs.read_header(data)
    example["image/height"], example["image/width"] = header.upright_size
    if header.deep_type:
        example[API_IMAGE.key], example["image/format"] = serialize_tensor(codecs.decode(data)), "raw"
    elif header.orientation > 1 or not _is_portable(data, header):
        name, pixels = "jpeg" if header.format == "jpeg" else "png", codecs.decode(data, upright=True)
        pixels = pixels.astype(np.uint16) if pixels.itemsize > 2 else pixels  # Pillow widens a 16-bit PGM.
        write_stored(example, replace(API_IMAGE, format=name), pixels, quality)
        example["image/format"] = name
    return example


def make_row_portable(example: Example, schema: Schema) -> None:
    """For a row of a tar, a Parquet file or a table. The files in a TFRecord source are the user's choice, and stay."""
    image = schema.image
    if image and (data := _only_file(example, image)) and not _is_portable(data, codecs.read_header(data)):
        write_stored(example, replace(image, format="png"), codecs.decode(data))
    for pixels in filter(None, (schema.mask, *schema.layers)):
        data = _only_file(example, pixels)
        if data is None or codecs.is_grey_png(data):
            continue
        size = codecs.read_header(
            data, "the mask" if pixels is schema.mask else f'the layer "{pixels.key}"'
        ).upright_size
        if (values := read_map(example, pixels, size)) is not None:
            write_map(example, pixels, values)


def _only_file(example: Example, pixels: Pixels) -> bytes | None:
    values = example.get(pixels.key, NOTHING)
    is_one_file = pixels.storage == "encoded" and not pixels.bands and len(values) == 1 and values[0]
    return stored_bytes(example, pixels) if is_one_file else None


def _is_portable(data: bytes, header: codecs.Header) -> bool:
    """TensorFlow gives a PNG with a transparent colour an alpha channel, and Pillow does so only for a palette."""
    has_transparent_colour = header.format == "png" and header.mode != "P" and b"tRNS" in data[: data.find(b"IDAT")]
    return header.format in PORTABLE_FORMATS and not has_transparent_colour
