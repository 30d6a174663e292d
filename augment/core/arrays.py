"""Names for the arrays and sizes that every package passes about."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Size = tuple[int, int]
"""Height and width."""


@lru_cache(maxsize=256)
def blank(shape: tuple[int, ...]) -> Array:
    """Stands for a picture whose pixels were not read, and takes no memory. It cannot be written to."""
    return np.broadcast_to(np.uint8(0), shape)
