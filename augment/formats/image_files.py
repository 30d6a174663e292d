"""Gathering annotated image files into a dataset."""

from collections.abc import Iterable, Sequence

from augment.core.errors import record_errors
from augment.core.findings import Finding
from augment.core.sample import Content
from augment.formats.annotated_image import AnnotatedImage
from augment.formats.contents import Contents
from augment.formats.parts import Part
from augment.formats.record import Record
from augment.formats.split_names import settle, split_of_path
from augment.storage.files import File
from augment.storage.source import Source


class ImageFiles(Part):
    """The pictures of one split."""

    def __init__(
        self, name: str, images: list[AnnotatedImage], split: str | None, source: Source, with_polygons: bool
    ) -> None:
        self.name, self.split = name, split
        self._images, self._range, self._with_polygons = images, source.range, with_polygons

    def __len__(self) -> int:
        return len(self._images)

    def files(self) -> list[File]:
        return [image.file for image in self._images]

    def place(self, position: int) -> tuple[str, int]:
        return self._images[position].file.shown, position

    def read(self, position: int) -> Record:
        with record_errors(*self.place(position)):
            return self._images[position].load(self._range, self._with_polygons)


def gather(
    format: str,
    images: Iterable[AnnotatedImage],
    source: Source,
    box_ids: dict[str, int] | None = None,
    findings: Sequence[Finding] = (),
    side_files: Sequence[File] = (),
) -> Contents:
    """Sorts images into splits, and numbers their classes: those of images from 0, and those of boxes from 1."""
    ordered = sorted(images, key=lambda image: image.file.name.encode(errors="surrogateescape"))
    boxes = [box for image in ordered for box in image.boxes or []]
    box_ids = dict(box_ids or {})
    unnumbered = sorted({box.name for box in boxes} - box_ids.keys())
    box_ids |= {name: number for number, name in enumerate(unnumbered, max(box_ids.values(), default=0) + 1)}
    class_names = sorted({image.class_name for image in ordered if image.class_name is not None})
    class_ids = {name: number for number, name in enumerate(class_names)}
    for box in boxes:
        box.label = box_ids[box.name]
    groups: dict[str | None, list[AnnotatedImage]] = {}
    splits = settle(image.split or split_of_path(image.file.name, by_file_name=False) for image in ordered)
    for image, split in zip(ordered, splits, strict=True):
        image.label = class_ids.get(image.class_name or "", 0)
        groups.setdefault(split, []).append(image)
    holds = _holds(ordered)
    return Contents(
        format,
        [ImageFiles(split or format, members, split, source, "polygons" in holds) for split, members in groups.items()],
        holds,
        classes=dict(enumerate(class_names)),
        box_classes={number: name for name, number in box_ids.items()},
        findings=findings,
        side_files=side_files,
        mask_files=[image.mask for image in ordered if image.mask],
        obeys_exif=True,
        rounds_boxes=True,
    )


def _holds(images: list[AnnotatedImage]) -> frozenset[Content]:
    boxes = [box for image in images for box in image.boxes or []]
    labelled, boxed = any(i.class_name is not None for i in images), any(i.boxes is not None for i in images)
    present: dict[Content, bool] = {
        "image": True,
        "label": labelled,
        "label_name": labelled,
        "boxes": boxed,
        "box_labels": boxed,
        "box_names": boxed,
        "box_fields": any(box.fields for box in boxes),
        "polygons": any(box.polygons for box in boxes),
        "instance_masks": any(box.draw_mask for box in boxes),
        "keypoints": any(box.points for box in boxes),
        "mask": any(image.mask for image in images),
    }
    return frozenset(content for content, found in present.items() if found)
