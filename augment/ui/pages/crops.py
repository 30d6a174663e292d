"""Crops: many draws of one crop at once."""

from dataclasses import replace
from functools import partial
from typing import Any

from augment.core.errors import AugscopeError
from augment.core.sample import Sample
from augment.ops.lookup import op_named
from augment.pipeline.crop_samples import crop_step, lead_in, other_kinds, own_crops, sample_crops
from augment.pipeline.refusals import read_edited
from augment.pipeline.steps import Step, walk
from augment.ui.components.fields import fields
from augment.ui.components.layout import layout
from augment.ui.components.steps import steps
from augment.ui.components.text import text
from augment.ui.components.viewer import viewer
from augment.ui.server.socket import describe_error
from augment.ui.state.pools import with_pool
from augment.ui.state.workspace import Workspace

_SHOWN = 24
# A share of fallbacks too small to be worth a warning.
_RARELY = 0.02


def show(space: Workspace) -> None:
    pipeline, notes = space.state.pipeline, {}
    left, right = layout.steps_and_pictures()
    with left:
        step = _chosen_crop(space)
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
            text.notice(f"Your pipeline has no {step.title.lower()}. Moving a slider here adds one as its first step.")
        elif lead_in(pipeline, step)[1]:
            text.notice("This shows the crop on the original. Flips, warps and mixing before it are left out.")
        if (sampler := op_named(step.op).sampler) and sampler.coverage:
            text.line(
                "A crop is accepted as soon as it holds enough of any one box, so others can be lost. With no box, "
                "the whole picture is the box, and the coverage becomes the smallest area."
            )


def _chosen_crop(space: Workspace) -> Step:
    pipeline, settings = space.state.pipeline, space.settings.build
    titles = {op.name: op.title for op in other_kinds(pipeline)}
    titles = {step.id: f"{step.title}, your {step.where.rpartition(' (')[0]}" for step in own_crops(pipeline)} | titles
    if settings.crop.value in (settings.suggested_crop, None):
        settings.crop.value = settings.suggested_crop = next(iter(titles))
    fields.select(
        "Crop", settings.crop, titles, "One of your pipeline's, or another kind to try.", lambda key: titles[key or ""]
    )
    return crop_step(pipeline, settings.crop.value)


def crops_for(space: Workspace, sample: Sample, entries: Any) -> dict[str, Any]:
    pipeline = with_pool(space, space.state.pipeline, space.state.address)
    step = crop_step(pipeline, space.settings.build.crop.value)
    edited, refusals = read_edited((step,), entries)
    found = sample_crops(replace(pipeline, steps=(*lead_in(pipeline, step)[0], *edited)), sample, _SHOWN)
    sampler = op_named(edited[-1].op).sampler
    fell_back = f"{found['fellBack']:.0%} fell back and " if sampler else ""
    facts = (
        f"Of {found['draws']} draws, {fell_back}{found['lostABox']:.0%} lost a box. "
        f"The median crop has {found['medianArea']:.0%} of the area."
    )
    advice = sampler.remedy if sampler and found["fellBack"] > _RARELY else ""
    crops = {"shown": found["shown"], "facts": facts, "advice": advice}
    return {"crops": crops, "refused": steps.describe_refusals(refusals)}
