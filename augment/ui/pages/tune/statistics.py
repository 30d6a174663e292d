"""Tune's tab Statistics: what the pipeline does to this dataset, and the worst cases."""

from functools import partial

import streamlit as st

from augment.analysis.contact_sheet import Draw
from augment.analysis.decoding import suggestion
from augment.analysis.figures import statistics_plots
from augment.analysis.statistics import tables
from augment.analysis.statistics.harms import Case
from augment.analysis.statistics.measuring import TITLES, Statistics
from augment.analysis.statistics.pixels import with_normalize
from augment.analysis.statistics.report import report
from augment.core.wording import counted
from augment.pipeline.editing import with_min_side
from augment.ui.components.download import download
from augment.ui.components.fields import fields
from augment.ui.components.grid import plots
from augment.ui.components.text import text
from augment.ui.pages.tune import draw_grid
from augment.ui.state import checks
from augment.ui.state.caches import key_of
from augment.ui.state.statistics import measured
from augment.ui.state.workspace import Workspace

_SHOWN, _METRIC_WIDTH = 6, 150
_MEANINGS = {
    "fallback": "Sampled crops that found no window.",
    "boxes_lost": "Boxes that are dropped, with those that mixing hides. The table below lists the two apart.",
    "boxes_hidden": "The part of the lost boxes that mixing puts out of sight on purpose.",
    "boxes_cut": "Boxes that are kept with a part cut off.",
    "emptied": "Draws of a record with boxes that leave none.",
    "tiny_boxes": "Boxes in the results that have a side under the size above.",
    "loose_boxes": "Boxes in the results that a turn or a shear has left half as large again as they need be.",
    "mask_lost": "Classes of a record's mask of which nothing is left.",
    "fill": "The part of a result that is padding, a warp's fill, or erased.",
    "failed": "Draws that a step refuses.",
    "clipped": "Values outside 0..1, at a clip or at the end.",
    "newly_clipped": "Values that a step took to black or white, and that were neither before.",
}


def show(space: Workspace) -> None:
    _controls(space)
    with st.spinner("Measuring"):
        found = _current(space)
    _rates(found)
    if min_side := found.suggested_min_side:
        text.notice(suggestion(min_side), "info")
        fields.button("Decode them smaller", partial(_decode_smaller, space, min_side), "Adds that line to the config.")
    _alerts(space, found)
    _table(tables.blame_rows(found))
    _smallest_crops(space, found)
    about = space.dataset_key, space.settings.tune.sampled_records.value, key_of(space.state.pipeline)
    plots.show(statistics_plots(found), about, "figures")
    for title, table in (("Box sizes, step by step", tables.box_rows), ("Mask classes", tables.mask_rows)):
        if rows := table(found):
            with st.expander(title):
                _table(rows)
    _table(tables.channel_rows(found))
    hint = "Ends the steps and the eval steps with a normalize that has these numbers."
    fields.button("Fill normalize from these", partial(_fill_normalize, space), hint)


def _controls(space: Workspace) -> None:
    settings = space.settings.tune
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "Records to sample. More take longer, and narrow the intervals."
        fields.select("Records", settings.sampled_records, [200, 1000, 5000], hint, "{:,} records".format, width=150)
        if "boxes" in space.dataset.holds:
            fields.number(settings.tiny_side, "A box that ends with a shorter side is too small to learn from.", 150)
        hint = "All this as one HTML file."
        download.button("Download report", lambda: report(space.dataset, _current(space)), "report.html", hint)


def _table(rows: tables.Rows) -> None:
    if rows:
        text.table(rows[0], rows[1:])


def _current(space: Workspace) -> Statistics:
    return measured(space, space.state.pipeline, space.settings.tune.sampled_records.value)


def _rates(found: Statistics) -> None:
    with st.container(horizontal=True):
        for name, measure in found.shown().items():
            hint, rate = f"{_MEANINGS[name]} It rests on {tables.rests_on(name, measure)}.", measure.rate
            _metric(TITLES[name], f"{rate.value:.1%}", f"± {rate.error:.1%}", hint)
        if size := found.geometry.object_size:
            hint = (
                f"In training, over the size after the eval steps. It is the median of {tables.size_rests_on(found)}."
            )
            _metric("Object size", f"×{size.ratio:.2f}", "against evaluation", hint)
    text.line(found.basis())


def _metric(title: str, value: str, below: str, hint: str) -> None:
    st.metric(title, value, below, "off", delta_arrow="off", help=hint, width=_METRIC_WIDTH)


def _alerts(space: Workspace, found: Statistics) -> None:
    alerts, notes, checked = list(found.alerts()), list(found.notes()), checks.report_of(space.stored)
    faulty = {(f.part, f.record) for f in checked.faults if f.kind.startswith("box_")} if checked else set()
    if faulty:
        text.notice(
            f"The check found faulty boxes in {counted(len(faulty), 'record')}. They are left out or cut before the "
            "first step, so these figures do not count them as lost. Repair, on Browse's Check tab, mends them.",
            "warning",
        )
    for alert in alerts:
        text.notice(alert.message, "warning")
        _cases(space, alert.cases, f"worst-{alert.kind}")
    for note in notes:
        text.notice(note)
    if not (alerts or notes or faulty):
        text.notice("Nothing here calls for a warning.", "success")


def _smallest_crops(space: Workspace, found: Statistics) -> None:
    if found.geometry.smallest_crops and not any(alert.kind == "coverage" for alert in found.alerts()):
        text.line("The smallest crops. Click any draw to open it on Build.")
        _cases(space, found.geometry.smallest_crops, "worst-small")


def _cases(space: Workspace, cases: list[Case], key: str) -> None:
    draws = [Draw(case.note, space.state.pipeline, case.address, case.copy) for case in cases[:_SHOWN]]
    if draws:
        draw_grid.show(space, draws, key)


def _decode_smaller(space: Workspace, min_side: int) -> None:
    space.change(pipeline=with_min_side(space.state.pipeline, min_side))


def _fill_normalize(space: Workspace) -> None:
    space.change(pipeline=with_normalize(space.state.pipeline, _current(space).values))
