"""Finding the image that an annotation names. Only files of the dataset can be found, whatever the path says."""

import posixpath
import unicodedata
from collections.abc import Iterable
from urllib.parse import unquote

from augment.core.errors import AugscopeError
from augment.core.findings import Finding, Severity
from augment.core.wording import counted
from augment.formats.annotated_image import AnnotatedImage, Box, Corners
from augment.formats.contents import Contents
from augment.formats.image_files import gather
from augment.formats.split_names import UNNAMED, same_split, split_of_path
from augment.storage.files import IMAGE_SUFFIXES, File
from augment.storage.listing import Listing
from augment.storage.source import Source

_NOT_INPUT = {"mask", "masks", "segmentationclass", "segmentationobject", "annotations", "labels"}
_MOST_COMPARED = 16
"""The frames of videos have a namesake in every folder. Beyond this many, the folder's name narrows them first."""


class ImageFinder:
    """Collects the items of one annotated dataset, and what went wrong on the way."""

    def __init__(self, listing: Listing, source: Source) -> None:
        self._source = source
        self.whole_folder = listing.whole_folder
        self.items: dict[File, AnnotatedImage] = {}
        self.findings: list[Finding] = []
        self.side_files: list[File] = []
        self._boxes_kept: dict[File, set[tuple[Corners, str]]] = {}
        self._told: set[File] = set()
        self._listed_splits: dict[File, str] = {}
        self.listing = listing if listing.whole_folder else listing.around()
        # A lone annotation file is often in a folder of its own, beside the images' folder.
        self._wider = None if listing.whole_folder else listing
        self._index()

    def _index(self) -> None:
        self._by_stem: dict[str, list[File]] = {}
        self._by_folder: dict[tuple[str, str], list[File]] = {}
        self._splits = {split_of_path(image.name, by_file_name=False) for image in self.listing.images}
        for image in self.listing.images:
            self._by_stem.setdefault(stem := _stem(image.name), []).append(image)
            self._by_folder.setdefault(("".join(_parts(image.name)[-2:-1]), stem), []).append(image)

    def item(self, name: str, annotation: File, line: int | None = None, report: bool = True) -> AnnotatedImage | None:
        """The item for the image called `name`, whatever its letter case, folder or extension."""
        own = split_of_path(annotation.name, by_file_name=annotation.suffix not in (".xml", ".txt"))
        best = self._best_matches(name, annotation, own)
        if len(best) == 1:
            split = split_of_path(best[0].name, by_file_name=False) or own
            return self.items.setdefault(best[0], AnnotatedImage(best[0], [], split=split))
        if report:
            problem = f'it names the image "{name}", which is not there. Put the image in the dataset\'s folder.'
            problem = f'"{name}" could be {best[0].name} or {best[1].name}. Write its folder too.' if best else problem
            self.report(annotation, line, problem, "missing_image")
        return None

    def assign_split(self, split: str, listed_in: File, names: Iterable[str]) -> None:
        self.side_files.append(listed_in)
        for name in names:
            if len(best := self._best_matches(name, listed_in, None)) == 1:
                self._listed_splits[best[0]] = split

    def _best_matches(self, name: str, annotation: File, own: str | None) -> list[File]:
        stem = _stem(name) if _stem(name) in self._by_stem else _stem(unquote(name))
        if stem not in self._by_stem and self._wider and not self.items:
            self.listing, self._wider = self._wider.around(1), None
            self._index()
            return self._best_matches(name, annotation, own)
        matches = self._by_stem.get(stem, [])
        if len(matches) > _MOST_COMPARED:
            folders = ("".join(_parts(path)[-2:-1]) for path in (name, annotation.name))
            matches = next(filter(None, (self._by_folder.get((folder, stem)) for folder in folders)), matches)
        if own and any(split and same_split(split, own) for split in self._splits):
            # Its split has images of its own, so a namesake in another split is another picture.
            matches = [m for m in matches if same_split(split_of_path(m.name, by_file_name=False) or own, own)]
        if len(matches) < 2:
            return matches
        scores = [_closeness(image, name, annotation) for image in matches]
        highest = max(scores)
        return [image for image, score in zip(matches, scores, strict=True) if score == highest]

    def leave_out(self, item: AnnotatedImage, box: Box, annotation: File) -> None:
        """For a box of an image that an earlier file described. A mere repeat of that file's is no loss."""
        if item.file not in self._boxes_kept:
            self._boxes_kept[item.file] = {(kept.corners, kept.name) for kept in item.boxes or []}
        if (box.corners, box.name) not in self._boxes_kept[item.file] and annotation not in self._told:
            self._told.add(annotation)
            message = f"its boxes for {item.file.name} are left out, since another file has that image. Merge them."
            self.report(annotation, None, message, "left_out", "note")

    def report(
        self,
        annotation: File,
        line: int | None,
        message: str,
        kind: str = "bad_annotation",
        severity: Severity = "fault",
    ) -> None:
        message = f"line {line}: {message}" if line else message
        self.findings.append(Finding(kind, annotation.shown, None, message, severity=severity))

    def contents(self, format: str, box_ids: dict[str, int] | None = None, unnamed_too: bool = True) -> Contents:
        """`unnamed_too` adds the folder's other images, as pictures with no objects."""
        if unnamed_too and self.whole_folder:
            boxed = any(item.boxes is not None for item in self.items.values()) or not self.items
            for image in self.listing.images:
                if image not in self.items and not _NOT_INPUT & set(image.name.lower().split("/")[:-1]):
                    self.items[image] = AnnotatedImage(image, [] if boxed else None)
        for image, item in self.items.items() if self._listed_splits else ():
            item.split = self._listed_splits.get(image, item.split or UNNAMED)
        if not self.items:
            detail = f" {self.findings[0].message_with_place.text}" if self.findings else ""
            more = f" ({counted(len(self.findings) - 1, 'more problem')}.)" if len(self.findings) > 1 else ""
            raise AugscopeError(f"These are {format} annotations, but they lead to no image.{detail}{more}")
        return gather(format, self.items.values(), self._source, box_ids, self.findings, self.side_files)


def _parts(name: str) -> list[str]:
    return unicodedata.normalize("NFC", name).strip().replace("\\", "/").casefold().split("/")


def _stem(name: str) -> str:
    base = _parts(name)[-1]
    stem, suffix = posixpath.splitext(base)
    return stem if suffix in IMAGE_SUFFIXES else base


def _closeness(image: File, name: str, annotation: File) -> tuple[int, ...]:
    have, want, near = _parts(image.name), _parts(name), _parts(annotation.name)[:-1]

    def shared(first: list[str], second: list[str]) -> int:
        return next(
            (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b),
            min(len(first), len(second)),
        )

    splits = split_of_path(image.name, by_file_name=False), split_of_path(annotation.name, by_file_name=True)
    return (
        not _NOT_INPUT & set(have[:-1]),
        shared(have[-2::-1], want[-2::-1]),
        bool(splits[0] and splits[1] and same_split(splits[0], splits[1])),
        len(set(have[:-1]) & set(near)),
        have[-1] == want[-1],
        image.path.name == name.replace("\\", "/").rpartition("/")[2],
        -len(have),
    )
