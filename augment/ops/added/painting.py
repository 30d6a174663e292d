"""Letting a function of H×W×C pictures paint an op's planes."""

from collections.abc import Callable

import numpy as np

from augment.core.arrays import Array
from augment.core.errors import AugscopeError
from augment.core.random import Seed, folded
from augment.ops import resampling
from augment.ops.declaration import Canvas
from augment.ops.effects import Recolor, fitted

_LONGEST_IN_A_PREVIEW = 1024


def numpy_seed(seed: Seed) -> int:
    return folded(*seed) % 2**64


def painted_by(function: Callable[[Array], Array], canvas: Canvas) -> Recolor:
    """A preview's reduced copy is enlarged for it, since its lengths may be in pixels."""

    def paint(planes: Array) -> Array:
        size = planes.shape[1], planes.shape[2]
        seen = max(size, fitted(canvas.size, _LONGEST_IN_A_PREVIEW))
        given = planes if seen == size else resampling.resize(planes, seen, "bilinear")
        result = np.atleast_3d(function(np.ascontiguousarray(given.transpose(1, 2, 0))))
        if result.shape != (*seen, len(planes)):
            raise AugscopeError(
                f"it turned a picture of the shape {(*seen, len(planes))} into {result.shape}. Boxes and masks could "
                "not follow, so return the shape that was given, and crop or resize in another step."
            )
        painted = np.array(result.transpose(2, 0, 1), np.float32, order="C")
        return painted if seen == size else resampling.resize(painted, size, "area")

    return Recolor(paint)
