"""Build's answers over the socket: pictures that follow a slider, the exact one on release, and a pixel's values."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from augment.core.errors import AugscopeError
from augment.datasets.description import finite
from augment.pipeline.refusals import read_edited
from augment.ui.components.figure.draws import Draws
from augment.ui.components.steps import steps
from augment.ui.server.socket import Answer, seconds_until_refresh
from augment.ui.state.arrival import history_and_links
from augment.ui.state.workspace import Workspace


def handlers(space: Workspace, draws: Draws) -> dict[str, Callable[[Any], Answer]]:
    return {"frame": partial(_frame, draws), "release": partial(_release, space), "pixel": partial(_pixel, space)}


def _frame(draws: Draws, entries: Any) -> Answer:
    edited, refusals = read_edited(draws.pipeline.steps, entries)
    about, picture = draws.quick(replace(draws.pipeline, steps=edited))
    return about | {"refused": steps.describe_refusals(refusals)}, picture


def _release(space: Workspace, edit: Any) -> Answer:
    if not (isinstance(edit, dict) and isinstance(edit.get("serial"), int)):
        raise AugscopeError('A release has "steps" and a "serial".')
    with space.lock:
        space.notices.clear()
        with space.reporting():  # The run that follows shows it.
            steps.accept(space, edit)
        space.revision += 1
        space.hand_back()
    draws = Draws(space)
    shown, notes = draws.exact()
    return {
        "serial": edit["serial"],
        "record": draws.record.id,
        "shown": shown,
        "notes": notes | {"refused": steps.describe_refusals(draws.state.refusals)},
        "links": history_and_links(space),
        "refreshIn": seconds_until_refresh(),
    }, b""


def _pixel(space: Workspace, place: Any) -> Answer:
    match place:
        case {"picture": picture, "y": int(y), "x": int(x)}:
            draws = Draws(space)
            image = draws.sample.image if picture == "original" else draws.result().image
            if 0 <= y < image.shape[0] and 0 <= x < image.shape[1]:
                return {"values": list(map(finite, image[int(y), int(x)].tolist())), "y": y, "x": x}, b""
    raise AugscopeError("That pixel is not in the picture.")
