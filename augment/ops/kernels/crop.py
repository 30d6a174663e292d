"""The search inside `stateless_sample_distorted_bounding_box`, draw for draw."""

import numpy as np
from numpy import float32 as f32

from augment.core.arrays import Array
from augment.core.kernel import inner, kernel

WORDS_PER_ATTEMPT = 4


@inner
def _width(height: int, aspect: f32) -> int:
    return int(np.rint(f32(height) * aspect))


@inner
def _covers(boxes: Array, size: tuple[int, int], crop: tuple[int, int, int, int], coverage: f32) -> bool:
    """Covering any one box is enough. With no box, the whole picture is the box."""
    for i in range(max(len(boxes), 1)):
        top, left, bottom, right = 0, 0, size[0], size[1]
        if len(boxes):
            top, bottom = int(f32(boxes[i, 0]) * f32(size[0])), int(f32(boxes[i, 2]) * f32(size[0]))
            left, right = int(f32(boxes[i, 1]) * f32(size[1])), int(f32(boxes[i, 3]) * f32(size[1]))
        area = (bottom - top) * (right - left)
        rows = max(0, min(bottom, crop[0] + crop[2]) - max(top, crop[0]))
        columns = max(0, min(right, crop[1] + crop[3]) - max(left, crop[1]))
        if area >= 1 and f32(rows * columns) / f32(area) >= coverage:
            return True
    return False


@kernel
def sample_crop(
    stream: Array,
    size: tuple[int, int],
    boxes: Array,
    coverage: float,
    aspects: tuple[float, float],
    areas: tuple[float, float],
) -> tuple[int, int, int, int]:
    """Top, left, height and width. The height is 0 if no attempt that `stream` has words for succeeds."""
    full_height, full_width = size
    least = f32(areas[0]) * f32(full_width) * f32(full_height)
    most = f32(areas[1]) * f32(full_width) * f32(full_height)
    used = 0
    for _ in range(len(stream) // WORDS_PER_ATTEMPT):
        unit = f32(stream[used] & 0x7FFFFF) * f32(2.0**-23)
        aspect, used = unit * (f32(aspects[1]) - f32(aspects[0])) + f32(aspects[0]), used + 1
        height, tallest = int(np.rint(np.sqrt(least / aspect))), int(np.rint(np.sqrt(most / aspect)))
        if _width(tallest, aspect) > full_width:
            tallest = int((full_width + 0.5 - 1e-7) / aspect)
            if _width(tallest, aspect) > full_width:
                tallest -= 1
        tallest = min(tallest, full_height)
        height = min(height, tallest)
        if height < tallest:
            height, used = height + int(stream[used]) % (tallest - height + 1), used + 1
        if f32(height * _width(height, aspect)) < least:
            height += 1
        if f32(height * _width(height, aspect)) > most:
            height -= 1
        width, top, left = _width(height, aspect), 0, 0
        if not (least <= f32(height * width) <= most and 0 < height <= full_height and 0 < width <= full_width):
            continue
        if height < full_height:
            top, used = int(stream[used]) % (full_height - height), used + 1
        if width < full_width:
            left, used = int(stream[used]) % (full_width - width), used + 1
        if _covers(boxes, size, (top, left, height, width), f32(coverage)):
            return top, left, height, width
    return 0, 0, 0, 0
