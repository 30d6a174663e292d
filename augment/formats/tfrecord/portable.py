"""Making a loose file fit for a record, where TensorFlow will be the one to decode it."""

from dataclasses import replace

from augment.core import codecs
from augment.formats.tfrecord.schema import Schema
from augment.formats.tfrecord.stored_pixels import stored_bytes, write_stored
from tfrecord_io import Example


def make_portable(example: Example, schema: Schema, quality: int = 95) -> Example:
    """Keeps the bytes, unless TensorFlow would fail on them, or would leave the picture lying on its side."""
    if schema.upright and schema.image:
        data = stored_bytes(example, schema.image)
        header = codecs.read_header(data)
        example["image/height"], example["image/width"] = header.upright_size
        if header.orientation > 1 or header.format not in codecs.TENSORFLOW_FORMATS:
            name, pixels = "jpeg" if header.format == "jpeg" else "png", codecs.decode(data, upright=True)
            if pixels.dtype.itemsize > 2:
                pixels = (pixels * (65535 if pixels.dtype.kind == "f" else 1)).clip(0, 65535).astype("uint16")
            write_stored(example, replace(schema.image, format=name), pixels, quality)
            example["image/format"] = name
    return example
