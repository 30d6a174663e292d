"""The draws of the current pipeline, as Build shows them."""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from augment.analysis.contact_sheet import Draw
from augment.core.arrays import Array
from augment.core.errors import AugscopeError, explain
from augment.core.geometry import ORIGIN
from augment.core.pixels import visible
from augment.core.sample import Sample
from augment.datasets.description import finite
from augment.datasets.record_set import Address
from augment.interop.tensorflow.codegen import code_of
from augment.ops.declaration import Entry
from augment.ops.parameters import Between
from augment.pipeline import preview
from augment.pipeline.apply import apply, each_stage
from augment.pipeline.cautions import cautions
from augment.pipeline.editing import with_entries
from augment.pipeline.pipeline import plan_of
from augment.pipeline.plan import Plan
from augment.pipeline.reference import describe_ops
from augment.pipeline.sizes import output_size
from augment.pipeline.steps import RESCALING, read_steps, rescaling_step
from augment.ui.components.figure import cards
from augment.ui.server.messages import for_page
from augment.ui.server.socket import Answer, seconds_until_refresh
from augment.ui.state import caches
from augment.ui.state.workspace import Workspace

_LIVE_SIDE, _SAMPLE_SIDE = 900, 140


class Draws:
    """One sample under one pipeline and copy number."""

    def __init__(self, space: Workspace, sample: Sample) -> None:
        self.space, self.sample, self.pipeline, self.copy = (
            space,
            sample,
            space.state.pipeline,
            space.state.copy,
        )
        self.sketcher = _sketcher(self.space, space.state.address, _LIVE_SIDE)

    @property
    def stretch(self) -> bool:
        return rescaling_step(self.pipeline.steps) is not None

    def _result(self) -> Sample:
        key = *self.space.key_of(self.space.state.address), repr(self.pipeline), self.copy
        return caches.RESULTS.get(key, lambda: apply(self.plan(), self.sample))

    def plan(self) -> Plan:
        return plan_of(self.pipeline, self.sample, self.copy)

    def exact(self, wipe: bool) -> tuple[dict[str, Any], dict[str, Any]]:
        """For the viewer, and for the list of steps."""
        plan = self.plan()
        shown = {
            "result": cards.sample_card(self._result(), cards.LARGEST, self.stretch, exact=True),
            "outline": _outline(plan),
        }
        if wipe:
            shown["before"] = cards.picture_card(apply(preview.without_colour(plan), self.sample).image, cards.LARGEST)
        warned = cautions(
            self.pipeline.steps, _sketcher(self.space, self.space.state.address, _SAMPLE_SIDE).stages(plan)
        )
        warnings = {"warnings": [caution._asdict() for caution in warned]}
        return shown | warnings, {"drew": _drew(plan)} | warnings

    def answer(self, value: Any) -> Answer:
        """For the socket: a quick picture of other steps, the exact one on release, or the values of one pixel."""
        if isinstance(value, dict) and "probe" in value:
            return self._probe(value), b""
        if isinstance(value, dict) and isinstance(value.get("serial"), int):
            return self._release(value), b""
        pipeline = with_entries(self.pipeline, value)
        plan = plan_of(pipeline, self.sample, self.copy)
        picture = cards.encode(visible(self.sketcher.sketch(plan), rescaling_step(pipeline.steps) is not None))
        return {
            "result": cards.planned(plan, self.sample),
            "outline": _outline(plan),
            "drew": _drew(plan),
        }, picture

    def _release(self, value: dict[str, Any]) -> dict[str, Any]:
        self.space.change(pipeline=with_entries(self.space.state.pipeline, value.get("steps")))
        self.space.serials["steps"], self.pipeline = value["serial"], self.space.state.pipeline
        shown, notes = self.exact(bool(value.get("wipe")))
        answer = {"shown": shown, "notes": notes, "refreshIn": seconds_until_refresh()}
        return answer | {"serial": value["serial"], "toolbar": self.space.history_and_links()}

    def _probe(self, value: dict[str, Any]) -> dict[str, Any]:
        image = self.sample.image if value["probe"] == "original" else self._result().image
        y, x = value.get("y"), value.get("x")
        if not (isinstance(y, int) and isinstance(x, int) and 0 <= y < image.shape[0] and 0 <= x < image.shape[1]):
            raise AugscopeError("That pixel is not in the picture.")
        return {"values": [finite(number) for number in image[y, x].tolist()], "y": y, "x": x}

    def step_cards(self) -> list[cards.Card]:
        plan = self.plan()
        found, rescaled = [self._measured(self.sample.image, "Original", "", False)], False
        for stage, planes in each_stage(plan, self.sample):
            if stage.effects:
                rescaled = rescaled or stage.step.op in RESCALING
                card = self._measured(planes.transpose(1, 2, 0), stage.step.title, preview.drew(stage), rescaled)
                boxes = stage.after.boxes
                found.append(
                    card
                    | {
                        "code": code_of(stage),
                        "boxes": cards.boxes_of(self.sample, boxes, boxes[:, ORIGIN].astype(int)),
                    }
                )
        found[0]["boxes"] = cards.boxes_of(self.sample, self.sample.boxes, range(len(self.sample.boxes)))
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

    def many(self, kind: str, count: int) -> list[Draw]:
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
        channels = self.sample.image.shape[2]
        scale = {"crop": 0.6, "random_crop": 0.6, "crop_or_pad": 1.25, "pad": 1.25}.get(entry["op"])
        if scale:
            return entry | {"height": max(1, round(size[0] * scale)), "width": max(1, round(size[1] * scale))}
        if entry["op"] == "normalize" and (self.pipeline.settings.channels or channels) != 3:
            return entry | {"mean": 0.5, "std": 0.25}
        return entry | {"p": 0.5} if entry["op"].startswith("flip") else entry


def _sketcher(space: Workspace, address: Address, longest: int) -> preview.Sketcher:
    sample = space.sample(address)
    if not sample.image.size:
        raise AugscopeError("This record holds no picture.")
    small = caches.SAMPLES.get(
        (*space.key_of(address), longest), lambda: Sample(preview.reduced(sample.image, longest))
    )
    return preview.Sketcher(sample, small, longest)


def draw_card(space: Workspace, draw: Draw) -> cards.Card:
    try:
        sketcher = _sketcher(space, draw.address, 2 * _SAMPLE_SIDE)
        plan = plan_of(draw.pipeline, sketcher.sample, draw.copy)
    except AugscopeError as error:
        return {"title": draw.caption, "problem": for_page(explain(error))}
    card = cards.picture_card(sketcher.thumbnail(plan, _SAMPLE_SIDE), stretch=bool(rescaling_step(draw.pipeline.steps)))
    flag = "fell back" * preview.fell_back(plan)
    return card | cards.planned(plan, sketcher.sample) | {"title": draw.caption, "flag": flag}


def _outline(plan: Plan) -> list[list[float]] | None:
    corners = preview.outline(plan)
    return None if corners is None or not np.isfinite(corners).all() else corners.tolist()


def _drew(plan: Plan) -> dict[str, str]:
    found = {stage.step.id: preview.drew(stage) for stage in plan.stages}
    for policy in (stage.step for stage in plan.stages if stage.ran and stage.step.expansion):
        inner = (
            s.step.op
            for s in plan.stages
            if s.step.id.startswith(f"{policy.id}.") and s.effects and s.step.op != "clip"
        )
        found[policy.id] = ", ".join(inner) or "nothing"
    return found
