"""Build: the steps on the left, and what they do to the picture on the right."""

from typing import Any

from augment.core.errors import AugscopeError
from augment.ui.components.fields import fields
from augment.ui.components.figure.draws import Draws
from augment.ui.components.grid import grid
from augment.ui.components.layout import layout
from augment.ui.components.steps import panel
from augment.ui.components.viewer import viewer
from augment.ui.pages.build import code, samples
from augment.ui.server.messages import error_for_page
from augment.ui.server.socket import describe_error
from augment.ui.state.workspace import Workspace


def show(space: Workspace) -> None:
    left, right = layout.steps_and_pictures()
    notes: dict[str, Any] = {}
    with right:
        if sample := viewer.picture_when_ready(space):
            draws = Draws(space, sample)
            notes = _original_and_result(space, draws)
            _tabs(space, draws, has_result="error" not in notes)
    with left:
        panel.show(space, notes, "steps")


def _original_and_result(space: Workspace, draws: Draws) -> dict[str, Any]:
    """Returns what the list of steps should say of this draw."""
    space.scene.handlers = draws.handlers()
    try:
        shown, notes = draws.exact()
    except AugscopeError as error:
        shown, notes = {"error": error_for_page(error)}, describe_error(error)
    viewer.show(space, draws.sample, **shown)
    return notes


def _tabs(space: Workspace, draws: Draws, has_result: bool) -> None:
    tab = space.settings.build.tab
    with fields.tabs(tab, ["Samples", "Step by step", "Histogram", "Code"]):
        match tab.value:
            case "Samples" if has_result:
                samples.show(space, draws)
            case "Step by step" if has_result:
                grid.show(draws.step_cards(), "step-cards", size=150)
            case "Histogram" if has_result:
                grid.show(draws.histogram_cards(), "histograms", layout="charts")
            case "Code":
                code.show(space)
