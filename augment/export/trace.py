"""From an exported record back to its source record and its draw."""

import json
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from augment.core import codecs
from augment.core.arrays import Array
from augment.core.errors import AugscopeError
from augment.core.pixels import as_uint8
from augment.core.sample import Sample
from augment.datasets.record_set import Address, RecordSet
from augment.export.job import Job, make_job
from augment.export.plan import pipeline_for
from augment.formats.manifest import output_of
from augment.pipeline.pipeline import Pipeline

# An exported picture may differ from its draw by a little more than what JPEG loses here, in levels of 255.
_SLACK_FACTOR, _SLACK_LEVELS = 1.5, 1


class Origin(NamedTuple):
    job: Job
    pipeline: Pipeline
    """With no steps for an untouched original."""
    output: str
    record_index: int
    copy: int
    name: str | None

    def address_in(self, source: RecordSet) -> Address:
        splits = (
            [self.output] if self.output in source.splits else [s for s in source.splits if s not in self.job.held_out]
        )
        for split in splits or [None]:  # type: ignore[list-item]
            position = self.record_index
            for number, part in enumerate(source.parts):
                if part.split == split and part.has(position):
                    address = Address(number, position)
                    # Validation records can come from several splits, each with this index.
                    if self._is_named_after(source.record(address).labels().name):
                        return address
                    break
                position -= len(part) if part.split == split else 0
        raise AugscopeError(f"{source.source.path} no longer holds this record. It has changed since the export.")

    def _is_named_after(self, name: str | None) -> bool:
        """A name that is the record's id gains the copy's number."""
        return not self.name or self.name in (name, f"{name}-{self.copy}")

    def made(self, exported: Sample, source: Sample) -> bool:
        """Whether this draw of `source` is what was exported. If not, the source has changed since."""
        again = self.pipeline(source, self.copy) if self.job.pipeline and self.copy >= 0 else source
        return _has_its_annotations(exported, again) and _is_stored_as(again.image, exported.image, self.job.quality)


def _has_its_annotations(exported: Sample, again: Sample) -> bool:
    if again.label != exported.label or again.boxes.shape != exported.boxes.shape:
        return False
    one_pixel = 1 / min(exported.image.shape[:2])  # Some records store whole pixels.
    if not np.allclose(again.boxes, exported.boxes, atol=one_pixel, equal_nan=True):
        return False
    return _agree(again.box_labels, exported.box_labels) and _agree(again.mask, exported.mask)


def _agree(ours: Array | None, theirs: Array | None) -> bool:
    """A format may have left them out."""
    if ours is None or theirs is None:
        return True
    return ours.size == theirs.size and np.allclose(ours.ravel(), theirs.ravel(), atol=1 / 255, equal_nan=True)


def _is_stored_as(image: Array, stored: Array, quality: int) -> bool:
    if image.shape[:2] != stored.shape[:2]:
        return False
    channels = 1 if min(image.shape[2], stored.shape[2]) < 3 else 3  # JPEG keeps no alpha.
    ours, theirs = (np.ascontiguousarray(as_uint8(picture)[..., :channels]) for picture in (image, stored))
    jpeg_loss = _mean_difference(ours, codecs.decode(codecs.encode_jpeg(ours, quality)))
    return _mean_difference(ours, theirs) <= _SLACK_FACTOR * jpeg_loss + _SLACK_LEVELS


def _mean_difference(first: Array, second: Array) -> float:
    return float(np.abs(first.astype(np.int16) - second).mean())


def origin_of(exported: RecordSet, address: Address) -> Origin | None:
    """None unless the record is part of a finished export."""
    file, record = exported.contents.manifest, exported.record(address)
    if file is None or (stamp := record.stamp()) is None:
        return None
    manifest, output = json.loads(file.text()), output_of(exported.parts[address.part].name)
    job = make_job(manifest.get("job"), file.shown)
    job = job.model_copy(update={"source": replace(job.source, within=exported.source.within)})
    pipeline = pipeline_for(job, output in manifest.get("held_out", ())) if stamp.copy >= 0 else None
    return Origin(job, pipeline or Pipeline(), output, *stamp, record.labels().name)
