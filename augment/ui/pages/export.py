"""Export: the options on the left; the estimate, the progress and the result on the right."""

from typing import Any, get_args

import streamlit as st

from augment.core.errors import AugscopeError, explain
from augment.core.wording import byte_size, counted, duration
from augment.export.job import Encoding, Job, make_job
from augment.export.plan import ExportPlan, plan_export
from augment.formats.split_names import is_held_out
from augment.pipeline.config import format_config
from augment.storage.source import Source
from augment.ui.components import component as widgets
from augment.ui.components.jobs import output as outputs
from augment.ui.server.child_jobs import ChildJob
from augment.ui.server.downloads import EXPORT_ZIP
from augment.ui.server.messages import for_page
from augment.ui.server.settings import new_folder
from augment.ui.state import caches
from augment.ui.state import checks as checking
from augment.ui.state.workspace import Workspace
from tfrecord_io.compression import Compression

_KEPT: dict[str, Any] = {"persist_state": "session"}
_FIDELITY = (
    "The preview and the generated code give the same pixels. Shards hold them exactly as float32, "
    "to 8 bits as PNG or raw, and with the usual loss as JPEG."
)
_plans: caches.Cache[ExportPlan] = caches.Cache(32)


def show(space: Workspace) -> None:
    left, right = st.columns([1.15, 1], gap="large")
    with left:
        job = make_job({"source": space.state.source, "edits": space.state.edits, **_what(space), **_how()})
    with right:
        running = space.visitor.jobs.get("export")
        if running and running.running:
            widgets.job_progress(running, "Exporting")
            widgets.line("You can leave this page or reload it. The export goes on.")
        else:
            _start(space, job)
            if running:
                _result(space, running, job.skip_bad)


def _what(space: Workspace) -> dict[str, Any]:
    dataset, pipeline = space.stored, space.state.pipeline
    has_image = dataset.schema.image is not None
    augment = st.checkbox(
        "Apply the pipeline",
        has_image,
        disabled=not has_image,
        help="Off converts or reshards, and leaves images as they are.",
    )
    first, second = st.columns(2)
    fields: dict[str, Any] = {"pipeline": pipeline.to_config() if augment else None, "seed": pipeline.seed}
    fields["copies"] = first.number_input(
        "Copies of each record", 1, 100_000, key="copies", help="Each has its own draws.", **_KEPT
    )
    hint = "Split off by source record, so that no copy leaks across. They get the eval steps."
    fields["validation"] = second.number_input("Validation share, %", 0, 90, key="validation", help=hint, **_KEPT) / 100
    for column, key, label, hint in (
        (first, "originals", "Keep the originals too", "Each untouched record goes before its copies."),
        (second, "balance", "Balance the classes", "Rare classes get more copies, until all are equal."),
        (first, "shuffle", "Shuffle across shards", "Otherwise records keep the source's order."),
        (
            second,
            "skip_bad",
            "Skip bad records",
            "They are listed in the manifest. Otherwise the first one stops the export.",
        ),
    ):
        fields[key] = column.checkbox(label, key=key, help=hint, **_KEPT)
    if space.selection and space.selection[0] is dataset:
        label = f"Only the {counted(len(space.selection[1]), 'record')} filtered on Browse"
        fields["selection"] = (
            space.selection[1]
            if st.checkbox(label, help="They keep the draws that they have in the whole set.")
            else None
        )
    if len(dataset.splits) > 1 and augment:
        usual = [split for split in dataset.splits if is_held_out(split)]
        fields["held_out"] = st.multiselect(
            "Held-out splits", dataset.splits, usual, help="These get the eval steps, once."
        )
    if others := dataset.schema.other_pictures:
        hint = "They would no longer line up with the image. To move one along, make it the mask on Browse."
        fate = st.segmented_control(
            "Further pictures in each record", ["drop", "keep"], format_func=str.capitalize, help=hint
        )
        fields |= {fate: others} if fate else {}
    return fields


def _how() -> dict[str, Any]:
    first, second = st.columns(2)
    encoding = first.selectbox("Encoding", get_args(Encoding), key="encoding", help="auto keeps the source's.", **_KEPT)
    quality = second.number_input(
        "JPEG quality",
        1,
        100,
        95,
        key="quality",
        disabled=encoding not in ("auto", "jpeg"),
        help="Only for JPEG.",
        **_KEPT,
    )
    shards = first.number_input(
        "Shards",
        1,
        99_999,
        None,
        key="shards",
        placeholder="About 150 MB each",
        help="Files for each split.",
        **_KEPT,
    )
    hint = "Worth it for raw and float32. JPEG and PNG are compressed already."
    compression = second.selectbox("Compression", get_args(Compression), key="compression", help=hint, **_KEPT)
    widgets.line(_FIDELITY)
    return {"encoding": encoding, "quality": quality, "shards": shards, "compression": compression}


def _start(space: Workspace, job: Job) -> None:
    try:
        with st.spinner("Estimating"):
            plan = _plans.get((space.stored, job.model_dump_json()), lambda: plan_export(job, space.dataset))
    except AugscopeError as error:
        widgets.notice(for_page(explain(error)), "error")
        return
    with st.container(horizontal=True):
        st.metric("Records", f"{plan.records:,}", help="With all their copies.")
        st.metric("Shards", f"{len(plan.tasks):,}", help="TFRecord files.")
        st.metric("Size, about", byte_size(plan.bytes), help="From a few records.")
        st.metric("Time, about", duration(plan.seconds(None)), help="From a few records, on all cores.")
    edited = [f"Your boxes replace the stored ones in {counted(len(job.edits), 'record')}."] if job.edits else []
    if plan.changes or edited:
        widgets.notice("\n".join([*edited, *map(for_page, plan.changes)]))
    if (report := checking.report_of(space.stored)) and report.faults and not job.skip_bad:
        found = counted(len(report.faults), "fault")
        widgets.notice(
            f"The check found {found}, which may stop the export. Browse's Check tab repairs them.", "warning"
        )
    out = outputs.folder_input(space, "augmented")

    def start() -> None:
        with space.reporting():
            folder = outputs.claim(space, out, "export", plan.bytes)
            file = new_folder() / "job.json"
            file.write_text(plan.job.model_copy(update={"out": folder}).model_dump_json(), "utf-8")
            outputs.start_writing(space, "export", ["--job", str(file)], folder)

    with st.container(horizontal=True):
        st.button("Export", type="primary", on_click=start, help="Write the shards, the config and a manifest.")
        config = format_config(space.state.pipeline.to_config())
        widgets.download("Download config", config, "pipeline.yaml", "The pipeline as it is now.")
        described = plan.job.model_dump_json(indent=1, exclude={"source": {"within"}})
        widgets.download(
            "Download job",
            described,
            "job.json",
            "This whole export, to run elsewhere with `augscope export --job job.json OUT`.",
        )


def _result(space: Workspace, job: ChildJob, skip_bad: bool) -> None:
    def resume() -> None:
        outputs.start_writing(space, "export", [*job.arguments[:2], "--resume", *["--skip-bad"] * skip_bad], job.out)

    outputs.outcome(space, job, EXPORT_ZIP, Source(job.out))
    if not job.succeeded and (job.stopped_because or "--resume" in job.failure()):
        st.button("Resume", on_click=resume, help="Keep the finished shards, and write the rest.")
