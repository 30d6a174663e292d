"""Crops: many draws of the distorted crop at once."""

from functools import partial
from typing import Any

from augment.core.errors import AugscopeError, explain
from augment.pipeline.crop_samples import crop_step, sample_crops, with_crop_step
from augment.pipeline.editing import with_entries
from augment.pipeline.steps import read_steps, walk
from augment.ui.components import component as widgets
from augment.ui.components.layout import compiling
from augment.ui.components.steps import steps as step_list
from augment.ui.components.viewer import viewer
from augment.ui.server.messages import for_page
from augment.ui.server.socket import describe_error
from augment.ui.state.workspace import Workspace

_SHOWN = 24


def show(space: Workspace) -> None:
    pipeline = space.state.pipeline
    step, notes = crop_step(pipeline), {}
    left, right = widgets.steps_and_pictures()
    with right:
        if sample := viewer.picture_or_notice(space):

            def crops_for(entries: Any) -> dict[str, Any]:
                return {"crops": sample_crops(with_entries(pipeline, entries), sample, _SHOWN)}

            if compiling.still_compiling():
                viewer.show(space, sample, waiting=compiling.COMPILING)
                compiling.rerun_when_compiled()
            else:
                space.scene.answer = lambda entries: (crops_for(entries), b"")
                try:
                    viewer.show(space, sample, **crops_for([step.entry()]))
                except AugscopeError as error:
                    notes = describe_error(error)
                    widgets.notice(for_page(explain(error)), "error")
    with left:
        changed = partial(
            step_list.accept_steps,
            space,
            changed=lambda entries: with_crop_step(space.state.pipeline, read_steps(entries)[0]),
        )
        step_list.show(space, [step.entry()], notes, changed, "crop-step", alone=True)
        if step not in walk(pipeline.steps):
            widgets.notice("Your pipeline has no distorted crop. Moving a slider here adds one as its first step.")
        elif step != pipeline.steps[0]:
            widgets.notice("This shows the crop on the original. Steps before it in your pipeline are left out.")
        widgets.line(
            "A crop is accepted as soon as it holds enough of any one box, so others can be lost. With no box, "
            "the whole picture is the box, and the coverage becomes the smallest area."
        )
