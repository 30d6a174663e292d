"""What a check learns from one record: its problems, and what is needed to compare it with the others."""

import hashlib
from dataclasses import dataclass, field

from augment.checks.boxes import Grid, grid_of
from augment.checks.mask_ids import MaskIds, ids_in
from augment.checks.per_record import RECORD_CHECKS, Subject
from augment.core.errors import RecordError
from augment.core.findings import Problem
from augment.core.sample import Sample, box_captions, changed, chosen_classes
from augment.datasets.record_set import Address, RecordSet
from augment.formats.label_maps import Names
from augment.formats.parts import Loader
from augment.formats.record import Layout, Record, Shape

_UNUSABLE = ("undecodable", "box_lists", "size_mismatch")


@dataclass(slots=True)
class Facts:
    address: Address
    problems: list[Problem] = field(default_factory=list)
    readable: bool = True
    layout: Layout = frozenset()
    is_exported: bool = False
    name: str = ""
    shape: Shape = (0, 0, 0)
    digest: bytes = b""
    classes: list[str] = field(default_factory=list)
    """The captions of the label and of each box."""
    box_areas: list[float] = field(default_factory=list)
    counts_from_one: bool = False
    """Its boxes agree with the label map in a way that adding 1 would spoil."""
    named_ids: frozenset[tuple[int, str]] = frozenset()
    """The classes of its boxes, where no label map names them."""
    label: str = ""
    grid: Grid | None = None
    mask_ids: MaskIds | None = None


def examine(dataset: RecordSet, address: Address, load: Loader) -> Facts:
    """Of a sequence, the facts are the first frame's, with the further kinds of problem that later frames have."""
    try:
        record = load()
    except RecordError as error:
        return Facts(address, [Problem(error.kind, error.reason, remedies=error.remedies)], readable=False)
    first, *later = record.frames()
    facts = _examine_frame(dataset, address, first)
    facts.layout, facts.is_exported = record.layout(), record.stamp() is not None
    for number, frame in enumerate(later, 1):
        known = {problem.kind for problem in facts.problems}
        new = (problem for problem in _examine_frame(dataset, address, frame).problems if problem.kind not in known)
        facts.problems += [problem._replace(reason=f"frame {number}: {problem.reason}") for problem in new]
    return facts


def _examine_frame(dataset: RecordSet, address: Address, record: Record) -> Facts:
    facts = Facts(address)
    try:
        picture = record.verify()
        facts.shape, facts.problems = picture.shape, list(picture.problems)
        facts.digest = hashlib.sha256(picture.content).digest()[:16] if picture.content else b""
        sample = record.annotations(picture.shape)
        _note_classes(facts, dataset, sample)
        size = picture.shape[:2]
        layers = record.layers(size) if "layers" in dataset.holds else {}
        if (mask := record.mask(size)) is not None or layers:
            sample = changed(sample, mask=mask, layers=layers)
        facts.grid = grid_of(sample.boxes, size) if len(sample.boxes) else None
        facts.mask_ids = None if mask is None else ids_in(mask)
        subject = Subject(sample, picture, dataset.contents)
        for check in RECORD_CHECKS:
            facts.problems += check(subject)
    except RecordError as error:
        if not any(problem.kind == error.kind == "box_lists" for problem in facts.problems):
            fix = "drop-unusable" if error.kind in _UNUSABLE else None
            facts.problems.append(Problem(error.kind, error.reason, fix, remedies=error.remedies))
        _note_labels_alone(facts, dataset, record)
    return facts


def _note_classes(facts: Facts, dataset: RecordSet, stored: Sample) -> None:
    sample = dataset.named(stored) if dataset.classes or dataset.box_classes else stored
    facts.name, facts.classes = sample.name or "", _label_caption(sample.label, sample.label_name)
    facts.label = "".join(facts.classes)
    facts.classes = list(dict.fromkeys([*facts.classes, *chosen_classes(sample, dataset.classes)]))
    if not len(sample.boxes):
        return
    facts.classes += box_captions(sample)
    areas = ((bottom - top) * (right - left) for top, left, bottom, right in sample.boxes.tolist())
    facts.box_areas = [area if 0 < area <= 1 else 0 for area in areas]
    if stored.box_labels is not None:
        ids, written = stored.box_labels.tolist(), stored.box_names or ()
        if dataset.box_classes:
            facts.counts_from_one = _counts_from_one(ids, written, dataset.box_classes)
        else:
            facts.named_ids = frozenset(zip(ids, written, strict=False))


def _note_labels_alone(facts: Facts, dataset: RecordSet, record: Record) -> None:
    """So that Browse's filters find a broken record too."""
    if not facts.classes:
        labels = record.labels()
        known = dataset.classes.get(labels.label) if isinstance(labels.label, int) else None
        facts.name, facts.classes = labels.name or "", _label_caption(labels.label, labels.label_name or known)


def _label_caption(label: float | None, name: str | None) -> list[str]:
    return [name] if name else [] if label is None else [f"{label:g}"]


def _counts_from_one(ids: list[int], written: tuple[str, ...], known: Names) -> bool:
    agreeing = any(known.get(number) == text for number, text in zip(ids, written, strict=False))
    uses_the_last = any(number in known and number + 1 not in known for number in ids)
    return 0 not in known and (agreeing or uses_the_last)
