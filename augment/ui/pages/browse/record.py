"""Browse, beside the thumbnails: the chosen record, its findings, where it came from, and every feature."""

import streamlit as st

from augment.checks.report import Report
from augment.core.errors import AugscopeError, RecordError, explain
from augment.core.wording import counted, sentence
from augment.datasets.description import describe_features, orientation
from augment.datasets.edits import with_edits
from augment.export.trace import Origin, origin_of
from augment.pipeline.pipeline import plan_of
from augment.pipeline.preview import drew
from augment.ui.components import component as widgets
from augment.ui.components.figure import cards
from augment.ui.components.viewer import viewer
from augment.ui.server.messages import for_page
from augment.ui.state import caches
from augment.ui.state.workspace import Workspace


def show(space: Workspace, report: Report | None) -> None:
    dataset, address = space.dataset, space.state.address
    try:
        example = dataset.example(address)
    except RecordError as error:
        widgets.notice(for_page(explain(error)), "error")
        return
    problems = [f for f in report.findings if (f.part, f.record) == address] if report else []
    if dataset.schema.image:
        try:
            sample = caches.SAMPLES.peek(space.key_of(address)) or dataset.decode(example, address)
        except RecordError as error:
            widgets.notice(for_page(explain(error)), "error")
            problems = []
        else:
            card = viewer.original_card(space, sample)
            size = f"{card['width']} wide, {card['height']} high, {counted(card['channels'], 'channel')}"
            turned = (
                f"turned upright by its EXIF tag {tag}"
                if dataset.schema.upright and (tag := orientation(dataset, example)) > 1
                else ""
            )
            note = ", ".join(filter(None, (size, card["shown"], turned, "first frame" * dataset.schema.sequence)))
            widgets.grid([card | {"note": note}], "chosen", layout="single")
    for finding in problems:
        widgets.notice(
            sentence(for_page(finding.message)),
            "error" if finding.severity == "fault" else "info",
        )
    try:
        if origin := origin_of(dataset, address):
            _origin(space, origin)
    except AugscopeError as error:
        widgets.notice(f"This record cannot be traced back. {error}", "warning")
    widgets.line(space.record_title(address))
    features = describe_features(example).items()
    widgets.table(
        ["Feature", "Type", "Values"],
        ((key, f"{f['kind'] or 'none'}[{f['length']}]", f["preview"]) for key, f in features),
    )


def _origin(space: Workspace, origin: Origin) -> None:
    space.permit(origin.job.source, asked=False)
    source = with_edits(caches.dataset_for(space.visitor.confined(origin.job.source)), origin.job.edits)
    address, copy = origin.address_in(source), max(origin.copy, 0)
    sample = source.sample(address)
    drawn = [
        f"{stage.step.title}: {text}"
        for stage in plan_of(origin.pipeline, sample, copy).stages
        if (text := drew(stage))
    ]

    def reopen() -> None:
        fields = {"pipeline": origin.pipeline, "address": address, "copy": copy, "edits": origin.job.edits}
        space.change(source=space.visitor.confined(origin.job.source), **fields)
        st.session_state.go_to = "Build"

    with st.container(border=True):
        title = f"{'The original' if origin.copy < 0 else f'Copy {copy}'} of source record {source.number(address)}"
        card = cards.sample_card(sample) if sample.image.size else {}
        widgets.grid([card | {"title": title, "note": "\n".join(drawn)}], "origin", layout="beside")
        st.button("Open this draw on Build", on_click=reopen, help="Its source, pipeline, seed and copy number.")
