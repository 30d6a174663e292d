"""Making the exported records from one source record."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from augment.checks.boxes import SLACK, in_pixels
from augment.core import codecs
from augment.core.errors import AugscopeError, RecordError
from augment.core.remedies import MapRole, RunCommand
from augment.core.sample import Sample
from augment.datasets.record_set import Address, RecordSet
from augment.export.job import Job
from augment.export.layout import ORIGINAL
from augment.formats.parts import Loader
from augment.formats.tfrecord.decoding import Names, frames, join_frames, read_box_classes, read_label, to_sample
from augment.formats.tfrecord.portable import make_portable
from augment.formats.tfrecord.schema import COPY_KEY, INDEX_KEY, Pixels, Schema
from augment.formats.tfrecord.stored_boxes import keep_boxes, numbers, write_boxes
from augment.formats.tfrecord.stored_pixels import from_unit, stored_bytes, write_stored
from augment.pipeline.apply import apply
from augment.pipeline.pipeline import Pipeline, plan_of
from augment.pipeline.plan import Plan
from tfrecord_io import Example

_BOX_KEY = "image/object/bbox/xmin"
_HASHES = {"sha256": hashlib.sha256, "sha1": hashlib.sha1, "md5": hashlib.md5}
_FORMAT_NAMES = {b"jpg": "jpeg"} | {
    name.encode(): name for name in (*codecs.TENSORFLOW_FORMATS, "raw", "tiff", "ppm", "avif")
}


@dataclass(slots=True)
class Made:
    records: list[bytes] = field(default_factory=list)
    classes: Names = field(default_factory=dict)
    box_classes: Names = field(default_factory=dict)
    warnings: Counter[str] = field(default_factory=Counter)
    error: RecordError | None = None


@dataclass(frozen=True)
class Maker:
    job: Job
    dataset: RecordSet
    target: Schema
    pipeline: Pipeline | None
    keys: frozenset[str]
    """The features seen in the source, among which are any that describe the image."""

    def make(self, address: Address, load: Loader, copies: list[int]) -> Made:
        try:
            return self._make(address, load(), copies)
        except AugscopeError as error:
            cause = error if isinstance(error, RecordError) else RecordError(str(error), "step")
            return Made(error=cause.at(*self.dataset.place(address)))

    def _make(self, address: Address, source: Example, copies: list[int]) -> Made:
        dataset, schema, made = self.dataset, self.dataset.schema, Made()
        index = dataset.index(address)
        flat = frames(source) if schema.sequence else [source]
        # Originals too must be stored as the manifest says.
        converts = self.job.encoding != "auto" or (self.target.image != schema.image and _is_plain(schema.image))
        decodes = converts or (self.pipeline and copies != [ORIGINAL])
        samples = [to_sample(frame, schema, {}, {}, index) for frame in flat] if decodes else []
        self._note(flat[0], samples, made)
        if 0 not in copies:  # Another batch of this record's copies counts them.
            made.warnings.clear()
        for copy in copies:
            # The source itself serves for the last copy.
            example = source if copy == copies[-1] else source.copy()
            parts = frames(example) if schema.sequence else [example]
            if self.pipeline and copy != ORIGINAL:
                plan = plan_of(self.pipeline, samples[0], copy)
                for part, sample in zip(parts, samples, strict=True):
                    own = plan if sample is samples[0] else plan.for_boxes(sample.boxes)
                    self._write_augmented(part, sample, own, copy)
            elif converts and not self._is_stored_so(parts[0]):
                for part, sample in zip(parts, samples, strict=True):
                    self._write_image(part, sample)
            else:
                make_portable(example, schema, self.job.quality)
            example = join_frames(example, parts) if schema.sequence else example
            example[INDEX_KEY], example[COPY_KEY] = index, copy if self.pipeline else ORIGINAL
            for key in self.job.drop:
                example.pop(key, None)
                if key in example.lists:
                    example.set_steps(key, None)
            made.records.append(example.serialize())
        return made

    def _note(self, example: Example, samples: list[Sample], made: Made) -> None:
        schema = self.dataset.schema
        if (
            self.pipeline
            and not schema.boxes
            and len(numbers(example, _BOX_KEY))
            and "boxes" not in self.job.source.map
        ):
            raise RecordError(
                "it has boxes, unlike the first records.",
                remedies=(MapRole("To read them, name all four sides. For the first", "xmin", _BOX_KEY),),
            )
        if schema.label_text and schema.label:
            label, name = read_label(example, schema, {})
            made.classes = {label: name} if name and isinstance(label, int) else {}
        if schema.box_text and schema.box_label and not self.dataset.box_classes:
            labels, names = read_box_classes(example, schema, {}, len(numbers(example, schema.box_label)))
            made.box_classes = dict(zip(labels.tolist(), names, strict=True)) if labels is not None and names else {}
        for sample in samples if self.pipeline and schema.boxes else []:
            rows = sample.boxes.tolist()
            if not all(-SLACK <= y0 < y1 <= 1 + SLACK and -SLACK <= x0 < x1 <= 1 + SLACK for y0, x0, y1, x1 in rows):
                if in_pixels(sample.boxes).any():
                    raise RecordError(
                        "its boxes are in pixels.",
                        "box_in_pixels",
                        remedies=(RunCommand("To mend them", "repair", "scale-boxes"),),
                    )
                valid = all(y0 < y1 and x0 < x1 for y0, x0, y1, x1 in rows)
                made.warnings[
                    "a box that stuck out was cut to the image"
                    if valid
                    else "an inverted, empty or NaN box was dropped"
                ] += 1
            if rows and sample.box_labels is None and len(numbers(example, schema.box_label or "")):
                raise RecordError(f'"{schema.box_label}" does not have one value for each box.', "box_lists")

    def _is_stored_so(self, example: Example) -> bool:
        """Encoding a JPEG again would only lose detail, unless another quality is asked for."""
        source = self.dataset.schema.image
        if not source or source.storage != "encoded" or source.wrapping or source.range or self.job.quality != 95:
            return False
        return codecs.image_format(stored_bytes(example, source)) == self.job.encoding

    def _write_augmented(self, example: Example, sample: Sample, plan: Plan, copy: int) -> None:
        result, target = apply(plan, sample), self.target
        if target.boxes and len(sample.boxes):
            if len(result.boxes) < len(sample.boxes):
                keep_boxes(example, target, plan.kept, len(sample.boxes))
                if "image/object/count" in example:
                    example["image/object/count"] = len(result.boxes)
            write_boxes(example, target.boxes, result.boxes, plan.end.size)
        if target.mask and result.mask is not None:
            mask = np.atleast_3d(result.mask)
            encoded = target.mask.storage == "encoded"
            pixels = replace(target.mask, format="png") if encoded else target.mask
            write_stored(example, pixels, mask.astype(np.uint16) if encoded and mask.itemsize > 2 else mask)
        if target.instance_masks and (masks := result.instance_masks) is not None:
            as_png = example.kind(target.instance_masks) == "bytes"
            stored = np.array([codecs.encode_png(mask[..., None]) for mask in masks], object) if as_png else masks
            example[target.instance_masks] = stored
        if result.keypoints is not None:
            for key, column in zip(target.keypoints, result.keypoints.reshape(-1, 3).T, strict=False):
                if key in example:
                    example[key] = column.astype(np.int64) if example.kind(key) == "int64" else column
            if len(target.keypoints) < 3 or target.keypoints[2] not in example:
                for key in target.keypoints[:2]:  # With no visibility stored, NaN is the API's mark for unseen.
                    example[key] = np.where(result.keypoints[..., 2].ravel() > 0, example[key], np.float32("nan"))
        self._write_image(example, result)
        if "image/source_id" in self.keys and example.kind("image/source_id") == "bytes":
            # Evaluation tells images apart by this id, and some parsers read it as a number.
            ids = example["image/source_id"]
            example["image/source_id"] = [b"%s%04d" % (i, copy) if i.isdigit() else b"%s-%d" % (i, copy) for i in ids]

    def _write_image(self, example: Example, sample: Sample) -> None:
        pixels, source = self.target.image, self.dataset.schema.image
        if not pixels or not source:
            return
        if pixels.storage == "encoded" and self.job.encoding == "auto":
            pixels = _as_it_was(pixels, stored_bytes(example, source), sample.image.shape[2])
        hashes = [
            (key, name) for key, name in self._describers if name in _HASHES and _is_hash(example, key, name, source)
        ]
        write_stored(example, pixels, from_unit(sample.image, pixels), self.job.quality)
        for key, name in hashes if pixels.storage != "list" else []:
            digest = _HASHES[name](example[pixels.key][0])
            example[key] = digest.digest() if len(example[key][0]) == digest.digest_size else digest.hexdigest()
        for key, name in self._describers:
            if name not in _HASHES and example.kind(key) == "bytes" and len(example[key]):
                _describe(example, key, self.target.mask, pixels, sample.image.shape[2])

    @cached_property
    def _describers(self) -> list[tuple[str, str]]:
        """Features that may describe the image, each with the last word of its key."""
        words = ((key, key.rpartition("/")[2].rpartition("_")[2].lower()) for key in sorted(self.keys))
        return [(key, word) for key, word in words if word in ("format", "colorspace", *_HASHES)]


def _is_plain(pixels: Pixels | None) -> bool:
    return pixels is not None and (pixels.storage != "encoded" or pixels.range is not None)


def _as_it_was(pixels: Pixels, data: bytes, channels: int) -> Pixels:
    name = "jpeg" if data.startswith(b"\xff\xd8") else "png"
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


def _describe(example: Example, key: str, mask: Pixels | None, image: Pixels, channels: int) -> None:
    """Brings a feature that names the format or the colour space up to date."""
    old, folder = example[key][0], key.rpartition("/")[0]
    about_mask = mask and folder == mask.key.rpartition("/")[0] != image.key.rpartition("/")[0]
    pixels = mask if mask and about_mask else image
    if old.lower() in (b"rgb", b"gray", b"grey", b"grayscale"):
        example[key] = {1: b"GRAY", 3: b"RGB"}.get(channels, old)
    elif old.lower().lstrip(b".") in _FORMAT_NAMES and folder in (pixels.key.rpartition("/")[0], "image"):
        name = pixels.format if pixels.storage == "encoded" and pixels.format else "raw"
        if _FORMAT_NAMES[old.lower().lstrip(b".")] != name:
            example[key] = name.upper() if old.isupper() else name
