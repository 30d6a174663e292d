"""One picture and what is known about it."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Size = tuple[int, int]
"""Height and width."""


def no_boxes() -> Array:
    return np.empty((0, 4), np.float32)


@dataclass(frozen=True, eq=False)
class Sample:
    """A picture with its annotations. A pipeline takes one and returns another."""

    image: Array
    """H×W×C: uint8, or float32 scaled to 0..1. A pipeline's result is always float32."""
    boxes: Array = field(default_factory=no_boxes)
    """N×4 float32: ymin, xmin, ymax, xmax in 0..1."""
    _: KW_ONLY
    box_labels: Array | None = None
    """N class ids."""
    box_names: tuple[str, ...] | None = None
    """N class names."""
    label: int | float | None = None
    label_name: str | None = None
    mask: Array | None = None
    """H×W class ids, or any other map that lies on the picture."""
    instance_masks: Array | None = None
    """N×H×W, one for each box."""
    keypoints: Array | None = None
    """N×K×3 for N boxes, or K×3: y and x in 0..1, and a visibility that is 0 for an unseen point."""
    name: str | None = None
    index: int = 0
    """The record's place in its split. Random draws depend on it."""

    def __post_init__(self) -> None:
        if not isinstance(self.boxes, np.ndarray):
            object.__setattr__(self, "boxes", np.asarray(self.boxes, np.float32).reshape(-1, 4))
        for name in ("image", "box_labels", "mask", "instance_masks", "keypoints"):
            if not isinstance(value := getattr(self, name), np.ndarray) and value is not None:
                object.__setattr__(self, name, np.asarray(value))


def caption(sample: Sample) -> str:
    return sample.label_name or ("" if sample.label is None else f"{sample.label:g}")


def box_captions(sample: Sample) -> list[str]:
    ids = [""] * len(sample.boxes) if sample.box_labels is None else [str(i) for i in sample.box_labels]
    return [name or number for name, number in zip(sample.box_names or ids, ids, strict=True)]
