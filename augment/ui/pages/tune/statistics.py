"""Tune, first tab: what the pipeline does to this dataset, and the worst cases."""

from functools import partial

import streamlit as st

from augment.analysis.contact_sheet import Draw
from augment.analysis.figures import channel_rows, statistics_plots
from augment.analysis.geometry import Case
from augment.analysis.pixels import with_normalize
from augment.analysis.report import report
from augment.ui.components import component as widgets
from augment.ui.pages.tune import statistics_cache as measuring
from augment.ui.state.workspace import Workspace

_SHOWN = 6
_COUNTED = {"Boxes": "boxes", "Values": "values", "Crops": "crops"}


def show(space: Workspace) -> None:
    pipeline, count = space.state.pipeline, st.session_state.get("sampled", 200)
    found = measuring.measured(space, pipeline, count)
    with st.container(horizontal=True):
        for name, rate in found.rates().items():
            st.metric(
                name,
                f"{rate.value:.1%}",
                f"± {rate.error:.1%}",
                "off",
                delta_arrow="off",
                help=f"As a share of all {_COUNTED.get(name.split()[0], 'draws')}, with its 95% interval.",
            )
    widgets.line(found.basis())
    with st.container(horizontal=True, vertical_alignment="center"):
        hint = "Records to sample. More take longer, and narrow the intervals."
        st.selectbox(
            "Records",
            [200, 1000, 5000],
            format_func="{:,} records".format,
            key="sampled",
            help=hint,
            label_visibility="collapsed",
            width=150,
        )
        made = partial(report, space.dataset, found)
        widgets.download("Download report", made, "report.html", "All this as one HTML file.")

    def cases(chosen: list[Case], key: str) -> None:
        measuring.show_draws(
            space, [Draw(case.note, pipeline, case.address, case.copy) for case in chosen[:_SHOWN]], key
        )

    alerts = list(found.alerts())
    for alert in alerts:
        widgets.notice(alert.message, "warning")
        cases(alert.cases, f"worst-{alert.kind}")
    if not alerts:
        widgets.notice("Nothing here calls for a warning.", "success")
    if found.geometry.worst["small"] and not any(alert.kind == "coverage" for alert in alerts):
        widgets.line("The smallest crops. Click any draw to open it on Build.")
        cases(found.geometry.worst["small"], "worst-small")
    widgets.table(["Channels", "Mean", "Deviation"], channel_rows(found))
    hint = "Ends the steps and the eval steps with a normalize that has these numbers."
    st.button(
        "Fill normalize from these",
        on_click=lambda: space.change(pipeline=with_normalize(pipeline, found.values)),
        help=hint,
    )
    measuring.show_plots(
        list(statistics_plots(found)), (space.stored, space.state.edits, count, repr(pipeline)), "figures"
    )
