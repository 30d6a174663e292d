"""What became of each step of another library's pipeline."""

from pathlib import PurePath

import streamlit as st

from augment.ui.components.fields import fields
from augment.ui.components.layout.layout import dialog
from augment.ui.components.text import text
from augment.ui.state.workspace import Workspace


@dialog("Import report", "large")
def show(space: Workspace) -> None:
    def close() -> None:
        space.dialog = None

    if report := space.import_report:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.line(f"{PurePath(space.state.loaded).name}, from {report.library}: {report.tally()}.")
            fields.button("Done", close, "The report stays above the steps.", type="primary")
        text.report(report)
