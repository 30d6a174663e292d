"""Writing a picture into an Example, and renewing the features that describe it: its format and its hash."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

from augment.core import codecs
from augment.core.arrays import Array
from augment.core.errors import RecordError
from augment.core.remedies import SetOption
from augment.formats.tfrecord.features.pixels import from_unit, stored_bytes, write_stored
from augment.formats.tfrecord.schema import Pixels
from augment.formats.writer import Options
from tfrecord_io import Example
from tfrecord_io.example import listed

_JPEG = b"\xff\xd8"
_HASHES = {"sha256": hashlib.sha256, "sha1": hashlib.sha1, "md5": hashlib.md5}
_FORMAT_NAMES = {b"jpg": "jpeg"} | {
    name.encode(): name for name in (*codecs.TENSORFLOW_FORMATS, "raw", "tiff", "ppm", "avif", "heic")
}


class ImageWriter:
    def __init__(
        self, source: Pixels, target: Pixels, mask: Pixels | None, options: Options, keys: Iterable[str]
    ) -> None:
        """`keys` are the features seen in the source, among which are any that describe the image."""
        self.source, self.target, self.mask, self.options = source, target, mask, options
        last_words = {key: key.rpartition("/")[2].rpartition("_")[2].lower() for key in sorted(keys)}
        self._hash_keys = {key: word for key, word in last_words.items() if word in _HASHES}
        self._format_keys = [key for key, word in last_words.items() if word in ("format", "colorspace")]

    def write(self, example: Example, image: Array) -> None:
        """`example` still holds the source's picture."""
        pixels, files = self.target, listed(example, self.source.key) if self.source.storage == "encoded" else []
        if len(files) > 1:  # Only the first was read, and writing it back would lose the others.
            raise RecordError(
                f'"{self.source.key}" is a list of {len(files)} pictures. '
                "Store one in each record, or as a feature list."
            )
        stays_jpeg = pixels.format == "jpeg" and pixels.dtype == "uint8" and files and files[0].startswith(_JPEG)
        if pixels.storage == "encoded" and self.options.encoding == "auto" and not stays_jpeg:
            self.require_room_for(data := stored_bytes(example, self.source))
            pixels = _as_it_was(pixels, data, image.shape[2])
        hashes = {key: name for key, name in self._hash_keys.items() if _is_hash(example, key, name, self.source)}
        write_stored(example, pixels, from_unit(image, pixels), self.options.quality)
        for key, name in hashes.items() if pixels.storage != "list" else ():
            digest = _HASHES[name](example[pixels.key][0])
            example[key] = digest.digest() if len(example[key][0]) == digest.digest_size else digest.hexdigest()
        for key in self._format_keys:
            old = stated[0] if (stated := listed(example, key)) else None
            if isinstance(old, bytes) and (new := _described(key, old, self.mask, pixels, image.shape[2])) is not None:
                example[key] = new

    def require_room_for(self, image_file: bytes) -> None:
        """The storage was chosen by the first records, and a later one may be deeper."""
        if codecs.image_format(image_file) == "tiff" and (deep_type := codecs.read_header(image_file).deep_type):
            reason = f"unlike the first pictures, it has {deep_type} values or bands that no PNG can hold."
            raise RecordError(reason, remedies=(SetOption("To keep them", "encoding", "float32"),))

    def is_stored_so(self, image_file: bytes | None) -> bool:
        """Encoding a JPEG again would only lose detail, unless another quality is asked for."""
        if not image_file or self.source.wrapping or self.source.range or self.options.quality != Options().quality:
            return False
        return codecs.image_format(image_file) == self.options.encoding


def _as_it_was(pixels: Pixels, data: bytes, channels: int) -> Pixels:
    name = "jpeg" if data.startswith(_JPEG) else "png"
    deep = name == "png" and channels == 1 and codecs.read_header(data).mode[0] in "IF"
    dtype = "uint16" if deep else "uint8"
    return pixels if (name, dtype) == (pixels.format, pixels.dtype) else replace(pixels, format=name, dtype=dtype)


def _is_hash(example: Example, key: str, name: str, image: Pixels) -> bool:
    """Of the image, and not of something else."""
    if example.kind(key) != "bytes" or len(example[key]) != 1 or not example[key][0] or image.storage == "list":
        return False
    if key == "image/key/sha256":
        return True
    digest = _HASHES[name](example[image.key][0])
    return example[key][0] in (digest.digest(), digest.hexdigest().encode())


def _described(key: str, old: bytes, mask: Pixels | None, image: Pixels, channels: int) -> bytes | None:
    """The new value of a feature that names the format or the colour space. None if it stays."""
    if (word := old.lower()) in (b"rgb", b"gray", b"grey", b"grayscale"):
        return {1: b"GRAY", 3: b"RGB"}.get(channels, old)
    folder = key.rpartition("/")[0]
    about_mask = mask and folder == mask.key.rpartition("/")[0] != image.key.rpartition("/")[0]
    pixels = mask if mask and about_mask else image
    name = pixels.format if pixels.storage == "encoded" and pixels.format else "raw"
    if _FORMAT_NAMES.get(word.lstrip(b"."), name) == name or folder not in (pixels.key.rpartition("/")[0], "image"):
        return None
    return (name.upper() if old.isupper() else name).encode()
