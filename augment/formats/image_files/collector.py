"""Collecting the annotated pictures of one dataset, and what went wrong or was passed over on the way."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from augment.core import limits
from augment.core.errors import AugscopeError
from augment.core.findings import Finding, Severity
from augment.core.wording import counted
from augment.formats.contents import Contents
from augment.formats.documents import MALFORMED, UNPARSABLE, why_malformed
from augment.formats.image_files.annotated_image import AnnotatedImage, Box, Corners
from augment.formats.image_files.field_columns import Fields, as_value
from augment.formats.image_files.finder import ImageFinder, split_in
from augment.formats.image_files.gathering import Gathered, gather
from augment.formats.image_files.masks.colours import colours_for
from augment.formats.image_files.masks.names import suggests_mask
from augment.formats.image_files.masks.pairing import Sorted, sort_images
from augment.formats.label_maps import items_with_two_names, parse_label_map, shown_names
from augment.formats.split_names import UNNAMED, split_of_path
from augment.storage.files import File, in_order
from augment.storage.listing import Listing
from augment.storage.source import Source

_split_of_annotation = lru_cache(maxsize=1)(split_of_path)
"""One file may name a million pictures."""


class Collector:
    def __init__(self, listing: Listing, source: Source) -> None:
        self._source, self._asked = source, listing
        self.items: dict[File, AnnotatedImage] = {}
        self.found = Gathered()
        self._boxes_kept: dict[File, set[tuple[Corners, str]]] = {}
        self._batches_kept = 0
        self._only: set[File] | None = None
        self._told: set[File] = set()
        self._listed_splits: dict[File, str] = {}
        # A lone annotation file is often in a folder of its own, beside the images' folder.
        self._may_widen = not listing.whole_folder
        self._look_in(listing if listing.whole_folder else listing.around())

    def _look_in(self, listing: Listing) -> None:
        self.listing = listing
        if self._asked.whole_folder or (self._source.masks and listing.images):
            self._sorted = sort_images(listing.images, listing, self._source)
        else:  # What lies around a lone file is not asked for, and may be vast.
            self._sorted = Sorted(listing.images)
        self._finder = ImageFinder(listing, self._sorted.pictures, self._sorted.guessed_masks)

    @property
    def pictures(self) -> list[File]:
        return self._sorted.pictures

    def matches(self, name: str, annotation: File, own_split: str | None = None) -> list[File]:
        if self._may_widen and not self.items and not self._finder.has(name):
            self._may_widen = False
            self._look_in(self._asked.around(1))
        return self._finder.best_matches(name, annotation, own_split)

    def item(
        self, name: str, annotation: File, line: int | None = None, report: bool = True, own_name: bool = False
    ) -> AnnotatedImage | None:
        """The item for the image called `name`. `own_name` says that the annotation file is named after it."""
        own = _split_of_annotation(annotation.name, by_file_name=not own_name)
        best = self.matches(name, annotation, own)
        if len(best) == 1:
            return self.item_for(best[0], own) if self._only is None or best[0] in self._only else None
        if report:
            problem = f'it names the image "{name}", which is not there. Put the image in the dataset\'s folder'
            problem += ", or name this file after its image." if own_name else "."
            problem = f'"{name}" could be {best[0].name} or {best[1].name}. Write its folder too.' if best else problem
            self.report(annotation, line, problem, "missing_image")
        return None

    def item_for(self, image: File, split: str | None = None) -> AnnotatedImage:
        if (item := self.items.get(image)) is None:
            item = self.items[image] = AnnotatedImage(image, split=split_in(image.folder) or split)
        return item

    def further_image(self, name: str, annotation: File, line: int, of: AnnotatedImage) -> File | None:
        """A mask that an annotation names in full."""
        if (found := self._finder.named(name)) is None:
            self.report(annotation, line, f'it names the mask "{name}", which is not there.', "missing_image", of=of)
        return found

    def keep_to(self, pictures: list[File]) -> None:
        """Where the dataset lists its pictures, all of these are in it, and no other."""
        self._only = set(pictures)

    def use(self, file: File) -> None:
        self.found.side_files.append(file)

    def assign_split(self, split: str, images: Iterable[File]) -> None:
        self._listed_splits |= dict.fromkeys(images, split)

    def listed_in(self, file: File, names: Iterable[str]) -> list[File]:
        """The pictures that a list of names stands for."""
        self.use(file)
        matched = {name: self.matches(name, file) for name in names}
        if absent := [name for name, best in matched.items() if len(best) != 1]:
            reason = f'{counted(len(absent), "picture")} of this list cannot be found, such as "{absent[0]}".'
            self.report(file, None, reason, "left_out", "note")
        return [best[0] for best in matched.values() if len(best) == 1]

    def leave_out(self, item: AnnotatedImage, box: Box, annotation: File) -> None:
        """For a box of an image that an earlier file described. A mere repeat of that file's is no loss."""
        self._note_boxes_in_batches()
        if item.file not in self._boxes_kept:
            self._boxes_kept[item.file] = {(kept.corners, kept.name) for kept in item.boxes or []}
        if (box.corners, box.name) not in self._boxes_kept[item.file] and annotation not in self._told:
            self._told.add(annotation)
            message = f"its boxes for {item.file.name} are left out, since another file has that image. Merge them."
            self.report(annotation, None, message, "left_out", "note")

    def _note_boxes_in_batches(self) -> None:
        batches = self.found.batches[self._batches_kept :]
        files, self._batches_kept = list(self.items) if batches else [], len(self.found.batches)
        for batch in batches:
            for owner, corners, code in zip(batch.owners, batch.corners.tolist(), batch.classes, strict=True):
                self._boxes_kept.setdefault(files[owner], set()).add((tuple(corners), batch.names[code]))

    def pass_over(self, annotation: File, what: str) -> None:
        self.found.unread[annotation, what] = None

    def other_fields(self, entry: Mapping[str, Any], known: Collection[str], annotation: File, of: str) -> Fields:
        """What an entry has beside the keys that its reader knows. Single values are kept, and others are named."""
        fields = Fields()
        for key in [key for key in entry if key not in known]:
            if (value := as_value(entry[key])) is not None:
                fields[key] = value
            elif entry[key]:
                self.pass_over(annotation, f'"{key}" of {of}')
        return fields

    def report(
        self,
        annotation: File,
        line: int | None,
        message: str,
        kind: str = "bad_annotation",
        severity: Severity = "fault",
        of: AnnotatedImage | None = None,
    ) -> None:
        """`of` is the picture that lacks an annotation because of it."""
        message = f"line {line}: {message}" if line else message
        self.found.findings.append(Finding(kind, annotation.shown, None, message, severity=severity))
        if of:
            of.lost_annotations = f"{annotation.name}: {message}"

    @contextmanager
    def reading(self, annotation: File, of: AnnotatedImage | None = None, what: str = "it") -> Iterator[None]:
        """Whatever stops `what` from being read becomes a finding, and the reader goes on after it."""
        try:
            yield
        except (*UNPARSABLE, FileNotFoundError, PermissionError) as error:
            self.report(annotation, None, why_malformed(annotation, error), of=of)
        except MALFORMED as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
            self.report(annotation, None, f"{what} is not laid out as its format has it ({cause}). Mend it.", of=of)

    def number_by_label_map(self) -> None:
        """For a format that has names and no ids. A label map beside it is the one that training will use."""
        used = {box.name for item in self.items.values() for box in item.boxes or []}
        for file in self.listing.ending(".pbtxt") if used and not self.found.box_ids else ():
            with self.reading(file):
                text = file.text() if file.size <= limits.CLASS_LIST_BYTES.value else ""
                if names := parse_label_map(text):
                    self._obey(file, {name: number for number, name in names.items()}, text, used)
                    return

    def _obey(self, label_map: File, ids: dict[str, int], text: str, used: set[str]) -> None:
        self.use(label_map)
        self.found.box_ids, self.found.label_map_items = ids, items_with_two_names(text)
        shown = shown_names(self.found.label_map_items)
        for box in (box for item in self.items.values() for box in item.boxes or []):
            box.name = shown.get(box.name, box.name)
        for name in sorted(used - ids.keys() - shown.keys()):
            self.report(label_map, None, f'the class "{name}" is not in this label map. Add it.', "label_map")

    def contents(self, format: str, unnamed_too: bool = True) -> Contents:
        """`unnamed_too` adds the pictures that no annotation names, as pictures with no objects."""
        if misjudged := self._sorted.guessed_masks & self.items.keys():
            self._sorted = sort_images(self.listing.images, self.listing, self._source, misjudged)
        boxed = any(item.boxes is not None for item in self.items.values())
        unnamed = self._unnamed() if unnamed_too and self._asked.whole_folder else []
        if unnamed and self.items:
            count = counted(len(unnamed), "picture has", "pictures have")
            self.found.reasons.append(f"{count} no annotation, such as {unnamed[0].name}.")
        self.items |= {image: AnnotatedImage(image) for image in unnamed}
        if not self.items:
            raise AugscopeError(self._why_nothing_opens(format))
        unreachable = {PurePath(finding.file).stem: finding for finding in self.listing.unreachable}
        for image, item in self.items.items():
            if item.boxes is None and unreachable and (finding := unreachable.get(image.stem)):
                item.lost_annotations = finding.message_with_place.text
            item.boxes = (item.boxes or []) if boxed else None
            if self._sorted.masks or self._sorted.layers:
                item.mask = item.mask or self._sorted.masks.get(image)
                item.layers = item.layers or self._sorted.layers.get(image)
            if self._listed_splits:
                item.split = self._listed_splits.get(image, item.split or UNNAMED)
        masks = [item.mask for item in self.items.values() if item.mask]
        is_sorted = all(item.mask == self._sorted.masks.get(image) for image, item in self.items.items())
        self.found.colours = self._sorted.colours if is_sorted else colours_for(masks, self.listing.files)
        if is_sorted:
            self.found.reasons += self._sorted.reasons
            self.found.findings += self._sorted.findings
        self.found.also_asked = self._sorted.also_asked
        return gather(format, self.items.values(), self._source, self.found)

    def _unnamed(self) -> list[File]:
        if self._only is not None:
            return in_order(self._only - self.items.keys())
        return pictures_like(self.items.keys(), self.pictures) if self.items else self.pictures

    def _why_nothing_opens(self, format: str) -> str:
        findings = self.found.findings
        detail = f" {findings[0].message_with_place.text}" if findings else ""
        more = f" ({counted(len(findings) - 1, 'more problem')}.)" if len(findings) > 1 else ""
        return f"These are {format} annotations, but they lead to no image.{detail}{more}"


def pictures_like(annotated: Collection[File], pictures: list[File]) -> list[File]:
    """The other pictures of the same dataset, as against plots, or the view of a second camera."""

    def split_and_stem(file: File) -> tuple[str | None, str]:
        return split_in(file.folder), file.stem.lower()

    folders, others = {file.folder for file in annotated}, [file for file in pictures if file not in annotated]
    elsewhere = [file for file in others if file.folder not in folders]
    taken = set(map(split_and_stem, annotated)) if elsewhere else set()
    tops, lasts = ({folder.split("/")[end] for folder in folders} for end in (0, -1))
    # Classes may number their pictures alike, and then the annotated ones are in several folders too.
    repeats = {file.folder.split("/")[-1] for file in elsewhere if split_and_stem(file) in taken} - lasts
    repeats = repeats if len(taken) == len(annotated) else set()

    def belongs(file: File) -> bool:
        top, last = (file.folder.split("/")[end] for end in (0, -1))
        is_near = top in tops or split_in(file.folder) is not None
        return is_near and last not in repeats and (last in lasts or not suggests_mask(last) or "unlabel" in last)

    return [file for file in others if file.folder in folders or belongs(file)]
