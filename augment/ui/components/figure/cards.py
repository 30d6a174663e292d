"""Pictures with their overlays, as the plain values that the browser draws."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np

from augment.analysis.colours import as_hex
from augment.analysis.overlays import Overlay, after_steps, overlays_of, paint, seen_points
from augment.checks.boxes import Margins, margins_for
from augment.core import codecs
from augment.core.arrays import Array, Size
from augment.core.pixels import visible
from augment.core.sample import Sample, caption
from augment.datasets.record_set import RecordSet
from augment.pipeline.plan import Plan
from augment.pipeline.preview import reduced
from augment.ui.components.figure.boxes import MAY_STICK_OUT, about_faults, as_vertices, boxes_of
from augment.ui.state.caches import MEGABYTE, RecordKey, remembered, sample_of
from augment.ui.state.pools import partner_key

Card = dict[str, Any]
THUMBNAIL, LARGEST = 224, 2048
_MOST_LOSSLESS_PIXELS = 1_100_000
_BINS = 48
_FAR_BEYOND_WHITE = 16
"""No colour step gets a value this far, so what one clips still shows as clipped."""
_LARGEST_OVERLAY = 1024


def encode(pixels: Array, exact: bool = False) -> bytes:
    count = pixels.shape[0] * pixels.shape[1]
    lossless = pixels.shape[2] == 4 or count <= (_MOST_LOSSLESS_PIXELS if exact else 64 * 64)
    if lossless and pixels.shape[2] == 3 and 64 * 64 < count <= 100_000:
        # Packing a picture of the usual training size would take longer than making it did.
        codecs.to_pillow(pixels).save(buffer := io.BytesIO(), "BMP")
        return buffer.getvalue()
    return codecs.encode_png(pixels, effort=1) if lossless else codecs.encode_jpeg(pixels, 88)


def picture_card(image: Array, longest: int = THUMBNAIL, stretch: bool = False, exact: bool = False) -> Card:
    height, width, channels = image.shape
    # A 16-bit scan often uses a sliver of its range, and would look black.
    is_dark = image.dtype != np.uint8 and 0 < float(image[::4, ::4].max()) < 0.05
    stretch = stretch or (not exact and (is_dark or is_far_beyond_white(image)))
    notes = ["contrast adjusted for display"] * stretch + [f"first 3 of {channels} channels"] * (channels > 4)
    source = codecs.data_url(encode(visible(reduced(image, longest), stretch), exact))
    return {"src": source, "height": height, "width": width, "channels": channels, "shown": ", ".join(notes)}


def is_far_beyond_white(image: Array) -> bool:
    """As heights in metres are, which would all look white."""
    return image.dtype != np.uint8 and float(image[::4, ::4].max(initial=0)) > _FAR_BEYOND_WHITE


def sample_card(
    sample: Sample,
    longest: int = THUMBNAIL,
    stretch: bool = False,
    exact: bool = False,
    margins: Margins = MAY_STICK_OUT,
) -> Card:
    card = picture_card(sample.image, longest, stretch, exact)
    overlays = overlays_of(sample, min(longest, _LARGEST_OVERLAY))
    return card | annotations(sample, overlays, (card["height"], card["width"]), margins)


def annotations(sample: Sample, overlays: list[Overlay], size: Size, margins: Margins = MAY_STICK_OUT) -> Card:
    """All that is drawn over a picture of this full size."""
    boxes = boxes_of(sample, size, margins)
    have_no_box = not any("points" in box for box in boxes)
    points = as_vertices(seen_points(sample.keypoints)) if sample.keypoints is not None and have_no_box else []
    return {"boxes": boxes, "points": points, "maps": [_map(overlay, sample) for overlay in overlays]}


def _map(overlay: Overlay, sample: Sample) -> dict[str, Any]:
    name, pixels, legend = paint(overlay, sample)
    return {
        "name": name,
        "src": codecs.data_url(codecs.encode_png(pixels, effort=1)),
        "isRamp": overlay.kind == "measurements",
        "legend": [[text, _background(colours)] for text, colours in legend],
    }


def _background(colours: Array) -> str:
    return as_hex(colours) if colours.ndim == 1 else f"linear-gradient(90deg,{','.join(map(as_hex, colours))})"


def stored_card(dataset: RecordSet, sample: Sample, longest: int = THUMBNAIL) -> Card:
    """A record as the dataset has it, with the boxes marked that `check` finds fault with."""
    height, width, _ = sample.image.shape
    return sample_card(sample, longest, margins=margins_for((height, width), dataset.contents))


def weight_of(card: Card) -> int:
    return len(card.get("src", "")) + len(str(card.get("maps"))) + len(str(card.get("boxes"))) + 2000


@remembered(25 * MEGABYTE, weight_of, key=lambda record, decode: record)
def original_card(record: RecordKey, decode: Callable[[], Sample]) -> Card:
    """The record at full size. `decode` gives its sample."""
    sample = decode()
    card = stored_card(record.stored, sample, LARGEST)
    if record.edit:
        for box, edited in zip(card["boxes"], record.edit.boxes, strict=True):
            box["origin"] = edited.origin
    return card | {
        "title": " · ".join(filter(None, (sample.name, caption(sample, record.stored.classes)))),
        "id": record.id,
        "faults": about_faults(card["boxes"]),
    }


def planned(plan: Plan, record: RecordKey, side: int, longest: int) -> Card:
    """All of a plan's result but its pixels. Its maps are moved from copies of this `side`."""

    def overlays_for(own: Plan) -> list[Overlay]:
        return stored_overlays(record if own is plan else partner_key(plan, own.place), side)

    end = plan.end
    moved, overlays = after_steps(plan, overlays_for, longest)
    return {"height": end.height, "width": end.width, "channels": end.channels} | annotations(moved, overlays, end.size)


@remembered(40 * MEGABYTE, lambda overlays: sum(overlay.values.nbytes for overlay in overlays) + 1000)
def stored_overlays(record: RecordKey, longest: int) -> list[Overlay]:
    return overlays_of(sample_of(record), longest)


def histogram(image: Array) -> dict[str, Any]:
    step = max(1, round((image.size / 60_000) ** 0.5))
    values = image[::step, ::step, :3].astype(np.float32) / (255 if image.dtype == np.uint8 else 1)
    least, most = (float(extreme) / (255 if image.dtype == np.uint8 else 1) for extreme in (image.min(), image.max()))
    low, high = min(least, 0), max(most, 1)
    if not np.isfinite(high - low):
        return {"low": 0, "high": 1, "least": 0, "most": 0, "counts": []}
    counts = [np.histogram(values[..., c], _BINS, (low, high))[0].tolist() for c in range(values.shape[2])]
    return {"low": low, "high": high, "least": least, "most": most, "counts": counts}
