"""A lesson's blocks, as the plain values that the browser draws."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from augment.core.errors import AugscopeError
from augment.core.pixels import as_uint8, with_channels
from augment.core.sample import Sample
from augment.datasets.record_set import FIRST
from augment.lessons.declaration import Block, Curve, Lesson, Panel, Table
from augment.pipeline.preview import reduced
from augment.storage.source import Source
from augment.ui.components.figure import cards
from augment.ui.state import caches
from augment.ui.state.workspace import Workspace

_SIDE = 320


def readers_picture(space: Workspace, needs_colour: bool) -> tuple[Sample, bool]:
    """The current record, small and in RGB, and whether it is that: a sample photo stands in where it cannot serve."""

    def small(sample: Sample) -> Sample:
        image = with_channels(as_uint8(reduced(sample.image, _SIDE)), 3)
        return replace(sample, image=image, mask=None, instance_masks=None, keypoints=None)

    with suppress(AugscopeError):
        if space.sample().image.size:
            own = caches.SAMPLES.get((*space.key_of(space.state.address), "lesson"), lambda: small(space.sample()))
            if not needs_colour or (own.image != own.image[..., :1]).any():
                return own, True
    return small(caches.dataset_for(Source("sample:photos")).sample(FIRST)), False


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
    return {"kind": "curve" if isinstance(block, Curve) else "tokens", **block._asdict()}


def _panel(panel: Panel) -> cards.Card:
    sample = panel.picture if isinstance(panel.picture, Sample) else Sample(panel.picture)
    # Small pictures are enlarged, and a JPEG's own blemishes would pass for the lesson's.
    card = cards.sample_card(sample, 600, exact=max(sample.image.shape) <= 128)
    return card | {"title": panel.title, "note": panel.note, "outlines": panel.outlines}
