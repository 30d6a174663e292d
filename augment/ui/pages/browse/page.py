"""Browse: the records, what is wrong with them, their summary, and how they are read."""

from augment.ui.components.fields import fields
from augment.ui.components.jobs import checking
from augment.ui.components.toolbar.toolbar import Part
from augment.ui.pages.browse import check, reading, records, summary
from augment.ui.state import checks
from augment.ui.state.workspace import Workspace


def show(space: Workspace) -> None:
    checks.start_if_small(space.stored)
    report, tab = checks.report_of(space.stored), space.settings.browse.tab
    with fields.tabs(tab, ["Records", "Check", "Summary", "Reading"]):
        match tab.value:
            case "Records":
                records.show(space, report)
            case "Check" if report:
                check.show(space, report)
            case "Summary" if report:
                summary.show(space, report)
            case "Reading":
                reading.show(space)
    if not report:
        checking.show(space)


def toolbar_parts(space: Workspace) -> list[Part]:
    return ["record", "undo"] if space.settings.browse.tab.value in ("Records", "Reading") else ["undo"]
