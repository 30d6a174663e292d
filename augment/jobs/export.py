"""Exporting."""

from typing import Any, Literal

from augment.core.parallel import Progress
from augment.core.remedies import Message, RunCommand
from augment.core.wording import byte_size, counted
from augment.export.job import Job
from augment.export.plan import plan_export
from augment.export.run import Manifest, run_export
from augment.jobs.opening import warn_of_findings
from augment.jobs.request import Warn
from augment.jobs.written import WritingRequest, Written


class ExportRequest(WritingRequest):
    kind: Literal["export"] = "export"
    job: Job
    """Its options. The source and the folder are the request's."""
    resume: bool = False

    def inputs(self) -> dict[str, Any]:
        return dict(self.job) | {"source": self.source, "stamp": self.stamp}

    def run(self, progress: Progress, warn: Warn) -> Written:
        plan = plan_export(self.job.model_copy(update={"source": self.source, "out": self.out}))
        warn_of_findings(plan.dataset, warn)
        return report_export(run_export(plan, resume=self.resume, progress=progress), warn)


def report_export(manifest: Manifest, warn: Warn) -> Written:
    for found in manifest["warnings"]:
        text = f"in {counted(found['records'], 'record')}, {found['message']}."
        warn(Message(text, (RunCommand("To name them", "check"),)))
    if manifest["skipped"]:
        warn(Message(f"skipped {counted(len(manifest['skipped']), 'bad record')}, which manifest.json lists."))
    records, shards = counted(manifest["records"], "record"), counted(len(manifest["shards"]), "shard")
    size = byte_size(sum(shard["bytes"] for shard in manifest["shards"]))
    return Written(f"{records} in {shards} ({size})", [])
