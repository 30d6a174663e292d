"""Checks of one record alone, in any format. Each is one function under `@record_check`."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from augment.checks.boxes import box_problems, margins_for
from augment.core.findings import Problem
from augment.core.sample import Sample
from augment.formats.contents import Contents
from augment.formats.label_maps import Names
from augment.formats.record import Verification

_PNG_BIT_DEPTH = 24


class Subject(NamedTuple):
    """A record whose picture decodes, or one frame of a sequence."""

    sample: Sample
    """With its mask and layers, a blank image of the right shape, and the class names that the record stores."""
    picture: Verification
    contents: Contents


RecordCheck = Callable[[Subject], Iterator[Problem]]
RECORD_CHECKS: list[RecordCheck] = []


def record_check(check: RecordCheck) -> RecordCheck:
    """What it yields shows in `check`, on Browse and in its filters. Worker threads call it at the same time."""
    RECORD_CHECKS.append(check)
    return check


@record_check
def label_against_label_map(subject: Subject) -> Iterator[Problem]:
    sample = subject.sample
    if isinstance(sample.label, int):
        written = _as_shown([sample.label_name or ""], subject.contents)
        yield from _against_label_map([sample.label], written, subject.contents.classes)


@record_check
def several_frames(subject: Subject) -> Iterator[Problem]:
    if (header := subject.picture.header) and header.frames > 1:
        yield Problem("frames", f"the image has {header.frames} frames or pages. The first is used.", severity="note")


@record_check
def deep_colour(subject: Subject) -> Iterator[Problem]:
    header, data = subject.picture.header, subject.picture.content
    if header and header.format == "png" and data[_PNG_BIT_DEPTH] == 16 and header.channels > 1:
        reason = "this PNG has 16 bits for each colour, of which 8 are read. A TIFF would keep them all."
        yield Problem("left_out", reason, severity="note")


@record_check
def stated_size(subject: Subject) -> Iterator[Problem]:
    stated, size = subject.picture.stated_size, subject.picture.shape[:2]
    if stated and stated != size:
        reason = f"it is said to be {_sides(stated)}, and the image is {_sides(size)}."
        yield Problem("size_mismatch", reason, "update-size")


@record_check
def mask_size(subject: Subject) -> Iterator[Problem]:
    mask, size = subject.sample.mask, subject.picture.shape[:2]
    if mask is not None and mask.shape[:2] != size:
        reason = f"the mask is {_sides(mask.shape)}, and the image {_sides(size)}."
        yield Problem("size_mismatch", reason, "drop-unusable")


@record_check
def layer_sizes(subject: Subject) -> Iterator[Problem]:
    size = subject.picture.shape[:2]
    for name, layer in subject.sample.layers.items():
        if layer.shape[:2] != size:
            reason = f'the layer "{name}" is {_sides(layer.shape)}, and the image {_sides(size)}.'
            yield Problem("size_mismatch", reason, "drop-unusable")


@record_check
def box_classes_against_label_map(subject: Subject) -> Iterator[Problem]:
    sample = subject.sample
    if sample.box_labels is not None:
        written = _as_shown(sample.box_names or [""] * len(sample.boxes), subject.contents)
        yield from _against_label_map(sample.box_labels.tolist(), written, subject.contents.box_classes)


@record_check
def box_coordinates(subject: Subject) -> Iterator[Problem]:
    if len(subject.sample.boxes):
        size = subject.picture.shape[:2]
        yield from box_problems(subject.sample, size, margins_for(size, subject.contents))


def _sides(shape: tuple[int, ...]) -> str:
    return f"{shape[1]} wide and {shape[0]} high"


def _as_shown(written: Sequence[str], contents: Contents) -> list[str]:
    """A record may call a class by either of its names in the label map."""
    return [contents.shown_names.get(text, text) for text in written]


def _against_label_map(ids: list[int], written: list[str], names: Names) -> Iterator[Problem]:
    """The first disagreement alone."""
    for number, text in zip(ids, written, strict=True) if names else ():
        if number in names and text in ("", names[number]):
            continue
        fix = "ids-from-names" if text in names.values() else None
        is_background_or_ignored = number < 0 or (number == 0 and not text)
        if number not in names and not is_background_or_ignored:
            yield Problem("label_map", f"class id {number} is not in the label map.", fix)
            return
        if text and (fix or (number in names and _plain(text) != _plain(names[number]))):
            reason = f'class id {number} is "{text}" here, and "{names.get(number)}" in the label map.'
            yield Problem("label_map", reason, fix)
            return


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
