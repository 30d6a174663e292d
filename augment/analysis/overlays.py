"""Masks and layers as colours to lay over a picture, at any size and after any steps."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

import numpy as np

from augment.analysis.colours import class_colour, palette
from augment.core.arrays import Array, Size
from augment.core.objects import DeferredMasks
from augment.core.sample import Sample, box_captions, objects_of
from augment.ops.effects import Carrier, fitted
from augment.pipeline.maps import carried, layer_fill, remapped
from augment.pipeline.plan import Plan
from augment.pipeline.routes import routes_of
from augment.pipeline.transform import with_shapes

MASK, OBJECT_MASKS = "mask", "object masks"
OPACITY = 0.4
# A map with more distinct values than this is a measurement, or a soft mask.
_MOST_CLASSES = 100
_WHITE = 0xFFFFFF
RAMP = np.array([[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]], np.uint8)
"""Five stops of viridis, for measurements."""


class Overlay(NamedTuple):
    """One mask or layer, reduced. Where its value is 0, the picture shows through."""

    name: str
    kind: Literal["ids", "colours", "measurements", "objects"]
    values: Array
    """H×W. A colour is 0xRRGGBB, and an object is its row plus 1."""
    span: tuple[float, float] = (0, 1)
    """The measurements at the two ends of the ramp."""
    layer_type: np.dtype[Any] | None = None
    """Only a layer has one. It decides what padding is filled with."""


class Painted(NamedTuple):
    name: str
    pixels: Array
    """H×W×4 bytes."""
    legend: list[tuple[str, Array]]
    """What each colour stands for. Measurements have one entry, whose colour is the whole ramp."""


def overlays_of(sample: Sample, longest: int) -> list[Overlay]:
    """Objects that have polygons are left to those, which stay sharp and cost nothing to move."""
    found = [_overlay(name, layer, longest, layer.dtype) for name, layer in sample.layers.items() if _is_map(layer)]
    if sample.mask is not None and _is_map(sample.mask):
        found.append(_overlay(MASK, sample.mask, longest, None))
    if (rows := _object_rows(sample, longest)) is not None:
        found.append(Overlay(OBJECT_MASKS, "objects", rows))
    return found


def _is_map(values: Array) -> bool:
    return values.size > 0 and values.ndim in (2, 3) and values.dtype.kind in "biuf"


def nearest_places(size: Size, new_size: Size) -> tuple[Array, ...]:
    """The index that reduces an H×W array without blending."""
    centres = ((np.arange(new) + 0.5) * old // new for old, new in zip(size, new_size, strict=True))
    return np.ix_(*(places.astype(int) for places in centres))


def _overlay(name: str, full: Array, longest: int, layer_type: np.dtype[Any] | None) -> Overlay:
    size = full.shape[0], full.shape[1]
    small = np.nan_to_num(np.atleast_3d(full[nearest_places(size, fitted(size, longest))]), posinf=0, neginf=0)
    has_alpha = small.shape[2] in (2, 4) and small.dtype == np.uint8 and small[..., -1].max() > 1
    small = small[..., :-1] if has_alpha else small
    is_grey = (small == small[..., :1]).all()
    if not is_grey and small.min() >= 0 and small.max() == 1 and not (small % 1).any():  # One channel for each class.
        return Overlay(name, "ids", np.where(small.any(axis=2), small.argmax(axis=2) + 1, 0), layer_type=layer_type)
    if not is_grey and small.dtype == np.uint8 and small.shape[2] == 3:
        return Overlay(name, "colours", small.astype(np.int32) @ [0x10000, 0x100, 1], layer_type=layer_type)
    values = (small[..., 0] if is_grey else small.mean(axis=2)).astype(np.float64)
    if not (values % 1).any() and len(np.unique(values)) <= _MOST_CLASSES and np.abs(values).max() < 2**53:
        return Overlay(name, "ids", values.astype(np.int64), layer_type=layer_type)
    return Overlay(name, "measurements", values, (float(values.min()), float(values.max())), layer_type)


def _object_rows(sample: Sample, longest: int) -> Array | None:
    masks, count = objects_of(sample).masks, len(sample.boxes)
    rows = np.array([row for row in range(count) if not (sample.polygons and sample.polygons[row])], int)
    if masks is None or not len(rows):
        return None
    if isinstance(masks, DeferredMasks):  # One at a time, since a whole stack can take gigabytes.
        planes: Iterable[Array] = (np.asarray(masks.select(np.array([row])))[0] for row in rows)
    elif masks.ndim == 3 and masks.size:
        planes = masks[rows] if len(masks) == count else masks
    else:
        return None
    small = [mask[nearest_places(mask.shape, fitted(mask.shape, longest))] > 0 for mask in planes]
    numbered = np.zeros(small[0].shape, np.int32)
    # The largest first, so that none hides a smaller one.
    for row, mask in sorted(zip(rows, small, strict=False), key=lambda pair: -np.count_nonzero(pair[1])):
        numbered[mask] = row + 1
    return numbered


def after_steps(
    plan: Plan, overlays_for: Callable[[Plan], list[Overlay]], longest: int
) -> tuple[Sample, list[Overlay]]:
    """For a quick look at a plan's result: its boxes, polygons and points, and its overlays. The image is not moved.

    `overlays_for` gives those of the plan's source, and of each partner that has been loaded.
    """
    stored: dict[str, dict[int, Overlay]] = {}
    rows = 0
    for own in plan.sources():
        for overlay in overlays_for(own) if own is plan or own.decoded else ():
            if overlay.kind == "objects":
                overlay = overlay._replace(values=overlay.values + rows * (overlay.values > 0))
            stored.setdefault(overlay.name, {})[own.key] = overlay
        rows += len(own.source.boxes)
    moved = [_moved(by_key, plan, rows, longest) for by_key in stored.values()]
    return with_shapes(plan, routes_of(plan)), moved


def _moved(by_key: dict[int, Overlay], plan: Plan, rows: int, longest: int) -> Overlay:
    like, settings = next(iter(by_key.values())), plan.settings
    is_the_mask = like.layer_type is None and like.kind not in ("colours", "objects")
    fill = settings.mask_fill if like.layer_type is None else layer_fill(like.name, like.layer_type, settings)
    fill = {"colours": int(fill) * 0x010101, "objects": 0}.get(like.kind, fill)

    def first(own: Plan) -> Array | None:
        if (overlay := by_key.get(own.key)) is None:
            return None
        return (remapped(overlay.values, settings.mask_map) if is_the_mask else overlay.values)[None]

    values = np.asarray(carried(plan, first, Carrier("ids", fill, longest), swaps=is_the_mask))[0]
    if like.kind == "objects":
        new_rows = np.zeros(rows + 1, np.int32)
        new_rows[plan.kept + 1] = np.arange(len(plan.kept)) + 1
        values = new_rows[values]
    return like._replace(values=values)


def box_colours(sample: Sample) -> list[Array]:
    labels = [None] * len(sample.boxes) if sample.box_labels is None else list(map(int, sample.box_labels))
    return list(map(class_colour, labels, box_captions(sample)))


def paint(overlay: Overlay, sample: Sample) -> Painted:
    """Objects take the colours of the sample's boxes."""
    values, legend = overlay.values, list[tuple[str, Array]]()
    if overlay.kind == "objects":
        colours = np.array([(0, 0, 0), *box_colours(sample)], np.uint8).take(values, axis=0)
    elif overlay.kind == "ids":
        # By the id's lowest byte. NumPy's mode="wrap" subtracts in a loop, which takes minutes for 32-bit ids.
        colours = palette().take(values.astype(np.uint8), axis=0)
        legend = [(str(number), class_colour(number)) for number in _present(values)]
    elif overlay.kind == "colours":
        colours, present = _unpacked(values), _present(values)
        legend = [(f"#{n:06x}", _unpacked(np.array(n))) for n in present] if len(present) <= _MOST_CLASSES else []
    else:
        low, high = overlay.span
        levels = np.clip((values - low) / max(high - low, 1e-12) * 255, 0, 255).astype(np.uint8)
        stops = np.linspace(0, 255, len(RAMP))
        ramp = np.stack([np.interp(np.arange(256), stops, channel) for channel in RAMP.T], axis=1).astype(np.uint8)
        colours, legend = ramp.take(levels, axis=0), [(f"{low:.4g} to {high:.4g}", RAMP)]
    return Painted(overlay.name, np.dstack([colours, (values != 0) * np.uint8(255)]), legend)


def _present(values: Array) -> list[int]:
    # Only where a row changes, which leaves few values to sort.
    flat = values.ravel()
    return [number for number in np.unique(flat[np.append(True, flat[1:] != flat[:-1])]).tolist() if number]


def _unpacked(colours: Array) -> Array:
    return np.asarray((colours[..., None] & _WHITE) >> np.array([16, 8, 0]) & 0xFF, np.uint8)


def seen_points(keypoints: Array) -> Array:
    """K×2, y and x, of those that are marked as seen and lie on the picture."""
    points = keypoints.reshape(-1, keypoints.shape[-1])
    on_the_picture = ((points[:, :2] >= 0) & (points[:, :2] <= 1)).all(axis=1)
    return np.asarray(points[on_the_picture & (points[:, 2:] > 0).all(axis=1), :2])
