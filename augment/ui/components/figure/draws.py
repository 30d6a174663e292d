"""The draws of the current pipeline, as Build shows them."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from augment.analysis.contact_sheet import Draw
from augment.core.arrays import Array
from augment.core.errors import AugscopeError
from augment.core.geometry import ORIGIN
from augment.core.pixels import visible
from augment.core.sample import Sample
from augment.datasets.description import finite
from augment.interop.tensorflow.codegen import code_of
from augment.ops.declaration import Entry
from augment.ops.parameters import Between
from augment.pipeline import preview
from augment.pipeline.apply import apply, each_stage
from augment.pipeline.cautions import cautions
from augment.pipeline.editing import suited, with_entries
from augment.pipeline.pipeline import Pipeline, plan_of
from augment.pipeline.plan import Plan
from augment.pipeline.reference import describe_ops
from augment.pipeline.sizes import output_size
from augment.pipeline.steps import read_steps, rescales, rescaling_step
from augment.ui.components.figure import cards
from augment.ui.components.figure.boxes import boxes_of
from augment.ui.server.messages import error_for_page
from augment.ui.server.socket import Answer, seconds_until_refresh
from augment.ui.state.caches import MEGABYTE, RecordKey, bytes_of, reduced_sample, remembered, sample_of
from augment.ui.state.workspace import Workspace

_LIVE_SIDE, _SAMPLE_SIDE = 900, 140


class Draws:
    """One sample under one pipeline and copy number."""

    def __init__(self, space: Workspace, sample: Sample) -> None:
        self.space, self.sample, self.record = space, sample, space.record_key()
        self.pipeline, self.copy = space.state.pipeline, space.state.copy
        self.renderer = _renderer(self.record, _LIVE_SIDE)

    @property
    def stretch(self) -> bool:
        return rescaling_step(self.pipeline.steps) is not None

    def _result(self) -> Sample:
        return _result_of(self.record, self.pipeline, self.copy)

    def plan(self) -> Plan:
        return plan_of(self.pipeline, self.sample, self.copy)

    def exact(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """For the viewer, and for the list of steps."""
        plan = self.plan()
        shown = {
            "result": cards.sample_card(self._result(), cards.LARGEST, self.stretch, exact=True),
            "outline": _outline(plan),
        }
        if self.space.settings.build.wipe:
            shown["before"] = cards.picture_card(apply(preview.without_colour(plan), self.sample).image, cards.LARGEST)
        warned = cautions(self.pipeline.steps, _renderer(self.record, _SAMPLE_SIDE).stages(plan))
        warnings = {"warnings": [caution._asdict() for caution in warned]}
        return shown | warnings, {"drew": preview.drew_by_step(plan)} | warnings

    def handlers(self) -> dict[str, Callable[[Any], Answer]]:
        """For the socket."""
        return {"frame": self._frame, "release": self._release, "pixel": self._pixel}

    def _frame(self, entries: Any) -> Answer:
        pipeline = with_entries(self.pipeline, entries)
        plan = plan_of(pipeline, self.sample, self.copy)
        picture = cards.encode(visible(self.renderer.render(plan), rescaling_step(pipeline.steps) is not None))
        return {
            "result": cards.planned(plan, self.sample),
            "outline": _outline(plan),
            "drew": preview.drew_by_step(plan),
        }, picture

    def _release(self, value: Any) -> Answer:
        if not (isinstance(value, dict) and isinstance(value.get("serial"), int)):
            raise AugscopeError('A release has "steps" and a "serial".')
        space = self.space
        space.change(pipeline=with_entries(space.state.pipeline, value.get("steps")))
        space.serials["steps"], space.draft, self.pipeline = value["serial"], None, space.state.pipeline
        shown, notes = self.exact()
        answer = {"shown": shown, "notes": notes, "refreshIn": seconds_until_refresh()}
        return answer | {"serial": value["serial"], "toolbar": space.history_and_links()}, b""

    def _pixel(self, value: Any) -> Answer:
        match value:
            case {"picture": picture, "y": int(y), "x": int(x)}:
                image = self.sample.image if picture == "original" else self._result().image
                if 0 <= y < image.shape[0] and 0 <= x < image.shape[1]:
                    return {"values": list(map(finite, image[int(y), int(x)].tolist())), "y": y, "x": x}, b""
        raise AugscopeError("That pixel is not in the picture.")

    def step_cards(self) -> list[cards.Card]:
        plan = self.plan()
        found, rescaled = [self._measured(self.sample.image, "Original", "", False)], False
        for stage, planes in each_stage(plan, self.sample):
            if stage.effects:
                rescaled = rescaled or rescales(stage.step)
                card = self._measured(planes.transpose(1, 2, 0), stage.step.title, preview.drew(stage), rescaled)
                boxes = stage.after.boxes
                found.append(
                    card
                    | {
                        "code": code_of(stage),
                        "boxes": boxes_of(self.sample, boxes, boxes[:, ORIGIN], stage.after.size),
                    }
                )
        found[0]["boxes"] = cards.original_card(self.record, lambda: self.sample)["boxes"]
        return found

    @staticmethod
    def _measured(image: Array, title: str, drew: str, stretch: bool) -> cards.Card:
        counts = cards.histogram(image)
        facts = f"{image.shape}, {counts['least']:.2f} to {counts['most']:.2f}"
        return cards.picture_card(image, stretch=stretch) | {
            "title": title,
            "note": "\n".join([facts, drew or " "]),
            "histogram": counts,
        }

    def histogram_cards(self) -> list[cards.Card]:
        images = {"Original": self.sample.image, "Result": self._result().image}
        return [
            {
                "title": title,
                "histogram": (counts := cards.histogram(image)),
                "note": f"From {counts['least']:.3g} to {counts['most']:.3g}",
            }
            for title, image in images.items()
        ]

    def many(self) -> list[Draw]:
        """Those that Build's grid is set to show."""
        kind, count = self.space.settings.build.samples.value, self.space.settings.build.sample_count.value
        address = self.space.state.address
        if kind == "Extremes":
            return [
                Draw(text, pinned, address, self.copy) for text, pinned in preview.extremes(self.pipeline, self.plan())
            ]
        if kind == "Records":
            addresses = islice(self.space.stored.addresses(address), count)
            return [Draw(f"Record {self.space.stored.number(at)}", self.pipeline, at, self.copy) for at in addresses]
        first = self.copy // count * count
        return [Draw(f"Copy {copy}", self.pipeline, address, copy) for copy in range(first, first + count)]

    def gallery(self) -> tuple[list[Entry], list[cards.Card]]:
        """Each op as a new step that suits this picture, and its effect on it."""
        start, shown = (self.sample.image.shape[0], self.sample.image.shape[1]), list[cards.Card]()
        entries = [
            self._suited(op["example"], output_size(self.pipeline.steps, start) or start) for op in describe_ops()
        ]
        for op in describe_ops():
            (step,) = read_steps([self._suited(op["example"], start)])
            strong = {name: value.high for name, value in step.drawn.items() if isinstance(value, Between)}
            alone = replace(self.pipeline, steps=(replace(step, values=step.values | strong, p=1),))
            card = draw_card(self.space, Draw(op["title"], alone, self.space.state.address, self.copy))
            shown.append(card | {"boxes": [], "note": op["summary"], "group": op["family"]})
        return entries, shown

    def _suited(self, entry: Entry, size: tuple[int, int]) -> Entry:
        return suited(entry, size, self.pipeline.settings.channels or self.sample.image.shape[2])


@remembered(40 * MEGABYTE, bytes_of, key=lambda record, pipeline, copy: (record, repr(pipeline), copy))
def _result_of(record: RecordKey, pipeline: Pipeline, copy: int) -> Sample:
    sample = sample_of(record)
    return apply(plan_of(pipeline, sample, copy), sample)


def _renderer(record: RecordKey, longest: int) -> preview.PreviewRenderer:
    sample = sample_of(record)
    if not sample.image.size:
        raise AugscopeError("This record holds no picture.")
    return preview.PreviewRenderer(sample, reduced_sample(record, longest), longest)


def draw_card(space: Workspace, draw: Draw) -> cards.Card:
    try:
        renderer = _renderer(space.record_key(draw.address), 2 * _SAMPLE_SIDE)
        plan = plan_of(draw.pipeline, renderer.sample, draw.copy)
    except AugscopeError as error:
        return {"title": draw.caption, "problem": error_for_page(error)}
    card = cards.picture_card(renderer.thumbnail(plan, _SAMPLE_SIDE), stretch=bool(rescaling_step(draw.pipeline.steps)))
    flag = "fell back" * preview.fell_back(plan)
    return card | cards.planned(plan, renderer.sample) | {"title": draw.caption, "flag": flag}


def _outline(plan: Plan) -> list[list[float]] | None:
    corners = preview.outline(plan)
    return None if corners is None or not np.isfinite(corners).all() else corners.tolist()
