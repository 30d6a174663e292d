"""From one source record to its encoded copies."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from augment.checks.boxes import Margins, faults_of_box
from augment.core.arrays import Array
from augment.core.errors import AugscopeError, RecordError
from augment.core.parallel import batches
from augment.core.remedies import RunCommand
from augment.core.sample import ReducedSample, Sample
from augment.core.wording import clause
from augment.datasets.pool import RecordPool
from augment.datasets.record_set import Address, RecordSet
from augment.formats.label_maps import Names
from augment.formats.parts import Loader
from augment.formats.record import Record, Stamp, labels_of
from augment.formats.writer import BOX_CUT, BOX_DROPPED, ORIGINAL, Copy, Frame, Item, Writer
from augment.ops.effects.color import Layout
from augment.pipeline.annotation_cautions import annotation_cautions
from augment.pipeline.apply import apply
from augment.pipeline.fusing import rows_needed
from augment.pipeline.labels import changes_classes, vector_of
from augment.pipeline.pipeline import Pipeline, loaded_plan
from augment.pipeline.plan import Plan
from augment.pipeline.planner import for_frame
from augment.pipeline.refitting import had_an_outline

_GROUP, _SMALL_BYTES = 16, 1 << 20
_DONE = object()


class Work(NamedTuple):
    """One record, and the copies to make of it."""

    address: Address
    load: Loader
    copies: list[int]
    first_slot: int


@dataclass(slots=True)
class Encoded:
    """The copies of some records, and what was learnt of them."""

    items: list[Item] = field(default_factory=list)
    classes: Names = field(default_factory=dict)
    box_classes: Names = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    errors: list[RecordError] = field(default_factory=list)

    def add(self, other: "Encoded") -> None:
        self.items += other.items
        self.classes |= other.classes
        self.box_classes |= other.box_classes
        self.warnings += other.warnings
        self.errors += other.errors

    def refuse(self, error: RecordError) -> None:
        """Nothing that was made of the record counts."""
        self.items, self.classes, self.box_classes, self.warnings, self.errors = [], {}, {}, [], [error]


@dataclass(frozen=True)
class CopyEncoder:
    dataset: RecordSet
    writer: Writer
    pipeline: Pipeline | None
    split: str
    gives_vectors: bool = False
    """The export mixes labels, so each record gets a label vector, also in a split that is not mixed."""

    def encode(self, batch: Sequence[Work]) -> Encoded:
        """Records go through each stage in groups, which keeps that stage's code in the processor's caches."""
        whole = Encoded()
        for group in batches(batch, _GROUP):
            results = [Encoded() for _ in group]
            running = deque(map(self._stages, group, results))
            while running:
                if next(stages := running.popleft(), _DONE) is not _DONE:
                    running.append(stages)
            for result in results:
                whole.add(result)
        return whole

    def _stages(self, work: Work, encoded: Encoded) -> Iterator[None]:
        try:
            yield from self._encode(work, encoded)
        except AugscopeError as error:
            cause = error if isinstance(error, RecordError) else RecordError(str(error), "step")
            encoded.refuse(cause.at(*self.dataset.place(work.address)))

    def _encode(self, work: Work, encoded: Encoded) -> Iterator[None]:
        """Fills `encoded`. After each stage it waits for the others of its group, unless it holds a large picture."""
        address, load, copies, first_slot = work
        record, index, pipeline = load(), self.dataset.index(address), self.pipeline
        if reason := record.missing_annotations():
            raise RecordError(reason, "bad_annotation")
        samples: list[Sample] = []
        min_side, stored, pending = pipeline.settings.decode_min_side if pipeline else 0, record.frames(), None
        if pipeline and len(stored) == len(copies) == 1 and copies != [ORIGINAL]:
            sample, pending = self.dataset.decode_later(stored[0], address, index, min_side)
            samples = [sample]
        elif self.writer.decodes_originals or (pipeline and copies != [ORIGINAL]):
            samples = [self.dataset.decode(frame, address, index, min_side) for frame in stored]
        is_small = len(samples) == 1 and samples[0].image.nbytes <= _SMALL_BYTES
        if is_small:
            yield
        self._note_classes(record, samples, encoded)
        for sample in samples if pipeline else ():
            # A record's copies may come in several batches, and one counts its warning.
            if (warning := _box_warning(sample, self._margins)) and 0 in copies:
                encoded.warnings.append(warning)
        for slot, wanted in enumerate(copies, first_slot):
            number, partners = wanted if pipeline else ORIGINAL, list[Plan]()
            if pipeline and number != ORIGINAL:
                plan = loaded_plan(pipeline, samples[0], number)
                if is_small := is_small and not plan.gives_vector:  # Or else it holds its partners' pictures too.
                    yield
                if pending and not pending.decode(rows_needed(plan, samples[0].image)):
                    samples = [self.dataset.decode(stored[0], address, index, min_side)]
                for caution in annotation_cautions(plan, samples[0]):
                    encoded.warnings.append(clause(caution.message))
                layout: Layout = "bytes" if self.writer.rounds_colours and plan.end.channels == 3 else "planes"
                partners = plan.sources()[1:] if plan.gives_vector else []
                frames = [_frame(plan, samples[0], partners, layout)]
                for sample in samples[1:]:  # Every frame of a sequence gets the draws of the first.
                    frames.append(_frame(for_frame(plan, sample), sample, partners, layout))
                if is_small := is_small and frames[0].sample.image.nbytes <= _SMALL_BYTES:
                    yield
            else:
                originals = samples
                if any(isinstance(sample, ReducedSample) for sample in samples):
                    originals = [self.dataset.decode(frame, address, index) for frame in stored]
                frames = [Frame(sample, np.ones(len(sample.boxes), bool)) for sample in originals]
            stamp, vector = self._stamp(record, index, number, partners), self._label_vector(record, frames)
            item = self.writer.encode(Copy(record, number, frames, stamp, self.split, slot, vector))
            encoded.items.append(item)
            if item.warnings:
                encoded.warnings += dict.fromkeys(item.warnings)

    @cached_property
    def _margins(self) -> Margins:
        return Margins(farthest=self.dataset.contents.farthest_box)

    def _stamp(self, record: Record, index: int, number: int, partners: Sequence[Plan]) -> Stamp:
        """Without a pipeline, a record of an export stays the copy that it was."""
        earlier = record.stamp()
        if earlier and not self.pipeline:
            return earlier
        indices = tuple(partner.source.index for partner in partners) if partners else ()
        if earlier:
            return Stamp(index, number, earlier.first_index, indices or earlier.partners)
        return Stamp(index, number, None, indices)

    def _label_vector(self, record: Record, frames: list[Frame]) -> Array | None:
        if not (self.gives_vectors and self.pipeline and self.pipeline.pool is not None):
            return None
        return vector_of(frames[0].sample if frames else record.annotations(), self.pipeline.pool)

    def _note_classes(self, record: Record, samples: list[Sample], encoded: Encoded) -> None:
        """The names that records hold themselves make the export's label map."""
        holds = self.dataset.holds
        names_boxes = "box_names" in holds and not self.dataset.box_classes
        if "label_name" in holds or names_boxes:
            labels = labels_of(samples[0]) if samples else record.labels()
            if isinstance(labels.label, int) and labels.label_name:
                encoded.classes = {labels.label: labels.label_name}
            if names_boxes and len(labels.box_labels) == len(labels.box_names):
                encoded.box_classes = dict(zip(labels.box_labels, labels.box_names, strict=True))


def _frame(plan: Plan, sample: Sample, partners: Sequence[Plan], layout: Layout) -> Frame:
    count, records = len(sample.boxes), []
    for own in partners:
        count += len(own.source.boxes)
        records += [plan.pool.record(own.place)] if isinstance(plan.pool, RecordPool) else []
    kept = np.zeros(count, bool)
    kept[plan.kept] = True
    result = apply(plan, sample, layout)
    return Frame(result, kept, lambda row: had_an_outline(plan, plan.kept[row]), records, changes_classes(plan))


def _box_warning(sample: Sample, margins: Margins) -> str | None:
    faults: set[str] = set()
    for top, left, bottom, right in sample.boxes.tolist():
        if not (0 <= top < bottom <= 1 and 0 <= left < right <= 1):
            faults.update(faults_of_box([top, left, bottom, right], margins))
    if not faults:
        return None
    if "box_in_pixels" in faults:
        remedy = RunCommand("To mend them", "repair", "scale-boxes")
        raise RecordError("its boxes are in pixels.", "box_in_pixels", remedies=(remedy,))
    return BOX_DROPPED if faults - {"box_out_of_range"} else BOX_CUT
