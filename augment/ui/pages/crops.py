"""Crops: many draws of the distorted crop at once."""

from dataclasses import replace
from functools import partial
from typing import Any

from augment.core.errors import AugscopeError
from augment.core.sample import Sample
from augment.pipeline.crop_samples import crop_step, sample_crops
from augment.pipeline.refusals import read_edited
from augment.pipeline.steps import walk
from augment.ui.components.layout import layout
from augment.ui.components.steps import steps
from augment.ui.components.text import text
from augment.ui.components.viewer import viewer
from augment.ui.server.socket import describe_error
from augment.ui.state.workspace import Workspace

_SHOWN = 24
# A share of fallbacks too small to be worth a warning.
_RARELY = 0.02


def show(space: Workspace) -> None:
    pipeline = space.state.pipeline
    step, notes = crop_step(pipeline), {}
    left, right = layout.steps_and_pictures()
    with right:
        if sample := viewer.picture_when_ready(space):
            space.scene.handlers = {"crops": lambda entries: (crops_for(space, sample, entries), b"")}
            try:
                viewer.show(space, sample, **crops_for(space, sample, [step.entry()]))
            except AugscopeError as error:
                notes = describe_error(error)
                text.error(error)
    with left:
        steps.show(space, notes, partial(steps.accept, space, alone=True), "crop-step", alone=True)
        if step not in walk(pipeline.steps):
            text.notice("Your pipeline has no distorted crop. Moving a slider here adds one as its first step.")
        elif step != pipeline.steps[0]:
            text.notice("This shows the crop on the original. Steps before it in your pipeline are left out.")
        text.line(
            "A crop is accepted as soon as it holds enough of any one box, so others can be lost. With no box, "
            "the whole picture is the box, and the coverage becomes the smallest area."
        )


def crops_for(space: Workspace, sample: Sample, entries: Any) -> dict[str, Any]:
    pipeline = space.state.pipeline
    edited, refusals = read_edited((crop_step(pipeline),), entries)
    found = sample_crops(replace(pipeline, steps=edited), sample, _SHOWN)
    facts = (
        f"Of {found['draws']} draws, {found['fellBack']:.0%} fell back to the whole picture and "
        f"{found['lostABox']:.0%} lost a box. The median crop has {found['medianArea']:.0%} of the area."
    )
    falls_back_often = found["fellBack"] > _RARELY
    advice = "Lower the coverage or the lowest area, or widen the aspect range." if falls_back_often else ""
    crops = {"shown": found["shown"], "facts": facts, "advice": advice}
    return {"crops": crops, "refused": steps.describe_refusals(refusals)}
