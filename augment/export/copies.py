"""From one source record to its encoded copies."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from augment.checks.boxes import SLACK, faults_of_box
from augment.core.errors import AugscopeError, RecordError
from augment.core.remedies import RunCommand
from augment.core.sample import Sample
from augment.core.wording import clause
from augment.datasets.record_set import Address, RecordSet
from augment.formats.label_maps import Names
from augment.formats.parts import Loader
from augment.formats.record import Record, labels_of
from augment.formats.writer import ORIGINAL, Copy, Frame, Writer
from augment.pipeline.annotation_cautions import annotation_cautions
from augment.pipeline.apply import apply
from augment.pipeline.pipeline import Pipeline, plan_of
from augment.pipeline.plan import Plan

_DROPPED, _CUT = "an inverted, empty or NaN box was dropped", "a box that stuck out was cut to the image"
BOX_WARNINGS = (_DROPPED, _CUT)
"""Those whose records a check of the source names."""


@dataclass(slots=True)
class Encoded:
    """The copies of one record, and what was learnt of it."""

    records: list[bytes] = field(default_factory=list)
    classes: Names = field(default_factory=dict)
    box_classes: Names = field(default_factory=dict)
    warnings: Counter[str] = field(default_factory=Counter)
    error: RecordError | None = None


@dataclass(frozen=True)
class CopyEncoder:
    dataset: RecordSet
    writer: Writer
    pipeline: Pipeline | None

    def encode(self, address: Address, load: Loader, copies: list[int]) -> Encoded:
        try:
            return self._encode(address, load(), copies)
        except AugscopeError as error:
            cause = error if isinstance(error, RecordError) else RecordError(str(error), "step")
            return Encoded(error=cause.at(*self.dataset.place(address)))

    def _encode(self, address: Address, record: Record, copies: list[int]) -> Encoded:
        if reason := record.missing_annotations():
            raise RecordError(reason, "bad_annotation")
        index, pipeline, encoded = self.dataset.index(address), self.pipeline, Encoded()
        samples: list[Sample] = []
        if self.writer.decodes_originals or (pipeline and copies != [ORIGINAL]):
            samples = [self.dataset.decode(frame, address, index) for frame in record.frames()]
        self._note_classes(record, samples, encoded)
        warnings = list(filter(None, map(_box_warning, samples))) if pipeline else []
        if warnings and 0 in copies:  # A record's copies may come in several batches, and one counts them.
            encoded.warnings.update(warnings)
        for number in copies:
            if pipeline and number != ORIGINAL:
                plan = plan_of(pipeline, samples[0], number)
                encoded.warnings.update(clause(caution.message) for caution in annotation_cautions(plan, samples[0]))
                copy = Copy(record, index, number, _augmented(plan, samples))
            else:
                untouched = [Frame(sample, np.ones(len(sample.boxes), bool)) for sample in samples]
                copy = Copy(record, index, ORIGINAL, untouched)
            encoded.records.append(self.writer.encode(copy))
        return encoded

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
    frames = []
    for sample in samples:
        plan = first if sample is samples[0] else first.for_boxes(sample.boxes)
        kept = np.zeros(len(sample.boxes), bool)
        kept[plan.kept] = True
        frames.append(Frame(apply(plan, sample), kept))
    return frames


def _box_warning(sample: Sample) -> str | None:
    faults = {kind for box in sample.boxes.tolist() for kind in faults_of_box(box, SLACK)}
    if "box_in_pixels" in faults:
        remedy = RunCommand("To mend them", "repair", "scale-boxes")
        raise RecordError("its boxes are in pixels.", "box_in_pixels", remedies=(remedy,))
    if faults - {"box_out_of_range"}:
        return _DROPPED
    return _CUT if faults else None
