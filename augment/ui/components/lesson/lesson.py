"""A lesson: its controls, and its blocks as the plain values that the browser draws."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from augment.core.errors import AugscopeError
from augment.core.pixels import as_uint8, with_channels
from augment.core.sample import Sample
from augment.datasets.record_set import FIRST
from augment.lessons import LESSONS
from augment.lessons.declaration import Block, Curve, Lesson, Panel, Table
from augment.pipeline.preview import reduced
from augment.pipeline.reference import describe_parameter
from augment.storage.source import Source
from augment.ui.components.base.component import Component, Event
from augment.ui.components.figure import cards
from augment.ui.components.figure.boxes import PALETTE
from augment.ui.state.caches import MEGABYTE, RecordKey, bytes_of, dataset_for, remembered, sample_of
from augment.ui.state.workspace import Workspace

ORDERED = sorted(LESSONS.values(), key=lambda lesson: lesson.number)
_LESSON = Component("lesson", ("controls/controls.css", "figure/figure.css", "lesson/lesson.css"))
_SIDE = 320


def show(space: Workspace, lesson: Lesson, picture: Sample, on_event: Callable[[Event], None]) -> None:
    space.scene.handlers = {"lesson": lambda raw: (view(lesson, picture, raw), b"")}
    values = values_of(space, lesson)
    data = {
        "lessons": [{"slug": each.slug, "title": f"{each.number}. {each.title}"} for each in ORDERED],
        "slug": lesson.slug,
        "question": lesson.question,
        "guesses": lesson.guesses,
        "right": lesson.right,
        "controls": {
            name: describe_parameter(control) | {"default": lesson.defaults[name], "single": True}
            for name, control in lesson.controls.items()
        },
        "values": values,
        "guess": space.settings.learn.guesses.get(lesson.slug),
        "scene": space.scene.described(),
        "view": view(lesson, picture, values),
    }
    _LESSON.show(data, on_event)


def values_of(space: Workspace, lesson: Lesson) -> dict[str, Any]:
    return space.settings.learn.values.get(lesson.slug, lesson.defaults)


def readers_picture(space: Workspace, needs_colour: bool) -> tuple[Sample, bool]:
    """The current record, small and in RGB, and whether it is that: a sample photo stands in where it cannot serve."""
    with suppress(AugscopeError):
        if space.sample().image.size:
            own = _small(space.record_key())
            if not needs_colour or (own.image != own.image[..., :1]).any():
                return own, True
    return _small(RecordKey(dataset_for(Source("sample:photos")), FIRST, None)), False


@remembered(15 * MEGABYTE, bytes_of)
def _small(record: RecordKey) -> Sample:
    sample = sample_of(record)
    image = with_channels(as_uint8(reduced(sample.image, _SIDE)), 3)
    return replace(sample, image=image, mask=None, instance_masks=None, keypoints=None)


def view(lesson: Lesson, picture: Sample, raw: Any) -> dict[str, Any]:
    values = lesson.values(raw)
    return {
        "blocks": [_block(block) for block in lesson.function(picture, **values).blocks],
        "code": lesson.code(values),
    }


def _block(block: Block) -> dict[str, Any]:
    if isinstance(block, str):
        return {"kind": "text", "text": block}
    if isinstance(block, list):
        return {"kind": "panels", "panels": [_panel(panel) for panel in block]}
    if isinstance(block, Table):
        return {"kind": "table", "rows": [[str(cell) for cell in row] for row in (block.header, *block.rows)]}
    if isinstance(block, Curve):
        return {"kind": "curve", **block._asdict()}
    # A token of a negative group is a broken one, and gets no colour.
    items = [(text, None if group < 0 else PALETTE[group % len(PALETTE)]) for text, group in block.items]
    return {"kind": "tokens", "title": block.title, "items": items}


def _panel(panel: Panel) -> cards.Card:
    sample = panel.picture if isinstance(panel.picture, Sample) else Sample(panel.picture)
    # Small pictures are enlarged, and a JPEG's own blemishes would pass for the lesson's.
    card = cards.sample_card(sample, 600, exact=max(sample.image.shape) <= 128)
    return card | {"title": panel.title, "note": panel.note, "outlines": panel.outlines}
