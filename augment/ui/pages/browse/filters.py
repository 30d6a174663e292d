"""Browse, above the thumbnails: the filters."""

import streamlit as st

from augment.checks.report import Report
from augment.core.arrays import Array
from augment.core.findings import kind_in_words
from augment.ui.components.fields import fields
from augment.ui.state.settings import Setting
from augment.ui.state.workspace import Workspace


def show(space: Workspace, report: Report | None) -> None:
    hint = "Narrow the records down." if report else "Filters need the check below to finish."
    with st.popover("Filter", icon=":material/filter_list:", disabled=not report, help=hint):
        if report:
            _fields(space, report)


def _fields(space: Workspace, report: Report) -> None:
    filters, survey, splits = space.source_settings.filters, report.survey, space.stored.splits
    hint = "Records with any of these labels or boxes."
    fields.multiselect("Class", filters.classes, list(survey.class_counts()), hint)
    fields.multiselect("Split", filters.splits, splits if len(splits) > 1 else [], "Records in any of these splits.")
    _between("Boxes", filters.boxes, survey.box_numbers(), "How many boxes a record has.")
    _between("Longer side", filters.longer_side, survey.longer_sides(), "Of the image, in pixels.")
    fields.text("File name contains", filters.name, "Letter case does not matter.")
    kinds = sorted({finding.kind for finding in report.findings if finding.part is not None})
    fields.multiselect("Finding", filters.findings, kinds, "Records in which the check found this.", kind_in_words)


def _between(label: str, setting: Setting[tuple[int, int] | None], values: Array, hint: str) -> None:
    if len(values) and values.min() < values.max():
        fields.between(label, setting, (int(values.min()), int(values.max())), hint)
    else:
        setting.value = None
