"""Browse, above the thumbnails: the filters."""

import streamlit as st

from augment.checks.report import Report
from augment.core.arrays import Array
from augment.core.findings import kind_in_words
from augment.ui.components.fields import fields
from augment.ui.components.text import text
from augment.ui.state.settings import FilterSettings, Setting
from augment.ui.state.workspace import Workspace


def button(space: Workspace, report: Report | None) -> None:
    """Filters that are set stay in view, since they decide what is shown."""
    browse, options = space.settings.browse, space.source_settings

    def clear() -> None:
        options.filters, browse.shows_filters = FilterSettings(), False

    def toggle() -> None:
        browse.shows_filters = not browse.shows_filters

    if options.filters.any_is_set():
        fields.button("Clear filters", clear, "Show every record.", icon=":material/filter_list_off:")
    else:
        hint = "Narrow the records down." if report else "Filters need the check below to finish."
        fields.button("Filter", toggle if report else None, hint, icon=":material/filter_list:")


def show(space: Workspace, report: Report | None) -> None:
    filters = space.source_settings.filters
    if report is None and filters.any_is_set():
        text.notice("Your filters apply once every record has been checked.")
    elif report and (space.settings.browse.shows_filters or filters.any_is_set()):
        with st.container(border=True, horizontal=True, key="filters"):
            _fields(space, report)


def _fields(space: Workspace, report: Report) -> None:
    filters, survey, splits = space.source_settings.filters, report.survey, space.stored.splits
    fields.text("File name contains", filters.name, "Letter case does not matter.")
    hint = "Records with any of these labels or boxes."
    fields.multiselect("Class", filters.classes, list(survey.class_counts()), hint)
    fields.multiselect("Split", filters.splits, splits if len(splits) > 1 else [], "Records in any of these splits.")
    kinds = sorted({finding.kind for finding in report.findings if finding.part is not None})
    fields.multiselect("Finding", filters.findings, kinds, "Records in which the check found this.", kind_in_words)
    _between("Boxes", filters.boxes, survey.box_numbers(), "How many boxes a record has.")
    _between("Longer side", filters.longer_side, survey.longer_sides(), "Of the image, in pixels.")


def _between(label: str, setting: Setting[list[int] | None], values: Array, hint: str) -> None:
    if len(values) and values.min() < values.max():
        fields.between(label, setting, (int(values.min()), int(values.max())), hint)
    else:
        setting.value = None
