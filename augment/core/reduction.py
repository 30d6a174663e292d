"""The rule by which a pipeline's `decode_min_side` shrinks large pictures. Generated code has its twin."""

from typing import NamedTuple

from augment.core.arrays import Array, Size

_RATIOS = (8, 4, 2)
"""What a JPEG decoder can skip the detail for."""


def reduced_size(size: Size, min_side: int) -> Size:
    """The least of an eighth, a quarter and a half that has no side under `min_side`, rounded up. 0 keeps the size."""
    for ratio in _RATIOS if min_side else ():
        if min(size) >= min_side * ratio:
            return -(-size[0] // ratio), -(-size[1] // ratio)
    return size


class Picture(NamedTuple):
    pixels: Array
    """H×W×C. They may have been decoded at the reduced size."""
    size: Size
    """The full one, which masks and boxes in pixels go by."""


def at_full_size(pixels: Array) -> Picture:
    return Picture(pixels, (pixels.shape[0], pixels.shape[1]))
