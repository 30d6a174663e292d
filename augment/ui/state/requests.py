"""What each kind of job would be asked, with the workspace as it is now."""

from typing import Any

from augment.analysis.advice.budgets import Budgets
from augment.analysis.probe.backbone import is_a_file
from augment.checks.fixes import FIXES
from augment.core.errors import AugscopeError
from augment.export.job import Job, make_job
from augment.export.plan import ExportPlan, plan_export
from augment.formats.registry import own_format_first, writer_for
from augment.formats.split_names import is_held_out
from augment.formats.writer import Writer
from augment.jobs.export import ExportRequest
from augment.jobs.model_test import ModelTestRequest
from augment.jobs.probe import ProbeRequest
from augment.jobs.repair import RepairRequest
from augment.jobs.trial import TrialRequest
from augment.ops.added import own_files
from augment.pipeline.added_code import code_of
from augment.storage.files import size_and_time
from augment.storage.samples import is_sample
from augment.ui.state import checks
from augment.ui.state.caches import remembered
from augment.ui.state.settings import FormatSettings
from augment.ui.state.sources import stamp_of
from augment.ui.state.statistics import tiny_side
from augment.ui.state.workspace import Workspace


def _source(space: Workspace) -> dict[str, Any]:
    return {"source": space.state.source, "stamp": stamp_of(space.stored)}


def export_request(space: Workspace) -> ExportRequest:
    code = code_of(space.state.pipeline) if applies_pipeline(space) else {}
    return ExportRequest(**_source(space), code=code, job=export_job(space))


def export_job(space: Workspace) -> Job:
    options, state = space.settings.export, space.state
    fields: dict[str, Any] = {
        "source": state.source,
        "edits": state.edits,
        "seed": state.pipeline.seed,
        "copies": options.copies.number(),
        "validation": options.validation_percent.number() / 100,
        "originals": options.originals.value,
        "balance": options.balance.value,
        "shuffle": options.shuffle.value,
        "skip_bad": options.skip_bad.value,
        **format_and_task(space, space.source_settings.export_format),
        "encoding": encoding_of(space),
    }
    obeyed = export_writer(space).obeys
    if not export_writer(space).has_loose_files:
        fields["shards"] = options.shards.number()
    if "compression" in obeyed:
        fields["compression"] = options.compression.value
    if quality_matters(space):
        fields["quality"] = options.quality.number()
    if applies_pipeline(space):
        fields["pipeline"] = state.pipeline.to_config()
        fields["held_out"] = held_out_splits(space)
    if exports_only_filtered(space):
        if (numbers := checks.filtered_records(space)) is None:
            raise AugscopeError("Browse's filters need every record to be checked first. Wait for that check to end.")
        fields["selection"] = numbers.tolist()
    if (fate := space.source_settings.other_pictures.value) and fate in obeyed:
        fields[fate] = space.stored.contents.other_pictures
    return make_job(fields)


def format_and_task(space: Workspace, chosen: FormatSettings) -> dict[str, Any]:
    format = chosen.format.value or own_format_first(space.stored.contents)[0]
    return {"format": format, "task": chosen.task.value if "task" in writer_for(format).obeys else None}


def export_writer(space: Workspace) -> type[Writer]:
    return writer_for(format_and_task(space, space.source_settings.export_format)["format"])


def encoding_of(space: Workspace) -> str:
    """One that was chosen for another format gives way, as it does in its field."""
    chosen = space.settings.export.encoding.value
    return chosen if chosen in export_writer(space).encodings else "auto"


def quality_matters(space: Workspace) -> bool:
    return encoding_of(space) in ("auto", "jpeg")


def exports_only_filtered(space: Workspace) -> bool:
    return space.source_settings.only_filtered.value and space.source_settings.filters.any_is_set()


def applies_pipeline(space: Workspace) -> bool:
    return space.settings.export.augment.value and space.has_pictures


def held_out_splits(space: Workspace) -> list[str]:
    splits, chosen = space.stored.splits, space.source_settings.held_out.value
    if len(splits) < 2:
        return []
    return [split for split in splits if (is_held_out(split) if chosen is None else split in chosen)]


@remembered(32, key=lambda space, job: (space.stored, repr(job), own_files.version()))
def export_plan(space: Workspace, job: Job) -> ExportPlan:
    return plan_export(job, space.dataset)


def repair_request(space: Workspace) -> RepairRequest:
    report, ticked = checks.report_of(space.stored), space.source_settings.fixes
    offered = {finding.fix for finding in report.findings} if report else set()
    fixes = [name for name in FIXES if name in offered and ticked[name].value]
    return RepairRequest(**_source(space), fixes=fixes, **format_and_task(space, space.source_settings.repair_format))


def repair_plan(space: Workspace, job: Job) -> ExportPlan:
    """For what the format changes, on which the fixes have no bearing."""
    return _plan_of_stored(space, job.model_copy(update={"fixes": None}))


@remembered(8, key=lambda space, job: (space.stored, repr(job)))
def _plan_of_stored(space: Workspace, job: Job) -> ExportPlan:
    return plan_export(job, space.stored)


def model_test_request(space: Workspace) -> ModelTestRequest:
    options = space.settings.tune.model
    file = _model_file(space, options.uploaded.value, options.path.value)
    return ModelTestRequest(
        **_source(space),
        pipeline=space.state.pipeline.to_config(),
        code=code_of(space.state.pipeline),
        edits=space.state.edits,
        model=file,
        model_stamp=str(size_and_time(file)),
        layout=options.layout.value,
        scaling=options.scaling.value,
        records=options.records.number(),
    )


def trial_request(space: Workspace) -> TrialRequest:
    options = space.settings.tune.trial
    return TrialRequest(
        **_source(space),
        pipeline=space.state.pipeline.to_config(),
        code=code_of(space.state.pipeline),
        edits=space.state.edits,
        records=options.records.number(),
        epochs=options.epochs.number(),
        seeds=options.seeds.number(),
        other_strengths=options.other_strengths.value,
        **(_backbone(space) if options.on_features.value else {}),
    )


def probe_request(space: Workspace) -> ProbeRequest:
    return ProbeRequest(
        **_source(space),
        **_backbone(space),
        pipeline=space.state.pipeline.to_config(),
        code=code_of(space.state.pipeline),
        edits=space.state.edits,
        examples=space.settings.tune.advice.examples.number(),
        budgets=budgets(space),
    )


def budgets(space: Workspace) -> Budgets:
    options = space.settings.tune.advice
    label, objects, clipped, fill = (
        setting.number() / 100 for setting in (options.label, options.objects, options.clipped, options.fill)
    )
    return Budgets(label, objects, clipped, fill, tiny_side(space))


def _backbone(space: Workspace) -> dict[str, Any]:
    options = space.settings.tune.backbone
    if not options.uploaded.value and not is_a_file(options.name.value.strip()):
        return {"backbone": options.name.value.strip()}
    file = _model_file(space, options.uploaded.value, options.name.value)
    return {"backbone": file, "model_stamp": str(size_and_time(file))}


def _model_file(space: Workspace, uploaded: list[Any] | None, typed: str) -> str:
    if uploaded:
        return str(uploaded[1])
    return typed.strip() if is_sample(typed.strip()) else str(space.visitor.path_of(typed))
