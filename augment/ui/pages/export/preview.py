"""Export, on the right: what it will write. That is the totals, the changes, a few results and the files."""

from itertools import groupby

import streamlit as st

from augment.analysis.contact_sheet import Draw
from augment.core.errors import AugscopeError
from augment.core.wording import byte_size, counted, duration
from augment.export.finishing import files_beside_the_shards
from augment.export.layout import Output
from augment.export.plan import ExportPlan, bound_pipeline
from augment.formats.writer import ORIGINAL
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.steps import walk
from augment.ui.components.figure.draws import draw_card
from augment.ui.components.grid import grid
from augment.ui.components.jobs import checking
from augment.ui.components.steps.steps import refusal_in_words
from augment.ui.components.text import text
from augment.ui.server.messages import for_page
from augment.ui.state import checks, requests
from augment.ui.state.workspace import Workspace

_SHOWN = 5


def show(space: Workspace) -> None:
    text.heading("What Export will write")
    if _has_a_refused_field(space):
        text.line("Nothing, until the marked field is corrected.")
        return
    if requests.exports_only_filtered(space) and not checks.report_of(space.stored):
        text.line("The filters need every record to be checked first.")
        checks.start_if_small(space.stored)
        checking.show(space)
        return
    try:
        with st.spinner("Estimating"):
            plan = requests.export_plan(space, requests.export_job(space))
    except AugscopeError as error:
        text.error(error)
        return
    with st.container(horizontal=True):
        st.metric("Records", f"{plan.records:,}", help="With all their copies.")
        if not plan.writer.has_loose_files:
            st.metric("Shards", f"{len(plan.tasks):,}", help="The files that hold the records.")
        st.metric("Size, about", byte_size(plan.bytes), help="From a few records.")
        st.metric("Time, about", duration(plan.seconds(None)), help="From a few records, on all cores.")
    with st.container():
        _changes(space, plan)
    if space.has_pictures:
        grid.show([draw_card(space, draw) for draw in _first_draws(plan)], "exported", size=96, wrap=True)
    text.table(["Files", "Hold"], _files(plan))


def _has_a_refused_field(space: Workspace) -> bool:
    options = space.settings.export
    numbers = [options.copies, options.validation_percent]
    numbers += [] if requests.export_writer(space).has_loose_files else [options.shards]
    numbers += [options.quality] if requests.quality_matters(space) else []
    return any(number.problem() for number in numbers)


def _changes(space: Workspace, plan: ExportPlan) -> None:
    changes = list(map(for_page, plan.changes))
    if edits := plan.job.edits:
        changes.insert(0, f"Your boxes replace the stored ones in {counted(len(edits), 'record')}.")
    if changes:
        text.notice("\n".join(changes))
    titles = {step.id: step.title for step in walk(space.state.pipeline.steps)}
    for refusal in space.state.refusals:
        if plan.job.pipeline and refusal.step_id in titles:
            text.notice(f"A value of {titles[refusal.step_id]} was refused. {refusal_in_words(refusal)}", "warning")
    if (report := checks.report_of(space.stored)) and report.faults and not plan.job.skip_bad:
        found = counted(len(report.faults), "fault")
        text.notice(f"The check found {found}, which may stop the export. Browse's Check tab repairs them.", "warning")


def _first_draws(plan: ExportPlan) -> list[Draw]:
    """One from each smaller output, and the rest from the largest."""
    first, *others = sorted({task.output.name: task.output for task in plan.tasks}.values(), key=len, reverse=True)
    others = others[: _SHOWN // 2]
    slots = [(first, slot) for slot in range(min(_SHOWN - len(others), len(first)))]
    return [_draw(plan, output, slot, bool(others)) for output, slot in slots + [(other, 0) for other in others]]


def _draw(plan: ExportPlan, output: Output, slot: int, with_its_name: bool) -> Draw:
    number, copy = output.record_and_copy(slot)
    pipeline = None if copy == ORIGINAL else bound_pipeline(plan.job, plan.dataset, output)
    which = "as it is" if pipeline is None else "eval steps" if output.held_out else f"copy {copy}"
    caption = f"{output.name}: record {number},\n{which}" if with_its_name else f"Record {number}, {which}"
    return Draw(caption, pipeline or Pipeline(), plan.dataset.address(number), max(copy, 0))


def _files(plan: ExportPlan) -> list[tuple[str, str]]:
    rows = []
    for _, group in groupby(plan.tasks, lambda task: task.output.name):
        first, *rest = group
        names = f"{first.name} and {len(rest):,} more" if rest else first.name
        if plan.writer.has_loose_files:
            names = ", ".join(f"{folder}/" for folder in plan.writer.folders(first.output.name))
        rows.append((names, counted(len(first.output), "record")))
    return [*rows, (", ".join(files_beside_the_shards(plan)), "What describes them")]
