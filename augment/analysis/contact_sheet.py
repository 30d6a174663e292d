"""Several draws with their boxes, as one picture."""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from augment.core import codecs
from augment.core.errors import AugscopeError
from augment.core.pixels import visible
from augment.datasets.record_set import Address, RecordSet
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.steps import rescaling_step, walk

_SIDE, _GAP, _CAPTION, _COLUMNS = 256, 8, 20, 6


class Draw(NamedTuple):
    caption: str
    pipeline: Pipeline
    address: Address
    copy: int


def contact_sheet(dataset: RecordSet, draws: list[Draw], pipeline: Pipeline, format: str = "PNG") -> bytes:
    """`pipeline` is named at the foot."""
    columns, across, down = (
        len(draws) if 0 < len(draws) <= _COLUMNS + 1 else _COLUMNS,
        _SIDE + _GAP,
        _SIDE + _GAP + _CAPTION,
    )
    sheet = Image.new(
        "RGB", (columns * across + _GAP, max(1, -(-len(draws) // columns)) * down + _GAP + _CAPTION), "white"
    )
    pen = ImageDraw.Draw(sheet)
    steps = ", ".join(dict.fromkeys(step.title for step in walk(pipeline.steps) if step.enabled))
    pen.text((_GAP, sheet.height - _CAPTION), f"Seed {pipeline.seed}. Steps: {steps or 'none'}.", "black", font_size=13)
    for number, draw in enumerate(draws):
        left, top = _GAP + number % columns * across, _GAP + number // columns * down
        pen.text((left, top + _SIDE + 4), draw.caption, "black", font_size=13)
        try:
            result = draw.pipeline(dataset.sample(draw.address), draw.copy)
        except AugscopeError:
            pen.text((left, top + _SIDE // 2), "This draw fails.", "black", font_size=13)
            continue
        picture = codecs.to_pillow(visible(result.image, rescaling_step(draw.pipeline.steps) is not None))
        width, height = (max(1, round(n * _SIDE / max(picture.size))) for n in picture.size)
        method = Image.Resampling.NEAREST if max(picture.size) < _SIDE else Image.Resampling.BICUBIC
        sheet.paste(picture.resize((width, height), method), (left, top))
        for box in result.boxes[:, [1, 0, 3, 2]] * np.tile((width, height), 2) + (left, top, left, top):
            pen.rectangle(box.tolist(), outline="#56b4e9", width=2)
    sheet.save(buffer := io.BytesIO(), format, quality=85)
    return buffer.getvalue()
