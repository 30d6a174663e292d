"""Writing samples as TFRecord shards. A source of Examples keeps its keys, types and wrapping."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any, get_args

import numpy as np
from pydantic import TypeAdapter

from augment.core.codecs import image_format
from augment.core.errors import RecordError
from augment.core.remedies import MapRole, Message
from augment.core.sample import Content, changed
from augment.formats.contents import Contents
from augment.formats.label_maps import label_map_files, label_map_names
from augment.formats.tfrecord.contents import ExampleContents
from augment.formats.tfrecord.features.boxes import listed_numbers
from augment.formats.tfrecord.features.masks import layer_features
from augment.formats.tfrecord.features.sequences import frames, join_frames
from augment.formats.tfrecord.record import ExampleRecord
from augment.formats.tfrecord.schema import (
    API_BOXES,
    COPY_KEY,
    FLIP_PAIRS_KEY,
    INDEX_KEY,
    LABEL_VECTOR_KEY,
    LAYER_PREFIX,
    OBJECT_MASKS_KEY,
    ORIGINAL_KEY,
    PARTNERS_KEY,
    POLYGONS_KEY,
    Pixels,
    Schema,
)
from augment.formats.tfrecord.writing.annotations import overwrite_annotations
from augment.formats.tfrecord.writing.conversion import (
    SOURCE_ID,
    as_example,
    augmented_example,
    converted_schema,
    without_object_masks,
)
from augment.formats.tfrecord.writing.detection import AREA_KEY, DetectionKeys, counting_areas, has_api_keys
from augment.formats.tfrecord.writing.image import ImageWriter
from augment.formats.tfrecord.writing.left_behind import name_what_stays
from augment.formats.tfrecord.writing.portable import make_row_portable, portable_example
from augment.formats.tfrecord.writing.target import describe_changes, has_rows, target_schema
from augment.formats.tfrecord.writing.tfds import NotLoadableError, TfdsFolder, is_tfds_folder
from augment.formats.writer import ORIGINAL, Copy, Finished, Item, Setup, Writer
from tfrecord_io import Example, RecordWriter, shard_name
from tfrecord_io.example import has_prefix, listed


class TFRecordWriter(Writer):
    title = "TFRecord"
    holds = frozenset(get_args(Content))
    needs_picture = False
    obeys = ("encoding", "quality", "compression", "keep", "drop")
    is_staged = False  # Each shard's name tells how many there are.
    lone_split = "data"
    vector_title = f'"{LABEL_VECTOR_KEY}"'

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        source = _source_schema(setup)
        examples = setup.read_tried(lambda record: as_example(without_object_masks(record)))
        keys = {key for example in examples for key in (*example, *example.lists)}
        keys |= {source.instance_masks} if source.instance_masks else set()
        self._target = target = target_schema(source, setup, keys)
        self._changes = describe_changes(source, target, setup, keys)
        self._moves_pixels = bool(setup.augmentation and setup.augmentation.moves_pixels)
        self._is_beside_originals = bool(setup.augmentation and setup.augmentation.beside_originals)
        self._flip_pairs = setup.augmentation.flip_pairs if setup.augmentation else ()
        self._mixes = bool(setup.augmentation and setup.augmentation.mixes)
        contents = setup.contents
        self._source_holds, self._label_map_items = contents.holds, contents.label_map_items
        self._label_maps = label_map_names(contents.holds, contents.classes, contents.box_classes)
        if self._moves_pixels:
            self._changes += name_what_stays(examples, source, target, setup)
        self._dropped = (*self.options.drop, *(_added_since(contents) if self.options.is_first_release else ()))
        self._has_rows = has_rows(setup.contents)
        self._has_source_id = SOURCE_ID in keys
        self._looks_for_boxes = "boxes" not in setup.source.map
        self._detection, self._tfds = None, None
        if not self.options.is_first_release:
            self._detection, self._tfds = self._detection_keys(setup), self._tfds_folder(setup, source, examples)
        if self._moves_pixels:
            stale = [key for key in sorted(keys) if key.endswith("area") and not (self._detection and key == AREA_KEY)]
            self._changes += [
                Message(f'"{key}" keeps the source\'s values.') for key in stale if key not in self._dropped
            ]
            if self._detection and AREA_KEY in keys and AREA_KEY not in self._dropped:
                self._changes.append(Message(f'"{AREA_KEY}" is worked out anew, in pixels.'))
        self._image: ImageWriter | None = None
        self.decodes_originals = False
        if source.image and target.image:
            self._image = ImageWriter(source.image, target.image, target.mask, self.options, keys)
            self.keeps_floats = target.image.dtype.startswith("float")
            self.rounds_colours = target.image.dtype == "uint8" and not target.image.range
            self.image_title = ", ".join(f'"{key}"' for key in target.image.keys)
            self.moved_title = f'{self.image_title} and "{target.mask.key}"' if target.mask else self.image_title
            # Originals too must be stored as the manifest says.
            is_plain = target.image.storage != "encoded" or source.image.range is not None
            self.decodes_originals = self.options.encoding != "auto" or (is_plain and target.image != source.image)

    def _detection_keys(self, setup: Setup) -> DetectionKeys | None:
        if not has_api_keys(self._target):
            return None
        if isinstance(setup.contents, ExampleContents):
            if not self._has_source_id and SOURCE_ID not in self._dropped:
                self._changes.append(Message(f'Each record gets an "{SOURCE_ID}", which Model Garden needs.'))
            return DetectionKeys(self._target, self._moves_pixels, 0, self._has_source_id)
        return DetectionKeys(self._target, self._moves_pixels, setup.inventory.skeleton.points, self._has_source_id)

    def _tfds_folder(self, setup: Setup, source: Schema, examples: list[Example]) -> TfdsFolder | None:
        try:
            return TfdsFolder(setup, source, self._target, examples) if is_tfds_folder(setup) else None
        except NotLoadableError as error:
            self._changes.append(error.message)
            return None

    def changes(self) -> list[Message]:
        return self._changes

    def manifest_entries(self) -> dict[str, Any]:
        # Version 1 of the manifest has "upright", which no export sets.
        return {"schema": TypeAdapter(Schema).dump_python(self._target, mode="json") | {"upright": False}}

    def shard_name(self, split: str, number: int, total: int) -> str:
        return shard_name(f"{split}.tfrecords", number, total)

    def side_file_names(self) -> list[str]:
        return [*self._label_maps, *(self._tfds.names() if self._tfds else ())]

    def side_files(self, finished: Finished) -> Iterator[tuple[str, Iterable[bytes]]]:
        yield from label_map_files(self._source_holds, finished.classes, finished.box_classes, self._label_map_items)
        yield from self._tfds.files(finished) if self._tfds else ()

    def loading_code(self, shard_count: int) -> str:
        if self._tfds:
            loading = f'builder_from_directory(folder).as_dataset(split="{self._tfds.split_name(self.first_split)}")'
            return f"import tensorflow_datasets as tfds\ndataset = tfds.{loading}"
        compression = "" if self.options.compression == "none" else f', "{self.options.compression.upper()}"'
        files = f'tf.io.gfile.glob(f"{{folder}}/{self.first_split}.tfrecords-*")'
        return f"import tensorflow as tf\ndataset = tf.data.TFRecordDataset(sorted({files}){compression})"

    @contextmanager
    def open_shard(self, stream: IO[bytes]) -> Iterator[Callable[[bytes], object]]:
        with RecordWriter(stream, self.options.compression) as writer:
            yield writer.write

    def encode(self, copy: Copy) -> Item:
        image = self._image
        if OBJECT_MASKS_KEY in self._dropped:
            undrawn = [frame._replace(sample=changed(frame.sample, instance_masks=None)) for frame in copy.frames]
            copy = copy._replace(source=without_object_masks(copy.source), frames=undrawn)
        copy, mask_areas = counting_areas(copy)
        if image is None or (copy.number == ORIGINAL and not self._converts(copy, image)):
            if image and not isinstance(copy.source, ExampleRecord):
                image.require_room_for(copy.source.image_file() or b"")
            example = portable_example(copy.source, self.options.quality)
        elif isinstance(copy.source, ExampleRecord):
            example = self._overwritten(copy.source, copy, image)
        else:
            is_original = copy.number == ORIGINAL
            example = as_example(copy.source) if is_original else augmented_example(copy.source, copy.sample)
            if self._has_source_id and not is_original:
                self._renumber(example, copy)
            image.write(example, copy.sample.image)
        if self._target.mask and not isinstance(copy.source, ExampleRecord):
            _require_alike(example, self._target.mask)
        if self._has_rows:
            make_row_portable(example, self._target)
        if self._detection:
            self._detection.complete(example, copy, mask_areas)
        if copy.stamp.original is not None:
            example[ORIGINAL_KEY] = copy.stamp.original
        example[INDEX_KEY], example[COPY_KEY] = copy.stamp.record_index, copy.stamp.copy
        if self._mixes or PARTNERS_KEY in example:  # In every record, so that all have one layout.
            example[PARTNERS_KEY] = np.array(copy.stamp.partners, np.int64)
        if self._flip_pairs and "keypoints" in self._source_holds and not self.options.is_first_release:
            example[FLIP_PAIRS_KEY] = np.array(self._flip_pairs, np.int64)
        if copy.label_vector is not None:
            example[LABEL_VECTOR_KEY] = copy.label_vector
        for key in self._dropped:
            example.pop(key, None)
            if key in example.lists:
                example.set_steps(key, None)
        return Item(record := example.serialize(), len(record))

    def _converts(self, original: Copy, image: ImageWriter) -> bool:
        return self.decodes_originals and not image.is_stored_so(original.source.image_file())

    def _overwritten(self, source: ExampleRecord, copy: Copy, image: ImageWriter) -> Example:
        example = source.example.copy()
        parts = frames(example) if source.schema.sequence else [example]
        for part, frame in zip(parts, copy.frames, strict=True):
            if copy.number != ORIGINAL:
                if self._looks_for_boxes and not source.schema.boxes:
                    _refuse_unread_boxes(part)
                overwrite_annotations(part, self._target, frame, self._moving_layers(part))
                if self._has_source_id:
                    self._renumber(part, copy)
            image.write(part, frame.sample.image)
        return join_frames(example, parts) if source.schema.sequence else example

    def _renumber(self, example: Example, copy: Copy) -> None:
        """Evaluation tells images apart by this id, and some parsers read it as a number."""
        if example.kind(SOURCE_ID) != "bytes":
            return
        ids, number = listed(example, SOURCE_ID), copy.number
        if self._detection and self._is_beside_originals and all(i.isdigit() for i in ids):
            del example[SOURCE_ID]  # The first copy of 9 would have the id of the original 90000. It gets a new one.
        else:
            example[SOURCE_ID] = [b"%s%04d" % (i, number) if i.isdigit() else b"%s-%d" % (i, number) for i in ids]

    def _moving_layers(self, example: Example) -> dict[str, Pixels]:
        if not self._moves_pixels or not (self._target.layers or has_prefix(example, LAYER_PREFIX)):
            return {}
        layers = layer_features(list(example), self._target)
        staying = self.options.keep + self.options.drop
        return {name: pixels for name, pixels in layers.items() if pixels.key not in staying}


WRITER = TFRecordWriter


def _added_since(contents: Contents) -> tuple[str, ...]:
    """The keys that release 1.0 did not write."""
    return (POLYGONS_KEY,) if isinstance(contents, ExampleContents) else (POLYGONS_KEY, SOURCE_ID, AREA_KEY)


def _source_schema(setup: Setup) -> Schema:
    contents = setup.contents
    if not isinstance(contents, ExampleContents):
        return converted_schema(contents.holds, setup.source.range, setup.inventory.skeleton)
    # A user may have drawn boxes where none are stored.
    return contents.schema.with_boxes() if "boxes" in contents.holds else contents.schema


def _require_alike(example: Example, mask: Pixels) -> None:
    """Raises if this mask needs another storage, PNG or tensor, than the one chosen for the first masks."""
    if mask.key in example and (image_format(example[mask.key][0]) is None) != (mask.storage == "tensor"):
        reason = "its mask has another type of values than the first masks. Save them all with one type."
        raise RecordError(reason, "stray_mask_id")


def _refuse_unread_boxes(example: Example) -> None:
    if listed_numbers(example, key := API_BOXES.keys[1]):
        remedy = MapRole("To read them, map all four sides. For the first", "xmin", key)
        raise RecordError("it has boxes, unlike the first records.", remedies=(remedy,))
