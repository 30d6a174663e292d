"""Gathering annotated image files into a dataset."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from augment.core import codecs
from augment.core.errors import AugscopeError, record_errors
from augment.core.findings import Finding
from augment.core.remedies import SetOption
from augment.core.sample import Content
from augment.core.wording import some
from augment.formats.contents import Contents
from augment.formats.image_files.annotated_image import AnnotatedImage
from augment.formats.image_files.field_columns import types_of
from augment.formats.image_files.loading import Shared, load
from augment.formats.image_files.masks.colours import Colours
from augment.formats.image_files.masks.values import ColourIds
from augment.formats.label_maps import Item
from augment.formats.parts import Part
from augment.formats.record import Record
from augment.formats.record_list import RecordList
from augment.formats.split_names import settle, split_of_folder, splits_of
from augment.formats.value_ranges import is_far_outside_unit, scale_to_unit
from augment.storage.files import File
from augment.storage.source import Source

_TIFFS_SEEN = 4


@dataclass
class Gathered:
    """What a reader learnt of the dataset as a whole. `Contents` explains the fields that it has too."""

    class_ids: dict[str, int] = field(default_factory=dict)
    box_ids: dict[str, int] = field(default_factory=dict)
    """Both for the classes that the annotations number. The others follow, in the order of their names."""
    shifts_box_ids: bool = False
    flip_pairs: tuple[tuple[int, int], ...] = ()
    colours: Colours = field(default_factory=lambda: Colours(None))
    findings: list[Finding] = field(default_factory=list)
    also_asked: list[File] = field(default_factory=list)
    side_files: list[File] = field(default_factory=list)
    unread: dict[tuple[File, str], None] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)
    header: object = None
    only_in_header: tuple[str, ...] = ()
    label_map_items: dict[str, Item] = field(default_factory=dict)


class ImageFiles(Part):
    """The pictures of one split."""

    record_list: RecordList | None = None
    """Opening sets it, if an export wrote them."""

    def __init__(self, name: str, images: list[AnnotatedImage], split: str | None, shared: Shared) -> None:
        self.name, self.split = name, split
        self.images, self._shared = images, shared

    @property
    def colour_ids(self) -> ColourIds | None:
        return self._shared.colour_ids

    def __len__(self) -> int:
        return len(self.images)

    def files(self) -> list[File]:
        return [image.file for image in self.images]

    def place(self, position: int) -> tuple[str, int]:
        return self.images[position].file.shown, position

    def read(self, position: int) -> Record:
        with record_errors(*self.place(position)):
            image = self.images[position]
            record = load(image, self._shared)
            return replace(record, exported_as=self.record_list.stamp_of(image.file)) if self.record_list else record


def gather(format: str, images: Iterable[AnnotatedImage], source: Source, found: Gathered) -> Contents:
    """Sorts images into splits, and numbers their classes: those of images from 0, and those of boxes from 1."""
    ordered = sorted(images, key=lambda image: image.file.name.encode(errors="surrogateescape"))
    boxes = [box for image in ordered for box in image.boxes or []]
    box_ids = _numbered({box.name for box in boxes}, found.box_ids, 1)
    for box in boxes:
        box.label = box_ids[box.name]
    class_names = {name for image in ordered for name in (image.class_name, *(image.targets or ())) if name is not None}
    class_ids, holds = _numbered(class_names, found.class_ids, 0), _holds(ordered)
    shared = Shared(
        holds,
        source.range,
        class_ids,
        {},
        types_of(box.fields for box in boxes),
        found.flip_pairs,
        found.colours.ids,
        2 * sum(box.has_mask for box in boxes) > len(boxes),
    )
    types, parts = _field_types(ordered), []
    for split, members in _by_split(ordered).items():
        # A test split has no column of answers.
        present = {name: types[name] for name in types_of(image.fields for image in members if image.fields)}
        parts.append(ImageFiles(split or format, members, split, shared._replace(fields=present)))
    return Contents(
        format,
        parts,
        holds,
        classes={number: name for name, number in class_ids.items()},
        box_classes={number: name for name, number in box_ids.items()},
        shifts_box_ids=found.shifts_box_ids,
        findings=[*found.findings, *found.colours.findings, *(() if source.range else _values_beyond_white(ordered))],
        side_files=[*found.side_files, *filter(None, [found.colours.table])],
        mask_files=[file for image in ordered for file in (image.mask, *(image.layers or {}).values()) if file],
        unread=list(found.unread),
        label_map_items=found.label_map_items,
        also_asked=found.also_asked,
        reasons=[*found.reasons, *filter(None, [found.colours.reason]), *_joined_folders(ordered)],
        header=found.header,
        only_in_header=found.only_in_header,
        mostly_outlined=shared.mostly_outlined,
        most_keypoints=max((len(box.points) for box in boxes), default=0),
        obeys_exif=True,
        rounds_boxes=True,
        divides_boxes=not any(image.fractions for image in ordered),
    )


def _field_types(images: list[AnnotatedImage]) -> dict[str, type]:
    """Whole numbers that some pictures lack become floats, so that a missing age is NaN and not 0."""
    rows = [image.fields for image in images if image.fields is not None]
    uses = Counter(name for row in rows for name in row)
    return {name: float if kind is int and uses[name] < len(rows) else kind for name, kind in types_of(rows).items()}


def _numbered(names: set[str], given: Mapping[str, int], first: int) -> dict[str, int]:
    start = max(given.values(), default=first - 1) + 1
    return {**given, **{name: number for number, name in enumerate(sorted(names - given.keys()), start)}}


def _by_split(images: list[AnnotatedImage]) -> dict[str | None, list[AnnotatedImage]]:
    by_path = splits_of([image.file.name for image in images], by_file_name=False)
    splits = settle(image.split or split for image, split in zip(images, by_path, strict=True))
    groups: dict[str | None, list[AnnotatedImage]] = {}
    for image, split in zip(images, splits, strict=True):
        groups.setdefault(split, []).append(image)
    return groups


def _joined_folders(images: list[AnnotatedImage]) -> Iterator[str]:
    names = {
        name for folder in {image.file.folder for image in images if not image.split} for name in folder.split("/")
    }
    for split in sorted(set(filter(None, map(split_of_folder, names)))):
        if len(folders := sorted(name for name in names if split_of_folder(name) == split)) > 1:
            yield f'The folders {some(folders, 6)} are one split, "{split}".'


def _holds(images: list[AnnotatedImage]) -> frozenset[Content]:
    boxes = [box for image in images for box in image.boxes or []]
    labelled, boxed = any(i.class_name is not None for i in images), any(i.boxes is not None for i in images)
    present: dict[Content, bool] = {
        "image": True,
        "label": labelled,
        "label_name": labelled,
        "label_vector": any(image.targets is not None for image in images),
        "fields": any(image.fields for image in images),
        "boxes": boxed,
        "box_labels": boxed,
        "box_names": boxed,
        "box_fields": any(box.fields for box in boxes),
        "oriented_boxes": any(box.oriented is not None for box in boxes),
        "polygons": any(box.polygons for box in boxes),
        "instance_masks": any(box.has_mask for box in boxes),
        "keypoints": any(box.points for box in boxes),
        "mask": any(image.mask for image in images),
        "layers": any(image.layers for image in images),
    }
    return frozenset(content for content, found in present.items() if found)


def _values_beyond_white(images: list[AnnotatedImage]) -> Iterator[Finding]:
    """Heights and temperatures are kept as they are, which the user must know before a step takes them for colours."""
    tiffs = [image.file for image in images if image.file.suffix in (".tif", ".tiff")]
    for file in tiffs[:: max(1, len(tiffs) // _TIFFS_SEEN)]:
        with suppress(AugscopeError, FileNotFoundError, PermissionError):  # Its record will say so.
            if not codecs.read_header(data := file.read()).deep_type:
                continue
            values = codecs.decode(data)
            values = values[np.isfinite(values)]
            if is_far_outside_unit(scale_to_unit(values, None)) or (values.dtype.kind == "i" and (values < 0).any()):
                kept = "They stay so" if values.dtype.kind == "f" else "Steps see them divided by 65,535"
                reason = (
                    f"its values run from {values.min():.4g} to {values.max():.4g}. {kept}, and an export keeps them."
                )
                remedy = SetOption("To say which are black and white, for seeing them and for colour steps", "range")
                yield Finding("value_range", file.shown, None, reason, severity="note", remedies=(remedy,))
                return
