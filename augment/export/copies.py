"""From one source record to its encoded copies."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from augment.checks.boxes import Margins, faults_of_box
from augment.core.arrays import Array
from augment.core.errors import AugscopeError, RecordError
from augment.core.remedies import RunCommand
from augment.core.sample import Sample
from augment.core.wording import clause
from augment.datasets.pool import RecordPool
from augment.datasets.record_set import Address, RecordSet
from augment.formats.label_maps import Names
from augment.formats.parts import Loader
from augment.formats.record import Record, Stamp, labels_of
from augment.formats.writer import BOX_CUT, BOX_DROPPED, ORIGINAL, Copy, Frame, Item, Writer
from augment.ops.effects import Mix, Swap
from augment.pipeline.annotation_cautions import annotation_cautions
from augment.pipeline.apply import apply
from augment.pipeline.labels import vector_of
from augment.pipeline.pipeline import Pipeline, loaded_plan
from augment.pipeline.plan import Plan
from augment.pipeline.planner import for_frame
from augment.pipeline.refitting import had_an_outline


@dataclass(slots=True)
class Encoded:
    """The copies of one record, and what was learnt of it."""

    items: list[Item] = field(default_factory=list)
    classes: Names = field(default_factory=dict)
    box_classes: Names = field(default_factory=dict)
    warnings: Counter[str] = field(default_factory=Counter)
    error: RecordError | None = None


@dataclass(frozen=True)
class CopyEncoder:
    dataset: RecordSet
    writer: Writer
    pipeline: Pipeline | None
    split: str
    gives_vectors: bool = False
    """The export mixes labels, so each record gets a label vector, also in a split that is not mixed."""

    def encode(self, address: Address, load: Loader, copies: list[int], first_slot: int) -> Encoded:
        try:
            return self._encode(address, load(), copies, first_slot)
        except AugscopeError as error:
            cause = error if isinstance(error, RecordError) else RecordError(str(error), "step")
            return Encoded(error=cause.at(*self.dataset.place(address)))

    def _encode(self, address: Address, record: Record, copies: list[int], first_slot: int) -> Encoded:
        if reason := record.missing_annotations():
            raise RecordError(reason, "bad_annotation")
        index, pipeline, encoded = self.dataset.index(address), self.pipeline, Encoded()
        samples: list[Sample] = []
        if self.writer.decodes_originals or (pipeline and copies != [ORIGINAL]):
            samples = [self.dataset.decode(frame, address, index) for frame in record.frames()]
        self._note_classes(record, samples, encoded)
        margins = Margins(farthest=self.dataset.contents.farthest_box)
        warnings = list(filter(None, (_box_warning(sample, margins) for sample in samples))) if pipeline else []
        if warnings and 0 in copies:  # A record's copies may come in several batches, and one counts them.
            encoded.warnings.update(warnings)
        for slot, wanted in enumerate(copies, first_slot):
            number, partners = wanted if pipeline else ORIGINAL, list[Plan]()
            if pipeline and number != ORIGINAL:
                plan = loaded_plan(pipeline, samples[0], number)
                encoded.warnings.update(clause(caution.message) for caution in annotation_cautions(plan, samples[0]))
                frames, partners = _augmented(plan, samples), plan.sources()[1:]
            else:
                frames = [Frame(sample, np.ones(len(sample.boxes), bool)) for sample in samples]
            stamp, vector = self._stamp(record, index, number, partners), self._label_vector(record, frames)
            item = self.writer.encode(Copy(record, number, frames, stamp, self.split, slot, vector))
            encoded.items.append(item)
            if item.warnings:
                encoded.warnings.update(dict.fromkeys(item.warnings, 1))
        return encoded

    def _stamp(self, record: Record, index: int, number: int, partners: list[Plan]) -> Stamp:
        """Without a pipeline, a record of an export stays the copy that it was."""
        earlier = record.stamp()
        if earlier and not self.pipeline:
            return earlier
        indices = tuple(partner.source.index for partner in partners)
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


def _augmented(first: Plan, samples: Sequence[Sample]) -> list[Frame]:
    """Every frame of a sequence gets the draws of the first."""
    return [_frame(first if sample is samples[0] else for_frame(first, sample), sample) for sample in samples]


def _frame(plan: Plan, sample: Sample) -> Frame:
    sources, pool = plan.sources(), plan.pool
    kept = np.zeros(sum(len(own.source.boxes) for own in sources), bool)
    kept[plan.kept] = True
    partners = [pool.record(own.place) for own in sources[1:]] if isinstance(pool, RecordPool) else []
    has_new_classes = any(isinstance(effect, Swap | Mix) for _, effect, _ in plan.effects())
    return Frame(apply(plan, sample), kept, lambda row: had_an_outline(plan, plan.kept[row]), partners, has_new_classes)


def _box_warning(sample: Sample, margins: Margins) -> str | None:
    faults = {kind for box in sample.boxes.tolist() for kind in faults_of_box(box, margins)}
    if "box_in_pixels" in faults:
        remedy = RunCommand("To mend them", "repair", "scale-boxes")
        raise RecordError("its boxes are in pixels.", "box_in_pixels", remedies=(remedy,))
    if faults - {"box_out_of_range"}:
        return BOX_DROPPED
    return BOX_CUT if faults else None
