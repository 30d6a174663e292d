"""Browse, third tab: class balance, image sizes and box sizes."""

import streamlit as st

from augment.checks.report import Report
from augment.core.wording import counted
from augment.datasets.description import split_sizes
from augment.ui.components.text import text
from augment.ui.state.workspace import Workspace

_MOST_CLASSES = 40


def show(space: Workspace, report: Report) -> None:
    survey = report.survey
    classes, images, boxes = st.columns(3, gap="large")
    with classes:
        if counts := survey.class_counts():
            text.bars("Classes", dict(list(counts.items())[:_MOST_CLASSES]))
            ratio = max(counts.values()) / min(counts.values())
            balance = f" The commonest has {ratio:.3g} times as many as the rarest." if ratio > 1 else ""
            text.line(f"{counted(len(counts), 'class', 'classes')}.{balance}")
        else:
            text.line("No labels were found. The Reading tab lets you name them.")
    with images:
        if sizes := survey.size_counts():
            text.bars("Image sizes", sizes)
        if len(space.stored.splits) > 1:
            text.bars("Splits", split_sizes(space.stored))
    with boxes:
        if len(survey.box_areas):
            text.bars("Box area, as a share of its image", survey.box_area_counts())
            text.bars("Boxes in a record", survey.box_number_counts())
