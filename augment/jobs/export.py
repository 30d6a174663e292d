"""Exporting."""

from typing import Any, Literal

from augment.core.parallel import Progress
from augment.core.remedies import Message, RunCommand
from augment.core.wording import byte_size, counted, some
from augment.export.copies import BOX_WARNINGS
from augment.export.job import Job
from augment.export.plan import plan_export
from augment.export.run import FOREIGN, Manifest, run_export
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

    def options_in_words(self) -> list[str]:
        job = self.job
        words = [f"{counted(job.copies, 'copy', 'copies')} of each record"]
        if job.selection is not None:
            words.append(f"only {counted(len(job.selection), 'filtered record')}")
        flags = {"the originals": job.originals, "balanced classes": job.balance, "shuffling": job.shuffle}
        words += [text for text, is_set in flags.items() if is_set]
        words += [f"{job.validation * 100:g}% for validation"] * bool(job.validation)
        words += [f"{' and '.join(job.held_out)} held out"] * bool(job.held_out)
        stored = job.model_dump(include={"format", "encoding", "quality", "compression"}, exclude_defaults=True)
        return words + [f"{name} {value}" for name, value in stored.items()]

    def write(self, progress: Progress, warn: Warn) -> Written:
        plan = plan_export(self.job.model_copy(update={"source": self.source, "out": self.out}))
        warn_of_findings(plan.dataset, warn)
        return report_export(run_export(plan, resume=self.resume, progress=progress), warn)


def report_export(manifest: Manifest, warn: Warn) -> Written:
    for found in manifest["warnings"]:
        remedies = (RunCommand("To name them", "check"),) if found["message"] in BOX_WARNINGS else ()
        warn(Message(f"in {counted(found['records'], 'record')}, {found['message']}.", remedies))
    if manifest["skipped"]:
        warn(Message(f"skipped {counted(len(manifest['skipped']), 'bad record')}, which manifest.json lists."))
    if foreign := manifest.get(FOREIGN):
        warn(Message(f"what the earlier export did not write stays in the folder: {some(foreign, 8)}."))
    records, shards = counted(manifest["records"], "record"), counted(len(manifest["shards"]), "shard")
    size = byte_size(sum(shard["bytes"] for shard in manifest["shards"]))
    return Written(f"{records} in {shards} ({size})", [])
