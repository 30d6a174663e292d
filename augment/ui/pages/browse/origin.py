"""Browse, under a record of an export: the source record and the draws that made it."""

from dataclasses import replace

import streamlit as st

from augment.core.errors import AugscopeError
from augment.datasets.edits import with_edits
from augment.export.trace import Origin, origin_of
from augment.pipeline.pipeline import loaded_plan
from augment.pipeline.plan import Plan
from augment.pipeline.preview import drew
from augment.ui.components.fields import fields
from augment.ui.components.figure import cards
from augment.ui.components.grid import grid
from augment.ui.components.text import text
from augment.ui.server.messages import error_for_page
from augment.ui.server.state_folder import without_state_folder
from augment.ui.state.pools import partner_key
from augment.ui.state.shared_edits import by_address
from augment.ui.state.sources import dataset_for
from augment.ui.state.workspace import Workspace


def show(space: Workspace) -> None:
    try:
        if origin := origin_of(space.dataset, space.state.address):
            _source_record(space, origin)
    except AugscopeError as error:
        text.notice(f"This record cannot be traced back. {error_for_page(error)}", "warning")


def _source_record(space: Workspace, origin: Origin) -> None:
    space.permit(origin.job.source, asked=False)
    source = space.visitor.confined(origin.job.source)
    dataset = with_edits(dataset_for(source), origin.job.edits)
    origin = origin.drawing_from(dataset)
    address, copy = origin.address_in(dataset), max(origin.copy, 0)
    sample = dataset.sample(address, origin.pipeline.settings.decode_min_side if origin.copy >= 0 else 0)
    if sample.image.size and not origin.made(space.stored.sample(space.state.address), sample):
        raise AugscopeError(
            f"Record {dataset.number(address)} of {source.path} no longer gives this picture and its annotations, "
            "so the source has changed since the export."
        )
    plan = loaded_plan(origin.pipeline, sample, copy)
    drawn = [f"From {without_state_folder(source.path)}, with seed {origin.pipeline.seed}"]
    drawn += [f"{stage.step.title}: {values}" for stage in plan.stages if (values := drew(stage))]

    def reopen() -> None:
        pipeline = replace(origin.pipeline, pool=None)
        space.open(source, asked=False, pipeline=pipeline, address=address, copy=copy, loaded="", refusals=())
        then, now = by_address(origin.job.edits).get(address), space.record_key().edit
        if then and not now:
            space.set_boxes(address, then)
        elif then != now:
            space.tell("You have edited this record's boxes since the export, so the draw may differ.")
        if plan.is_mixed and (origin.job.validation or origin.job.selection is not None):
            space.tell("The export mixed only the records that it wrote to this split, so the partners may differ.")
        space.next_page = "Build"

    with st.container(border=True):
        title = f"{'The original' if origin.copy < 0 else f'Copy {copy}'} of source record {dataset.number(address)}"
        card = cards.stored_card(dataset, sample) if sample.image.size else {}
        grid.show([card | {"title": title, "note": "\n".join(drawn)}], "origin", layout="beside")
        if plan.is_mixed:
            grid.show(
                [_partner_card(plan, own) for own in plan.sources()[1:]], "partners", size=96, legend=False, wrap=True
            )
        fields.button("Open this draw on Build", reopen, "Its source, pipeline, seed and copy number.")


def _partner_card(plan: Plan, partner: Plan) -> cards.Card:
    dataset, address, _ = partner_key(plan, partner.place)
    title = f"Mixed with source record {dataset.number(address)}"
    if partner.decoded is None:
        return {"title": title, "problem": "Out of sight"}
    return cards.stored_card(dataset, partner.decoded) | {"title": title, "note": partner.source.name or ""}
