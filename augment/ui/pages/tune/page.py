"""Tune: the steps on the left, and the evidence about them on the right."""

import streamlit as st

from augment.core.errors import AugscopeError, explain
from augment.ui.components import component as widgets
from augment.ui.components.steps import panel as step_panel
from augment.ui.components.viewer import viewer
from augment.ui.pages.tune import compare as tune_compare
from augment.ui.pages.tune import models as tune_models
from augment.ui.pages.tune import statistics as tune_statistics
from augment.ui.pages.tune import sweep as tune_sweep
from augment.ui.server.messages import for_page
from augment.ui.state.workspace import Workspace

_TABS = {
    "Statistics": tune_statistics.show,
    "Compare": tune_compare.show,
    "Sweep": tune_sweep.show,
    "Your model": tune_models.show_own_model,
    "Trial": tune_models.show_trial,
}


def show(space: Workspace) -> None:
    space.scene.answer = lambda _: ({}, b"")
    left, right = widgets.steps_and_pictures()
    with left:
        step_panel.show(space, {}, "tuned-steps")
    with right:
        if not space.stored.schema.image:
            viewer.picture_or_notice(space)
            return
        for tab, show_tab in zip(st.tabs(list(_TABS), key="tune_tab", on_change="rerun"), _TABS.values(), strict=True):
            if tab.open:
                with tab:
                    try:
                        show_tab(space)
                    except AugscopeError as error:
                        widgets.notice(for_page(explain(error)), "error")
