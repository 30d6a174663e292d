"""Writing repaired copies."""

from collections import Counter
from typing import Literal

from augment.checks.fixes import FIXES
from augment.checks.mending import about_unmendable
from augment.checks.repair import DAMAGED, repair
from augment.core.errors import RemediableError
from augment.core.parallel import Progress
from augment.core.remedies import Message, RunCommand, SetOption
from augment.core.wording import counted
from augment.datasets.record_set import RecordSet
from augment.export.job import Job
from augment.export.plan import ExportPlan
from augment.export.repairing import repair_as
from augment.formats.manifest import MANIFEST
from augment.formats.registry import DEFAULT_FORMAT, writer_for
from augment.formats.writer import YoloTask
from augment.jobs.export import records_in_words, warn_of_changes_on_the_way
from augment.jobs.opening import open_and_warn
from augment.jobs.request import Warn
from augment.jobs.written import WritingRequest, Written


class RepairRequest(WritingRequest):
    kind: Literal["repair"] = "repair"
    fixes: list[str]
    format: str = DEFAULT_FORMAT
    task: YoloTask | None = None

    def options_in_words(self) -> list[str]:
        stored = self.model_dump(include={"format", "task"}, exclude_defaults=True)
        return [*(f"the fix {name}" for name in self.fixes), *(f"{name} {value}" for name, value in stored.items())]

    def job(self) -> Job:
        """For any format but TFRecord, to which records are copied byte for byte."""
        stored = self.model_dump(include={"out", "format", "task", "fixes"})
        return Job(source=self.source, skip_bad=True, **stored)

    def write(self, progress: Progress, warn: Warn) -> Written:
        return self.repair(progress, warn, lambda _: None)  # The page has shown the changes beside its button.

    def repair(self, progress: Progress, warn: Warn, tell: Warn) -> Written:
        """`tell` gets what the format will change, before anything is written."""
        writer_for(self.format)  # A misspelt name is told before the source is read.
        if self.format == DEFAULT_FORMAT and self.task:
            raise RemediableError("Only YOLO has tasks.", SetOption("To write that", "format", "yolo"))
        dataset = open_and_warn(self.source, warn)
        if self.format == DEFAULT_FORMAT:
            written, counts = repair(dataset, self.out, self.fixes, progress)
            return Written(counted(written, "record"), self._details(dataset, counts))

        def announce(plan: ExportPlan) -> None:
            for change in changes_of_repair(plan):
                tell(change)

        plan, manifest, counts = repair_as(self.job(), dataset, announce, progress)
        warn_of_changes_on_the_way(manifest, warn)
        if counts[DAMAGED]:
            warn(Message(f"{MANIFEST} lists each record that was left out, and why."))
        return Written(records_in_words(plan, manifest["records"]), self._details(dataset, counts), plan.loading_code())

    def _details(self, dataset: RecordSet, counts: Counter[str]) -> list[str]:
        details = [f"Left out {counted(counts[DAMAGED], 'damaged record')}."] if counts[DAMAGED] else []
        for name in self.fixes:
            details.append(f'Applied "{FIXES[name].summary[:-1]}" to {counted(counts[name], "record")}.')
        return details + about_unmendable(dataset)


def changes_of_repair(plan: ExportPlan) -> list[Message]:
    return list(map(_without_export_options, plan.changes))


def _without_export_options(change: Message) -> Message:
    """A repair sets no records aside. An export of its result can."""
    remedies = (
        RunCommand(f"{remedy.goal} afterwards", "export")
        if isinstance(remedy, SetOption) and remedy.option == "validation"
        else remedy
        for remedy in change.remedies
    )
    return Message(change.text, tuple(remedies))
