"""The lines of a generated reader for loose pictures, with their classes or masks."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

from augment.core import codecs
from augment.core.errors import AugscopeError
from augment.datasets.record_set import RecordSet
from augment.formats.image_files.gathering import ImageFiles
from augment.formats.image_files.masks.values import ColourIds
from augment.formats.inventory import NO_LABEL
from augment.formats.tfrecord.tensorflow_parser import NoReaderError
from augment.storage.files import File
from augment.storage.remote import is_url

_READ = {"image", "label", "label_name", "mask", "fields"}
_SAFE_ENDINGS = (".jpg", ".jpeg", ".jpe", ".jfif", ".png")
"""TensorFlow decodes some files of every other format to other pixels."""
_FILES_SEEN, _LINE_LENGTH, _GREY = 64, 104, 0x010101


def has_loose_pictures(dataset: RecordSet) -> bool:
    return all(isinstance(part, ImageFiles) for part in dataset.parts)


class FileCode:
    def __init__(self, dataset: RecordSet) -> None:
        """Raises `NoReaderError` where TensorFlow would not give what the app shows."""
        self._parts = {part.split or "data": part for part in dataset.parts if isinstance(part, ImageFiles)}
        self._holds, self._class_ids = dataset.holds, {name: number for number, name in dataset.classes.items()}
        images = [image for part in self._parts.values() for image in part.images]
        self._masks = [image.mask for image in images if image.mask]
        _require_readable(dataset, [image.file for image in images], self._masks)
        self.counts = {split: len(part) for split, part in self._parts.items()}
        self.targets: list[str] = [key for key in ("label", "mask") if key in self._holds]
        self.unlabelled = {split: keys for split, part in self._parts.items() if (keys := self._lacking(part))}

    def _lacking(self, part: ImageFiles) -> list[str]:
        has = {"label": any(image.class_name is not None for image in part.images)}
        has["mask"] = any(image.mask for image in part.images)
        return [key for key in self.targets if not has[key]]

    def listing(self) -> Iterator[str]:
        """Each file is named, so that it keeps its index, and with it its draws, if others are added."""
        yield "# For each split: a folder, the label of its pictures or -1, and their names."
        yield "FILES = {"
        for split, part in self._parts.items():
            labels = (self._class_ids.get(image.class_name or "", NO_LABEL) for image in part.images)
            yield from _split_entry(split, zip(part.files(), ([label] for label in labels), strict=True))
        yield "}"
        yield "# The same for the mask of each picture in turn. One that is missing has no folder and no name."
        yield "MASKS = {"
        for split, part in self._parts.items() if self._masks else ():
            yield from _split_entry(split, ((image.mask, []) for image in part.images))
        yield "}"
        yield f"CLASSES = {dict(sorted((number, name) for name, number in self._class_ids.items()))!a}"

    def parsing(self, min_side: int) -> Iterator[str]:
        yield "def parse(record):"
        yield '    data = tf.io.read_file(record["path"])'
        if min_side:
            yield f"    picture = decode_reduced(data, {min_side})"
            yield "    image = upright(full_frame(data, picture), data)"
            yield '    sample = {"image": upright(picture, data), "full_frame": image}'
        else:
            yield "    image = upright(decode_image(data), data)"
            yield '    sample = {"image": image}'
        if "label" in self._holds:
            yield '    sample["label"] = record["label"]'
        if self._masks:
            ids, dtype = _mask_expression(self._masks, next(iter(self._parts.values())).colour_ids)
            yield '    path = record["mask"]'
            yield f"    decode = lambda: laid_on({ids}, image, data)"
            yield f'    sample["mask"] = map_or_blank(path, decode, image, tf.cast(MASK_FILL, tf.{dtype}))'
        yield '    if "name" in INCLUDE:'
        yield '        sample["name"] = record["path"]'
        yield "    return sample\n\n"


def _require_readable(dataset: RecordSet, pictures: list[File], masks: list[File]) -> None:
    if dataset.holds - _READ:
        raise NoReaderError("reads loose files only as pictures with classes or masks")
    if dataset.source.range or any(file.member for file in pictures):
        raise NoReaderError("reads no archive" if not dataset.source.range else "applies no range to loose files")
    odd = [file for file in pictures if file.suffix not in _SAFE_ENDINGS] + [f for f in masks if f.suffix != ".png"]
    odd += [file for file, data in _some(pictures) if not _is_decoded_alike(codecs.read_header(data))]
    if odd:
        raise NoReaderError(
            f"reads JPEG pictures, upright PNG pictures of 8 bits, and PNG masks, which {odd[0].name} is not"
        )


def _is_decoded_alike(header: codecs.Header) -> bool:
    is_plain_png = header.format == "png" and not header.mode.startswith("I") and header.orientation == 1
    return is_plain_png or header.format == "jpeg"


def _some(files: Sequence[File]) -> Iterator[tuple[File, bytes]]:
    """From all over the dataset, and only those that can be read."""
    for file in files[:: max(1, len(files) // _FILES_SEEN)]:
        with suppress(AugscopeError, OSError):
            codecs.read_header(data := file.read())
            yield file, data


def _mask_expression(masks: list[File], known: ColourIds | None) -> tuple[str, str]:
    """For the class ids of the mask at `path`, with their type. TensorFlow gives a palette's colours, not its ids."""
    seen = [data for _, data in _some(masks)]
    modes, kinds = {codecs.read_header(data).mode for data in seen}, sorted({data[24:26] for data in seen})
    if modes <= {"L", "RGB"} and not known and (known is not None or modes == {"L"}):
        return f"read_mask(path, {kinds}, {3 if 'RGB' in modes else 1}, tf.uint8)[..., :1]", "uint8"
    if modes == {"I;16"} and not known:
        return f"read_mask(path, {kinds}, 1, tf.uint16)", "uint16"
    if modes == {"P"} or modes == {"1"}:
        tables = [codecs.palette_ids(data) if modes == {"P"} else {0: 0, 0xFFFFFF: 1} for data in seen]
        ids = {colour: index for table in tables for colour, index in table.items()}
        if any(table.items() - ids.items() for table in tables):
            raise NoReaderError("needs all masks to have one palette")
        known = {colour: known[n * _GREY] for colour, n in ids.items() if n * _GREY in known} if known else ids
    elif not (known and modes <= {"L", "RGB"}):
        raise NoReaderError("needs all masks to be stored alike, as ids, a palette or colours of classes")
    dtype, table = "uint8" if max(known.values()) < 256 else "uint16", dict(known)
    return f"colour_ids(read_mask(path, {kinds}, 3, tf.uint8), {table}, tf.{dtype}, path)", dtype


def _split_entry(split: str, files: Iterable[tuple[File | None, list[Any]]]) -> Iterator[str]:
    """Each file comes with the values that it shares with its neighbours."""
    yield f"    {split!a}: ["
    for (folder, values), run in groupby(
        files, lambda pair: (pair[0] and posixpath.dirname(_location(pair[0])), pair[1])
    ):
        names = (posixpath.basename(_location(file)) if file else "" for file, _ in run)
        path = "" if folder is None else f"{folder if is_url(folder) else Path(folder).absolute()}/"
        yield f"        ({', '.join(map(repr, [os.fsencode(path), *values]))}, ["
        yield from _wrapped(f"{os.fsencode(name)!r}," for name in names)
        yield "        ]),"
    yield "    ],"


def _location(file: File) -> str:
    return file.location.replace(os.sep, "/")


def _wrapped(words: Iterable[str]) -> Iterator[str]:
    """Unlike `textwrap`, this never breaks at a space inside a name."""
    line = ""
    for word in words:
        if line and len(line) + len(word) > _LINE_LENGTH:
            yield f"{' ' * 11}{line}"
            line = ""
        line += f" {word}"
    yield f"{' ' * 11}{line}"
