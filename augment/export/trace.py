"""From an exported record back to its source record and its draw."""

import json
from dataclasses import replace
from typing import NamedTuple

from augment.core.errors import AugscopeError
from augment.datasets.record_set import Address, RecordSet
from augment.export.job import Job, make_job
from augment.export.plan import pipeline_for
from augment.formats.manifest import output_of
from augment.pipeline.pipeline import Pipeline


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
                    if not self.name or source.record(address).labels().name == self.name:
                        return address
                    break
                position -= len(part) if part.split == split else 0
        raise AugscopeError(f"{source.source.path} no longer holds this record. It has changed since the export.")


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
