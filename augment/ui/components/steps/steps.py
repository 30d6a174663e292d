"""The steps with their sliders, on Build, Crops and Tune."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from augment.core.wording import sentence
from augment.pipeline.crop_samples import crop_step, with_crop_step
from augment.pipeline.entries import CHANCE
from augment.pipeline.reference import describe_named, describe_parameter
from augment.pipeline.refusals import Refusal, entries_as_typed, read_edited
from augment.pipeline.steps import walk
from augment.ui.components.base.component import Component, Event
from augment.ui.state.workspace import Workspace

_STEPS = Component("steps", ("controls/controls.css", "steps/steps.css"))
_MOST_CLASSES = 1000
"""That are offered while a name is typed."""


def accept(space: Workspace, edit: Event, alone: bool = False) -> None:
    """Takes an edit of all steps, or of the crop `alone`. The same edit may come over the socket and with a run."""
    if edit["serial"] <= space.serials["steps"]:
        return
    space.serials["steps"], pipeline = edit["serial"], space.state.pipeline
    if not alone:
        edited, refusals = read_edited(pipeline.steps, edit.get("steps"))
        space.change(pipeline=replace(pipeline, steps=edited), refusals=refusals)
        return
    crop = crop_step(pipeline, space.settings.build.crop.value)
    (edited_crop,), refusals = read_edited((crop,), edit["steps"])
    others = tuple(refusal for refusal in space.state.refusals if refusal.step_id != crop.id)
    space.change(
        pipeline=pipeline if edited_crop == crop else with_crop_step(pipeline, edited_crop), refusals=others + refusals
    )


def describe_refusals(refusals: Iterable[Refusal]) -> list[dict[str, str]]:
    return [{"step": each.step_id, "key": each.key, "message": refusal_in_words(each)} for each in refusals]


def refusal_in_words(refusal: Refusal) -> str:
    return f"{sentence(refusal.reason)} It is still {json.dumps(refusal.kept)}."


def show(
    space: Workspace,
    notes: dict[str, Any],
    on_event: Callable[[Event], None],
    key: str,
    alone: bool = False,
    **more: Any,
) -> None:
    """`alone` shows only the crop, with no way to add, move or remove any step."""
    with space.lock:  # The socket may be storing an edit.
        state, serial, revision = space.state, space.serials["steps"], space.revision
    steps = (crop_step(state.pipeline, space.settings.build.crop.value),) if alone else state.pipeline.steps
    names = {step.op for step in walk(steps)}
    data = {
        "steps": entries_as_typed(steps, state.refusals),
        "ops": {name: describe_named(name) for name in sorted(names)},
        "chance": describe_parameter(CHANCE),
        "classes": list(dict.fromkeys([*space.stored.classes.values(), *space.stored.box_classes.values()]))[
            :_MOST_CLASSES
        ],
        "scene": space.scene.described(),
        "serial": serial,
        "revision": revision,
        "alone": alone,
        "notes": notes | {"refused": describe_refusals(state.refusals)},
    }
    _STEPS.show(data | more, on_event, key)
