"""Export: the options on the left; the estimate, the progress and the result on the right."""

from functools import partial
from typing import Any, cast, get_args

import streamlit as st

from augment.core.errors import AugscopeError
from augment.core.remedies import SetOption
from augment.core.wording import byte_size, counted, duration
from augment.export.plan import ExportPlan
from augment.formats.registry import WRITABLE, writer_for
from augment.formats.writer import Compression, Encoding
from augment.jobs.background import BackgroundJob
from augment.jobs.export import ExportRequest
from augment.storage.source import Source
from augment.ui.components.download import download
from augment.ui.components.fields import fields
from augment.ui.components.jobs import output, progress
from augment.ui.components.steps.panel import download_config
from augment.ui.components.text import text
from augment.ui.server.messages import HELD_OUT, RESUME, SKIP_BAD, for_page
from augment.ui.state import checks, jobs, requests
from augment.ui.state.settings import ExportSettings
from augment.ui.state.workspace import Workspace


def show(space: Workspace) -> None:
    left, right = st.columns([1.15, 1], gap="large")
    with left:
        _copies(space)
        _records(space)
        _storage(space.settings.export)
    with right:
        if progress.show_if_running(space, ExportRequest, "Exporting"):
            text.line("You can leave this page or reload it. The export goes on.")
            return
        request = requests.export_request(space)
        # One container, whatever the estimate has to say, so that the field and the buttons stay the same elements.
        with st.container():
            can_start = _estimate(space, request)
        with st.container():
            if can_start:
                _start(space)
        if job := progress.show_ending(space, request):
            output.show_written(space, job, Source(""))
            _resume(space, job)


def _copies(space: Workspace) -> None:
    options = space.settings.export
    if space.has_pictures:
        fields.checkbox(
            "Apply the pipeline", options.augment, "Off converts or reshards, and leaves images as they are."
        )
    else:
        text.line("These records hold no picture, so the pipeline is not applied.")
    first, second = st.columns(2)
    with first:
        fields.number("Copies of each record", options.copies, (1, 100_000), "Each has its own draws.")
        fields.checkbox("Keep the originals too", options.originals, "Each untouched record goes before its copies.")
        fields.checkbox("Shuffle across shards", options.shuffle, "Otherwise records keep the source's order.")
    with second:
        hint = "Split off by source record, so that no copy leaks across. They get the eval steps."
        fields.number("Validation share, %", options.validation_percent, (0, 90), hint)
        fields.checkbox("Balance the classes", options.balance, "Rare classes get more copies, until all are equal.")
        hint = "They are listed in the manifest. Otherwise the first one stops the export."
        fields.checkbox(SKIP_BAD, options.skip_bad, hint)


def _records(space: Workspace) -> None:
    dataset, options = space.stored, space.source_settings
    with st.container():
        if (filtered := checks.filtered_records(space)) is not None:
            label = f"Only the {counted(len(filtered), 'record')} filtered on Browse"
            fields.checkbox(label, options.only_filtered, "They keep the draws that they have in the whole set.")
        if len(dataset.splits) > 1 and requests.applies_pipeline(space):
            hint, usual = "These get the eval steps, once.", requests.held_out_splits(space)
            fields.multiselect(HELD_OUT, options.held_out, dataset.splits, hint, usual=usual)
        if dataset.contents.other_pictures:
            hint = "They would no longer line up with the image. To move one along, make it the mask on Browse."
            fields.pills(
                "Further pictures in each record", options.other_pictures, ["drop", "keep"], hint, str.capitalize
            )


def _storage(options: ExportSettings) -> None:
    with st.container():
        if len(WRITABLE) > 1:
            fields.select("Format", options.format, WRITABLE, "What the records are stored as.")
    obeyed = writer_for(options.format.value).obeys
    first, second = st.columns(2)
    with first:
        hint = "auto keeps the source's."
        fields.select("Encoding", options.encoding, get_args(Encoding), hint, disabled="encoding" not in obeyed)
        hint = "Files for each split."
        fields.optional_number("Shards", options.shards, (1, 99_999), hint, placeholder="About 150 MB each")
    with second:
        has_no_effect = "quality" not in obeyed or options.encoding.value not in ("auto", "jpeg")
        fields.number("JPEG quality", options.quality, (1, 100), "Only for JPEG.", disabled=has_no_effect)
        hint = "Worth it for raw and float32. JPEG and PNG are compressed already."
        has_no_effect = "compression" not in obeyed
        fields.select("Compression", options.compression, get_args(Compression), hint, disabled=has_no_effect)
    text.line(
        "The preview and the generated code give the same pixels. Shards hold them exactly as float32, "
        "to 8 bits as PNG or raw, and with the usual loss as JPEG."
    )


def _estimate(space: Workspace, request: ExportRequest) -> bool:
    """Whether there is one. If not, this says why."""
    try:
        with st.spinner("Estimating"):
            plan = requests.export_plan(space, request.job)
    except AugscopeError as error:
        text.error(error)
        return False
    with st.container(horizontal=True):
        st.metric("Records", f"{plan.records:,}", help="With all their copies.")
        st.metric("Shards", f"{len(plan.tasks):,}", help="The files that hold the records.")
        st.metric("Size, about", byte_size(plan.bytes), help="From a few records.")
        st.metric("Time, about", duration(plan.seconds(None)), help="From a few records, on all cores.")
    _what_to_expect(space, plan)
    return True


def _what_to_expect(space: Workspace, plan: ExportPlan) -> None:
    changes = list(map(for_page, plan.changes))
    if edits := plan.job.edits:
        changes.insert(0, f"Your boxes replace the stored ones in {counted(len(edits), 'record')}.")
    if changes:
        text.notice("\n".join(changes))
    if (report := checks.report_of(space.stored)) and report.faults and not plan.job.skip_bad:
        found = counted(len(report.faults), "fault")
        text.notice(f"The check found {found}, which may stop the export. Browse's Check tab repairs them.", "warning")


def _start(space: Workspace) -> None:
    output.folder_field(space, space.source_settings.export_folder)
    with st.container(horizontal=True):
        hint = "Write the shards, the config and a manifest."
        fields.button("Export", partial(jobs.start_export, space), hint, type="primary")
        download_config(space)
        hint = "This whole export, to run elsewhere with `augscope export --job job.json OUT`."
        download.button("Download job", partial(_job_file, space), "job.json", hint)


def _job_file(space: Workspace) -> str:
    plan = requests.export_plan(space, requests.export_job(space))
    return plan.job.model_dump_json(indent=1, exclude={"source": {"within"}})


def _resume(space: Workspace, job: BackgroundJob[Any]) -> None:
    if job.failure:
        advised = any(isinstance(remedy, SetOption) and remedy.option == "resume" for remedy in job.failure.remedies)
        if advised or job.cancelled:
            resume = partial(jobs.resume_export, space, cast(ExportRequest, job.request))
            fields.button(RESUME, resume, "Keep the finished shards, and write the rest.")
