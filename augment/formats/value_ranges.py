"""From the values that a file stores to those of a sample."""

import numpy as np

from augment.core.arrays import Array


def is_far_outside_unit(image: Array) -> bool:
    """Whether a sample's values are measurements, and no colours in 0..1. Resizing overshoots by less."""
    return image.dtype.kind == "f" and bool(((image < -0.25) | (image > 1.25)).any())


def scale_to_unit(stored: Array, black_and_white: tuple[float, float] | None) -> Array:
    """uint8, or float32 in which black is 0 and white is 1. Wider whole numbers are taken for 16 bits."""
    if black_and_white:
        low, high = np.array(black_and_white, np.float32)
        return np.asarray((stored.astype(np.float32) - low) * (np.float32(1) / (high - low)))
    if stored.dtype.kind == "f":
        return stored.astype(np.float32, copy=False)
    return stored if stored.dtype == np.uint8 else stored.astype(np.float32) * np.float32(1 / 65535)
