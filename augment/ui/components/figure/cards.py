"""Pictures with their overlays, as the plain values that the browser draws."""

import io
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from augment.checks.boxes import slack_for
from augment.core import codecs
from augment.core.arrays import Array
from augment.core.pixels import visible
from augment.core.sample import Sample, caption
from augment.datasets.record_set import RecordSet
from augment.ops.effects import fitted
from augment.pipeline.plan import Plan
from augment.pipeline.preview import reduced
from augment.ui.components.figure.boxes import PALETTE, about_faults, boxes_of
from augment.ui.state.caches import MEGABYTE, RecordKey, remembered

Card = dict[str, Any]
THUMBNAIL, LARGEST = 224, 2048
_MOST_LOSSLESS_PIXELS = 1_100_000
_BINS = 48
_RGB = np.array([list(bytes.fromhex(colour[1:])) for colour in PALETTE], np.uint8)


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
    stretch = stretch or (image.dtype != np.uint8 and not exact and 0 < float(image[::4, ::4].max()) < 0.05)
    notes = ["shown stretched to fit"] * stretch + [f"first 3 of {channels} channels"] * (channels > 4)
    source = codecs.data_url(encode(visible(reduced(image, longest), stretch), exact))
    return {"src": source, "height": height, "width": width, "channels": channels, "shown": ", ".join(notes)}


def sample_card(
    sample: Sample, longest: int = THUMBNAIL, stretch: bool = False, exact: bool = False, slack: float = math.inf
) -> Card:
    card = picture_card(sample.image, longest, stretch, exact)
    size = card["height"], card["width"]
    card["boxes"] = boxes_of(sample, sample.boxes, range(len(sample.boxes)), size, slack)
    if overlay := _mask_overlay(sample, min(longest, 768)):
        card["mask"] = overlay
    if sample.keypoints is not None:
        points = sample.keypoints.reshape(-1, sample.keypoints.shape[-1])
        card["points"] = points[np.isfinite(points).all(axis=1) & (points[:, 2:] > 0).all(axis=1), :2].tolist()
    return card


def stored_card(dataset: RecordSet, sample: Sample, longest: int = THUMBNAIL) -> Card:
    """A record as the dataset has it, with the boxes marked that `check` finds fault with."""
    height, width, _ = sample.image.shape
    return sample_card(sample, longest, slack=slack_for((height, width), dataset.contents.rounds_boxes))


def weight_of(card: Card) -> int:
    return len(card.get("src", "")) + len(card.get("mask", "")) + 2000


@remembered(25 * MEGABYTE, weight_of, key=lambda record, decode: record)
def original_card(record: RecordKey, decode: Callable[[], Sample]) -> Card:
    """The record at full size. `decode` gives its sample."""
    sample = decode()
    card = stored_card(record.stored, sample, LARGEST)
    if record.edit:
        for box, edited in zip(card["boxes"], record.edit.boxes, strict=True):
            box["origin"] = edited.origin
    return card | {
        "title": " · ".join(filter(None, (sample.name, caption(sample)))),
        "id": str(hash((record.stored, record.address))),
        "faults": about_faults(card["boxes"]),
    }


def planned(plan: Plan, sample: Sample) -> Card:
    """What a plan alone says of the result."""
    end = plan.end
    return {
        "height": end.height,
        "width": end.width,
        "channels": end.channels,
        "boxes": boxes_of(sample, end.boxes, plan.kept, end.size),
    }


def _mask_overlay(sample: Sample, longest: int) -> str | None:
    if sample.mask is None and sample.instance_masks is None:
        return None
    full = sample.mask.shape[:2] if sample.mask is not None else sample.image.shape[:2]
    rows, columns = ((np.arange(new) + 0.5) * old // new for old, new in zip(full, fitted(full, longest), strict=True))
    places = np.ix_(rows.astype(int), columns.astype(int))
    overlay = np.zeros((len(rows), len(columns), 4), np.uint8)
    if sample.mask is not None:
        values = np.nan_to_num(np.atleast_3d(sample.mask[places]).sum(axis=2, dtype=np.float64))
        is_map = bool((values % 1).any())
        overlay[..., :3] = _RGB[1 if is_map else values.astype(np.int64) % len(_RGB)]
        overlay[..., 3] = np.clip(values / max(values.max(), 1e-9), 0, 1) * 190 if is_map else (values != 0) * 120
    if sample.instance_masks is not None and sample.instance_masks.shape[1:] == full:
        for number, mask in enumerate(sample.instance_masks):
            overlay[mask[places] > 0] = *_RGB[number % len(_RGB)], 120
    return codecs.data_url(codecs.encode_png(overlay, effort=1))


def histogram(image: Array) -> dict[str, Any]:
    step = max(1, round((image.size / 60_000) ** 0.5))
    values = image[::step, ::step, :3].astype(np.float32) / (255 if image.dtype == np.uint8 else 1)
    least, most = (float(extreme) / (255 if image.dtype == np.uint8 else 1) for extreme in (image.min(), image.max()))
    low, high = min(least, 0), max(most, 1)
    if not np.isfinite(high - low):
        return {"low": 0, "high": 1, "least": 0, "most": 0, "counts": []}
    counts = [np.histogram(values[..., c], _BINS, (low, high))[0].tolist() for c in range(values.shape[2])]
    return {"low": low, "high": high, "least": least, "most": most, "counts": counts}
