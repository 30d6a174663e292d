"""The effect that changes the pixels' values, and leaves each where it is."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from augment.core.arrays import Array
from augment.core.kernel import ColorKernel
from augment.core.pixels import as_float, as_uint8
from augment.ops.kernels import pointwise as kernels

Layout = Literal["planes", "floats", "bytes"]
"""How an H×W×C result lies in memory: as a view of float32 planes, or as contiguous float32 or uint8 pixels."""


class Formula(NamedTuple):
    """Gives each pixel a new colour from its old one."""

    kernel: ColorKernel
    numbers: tuple[float, ...] = ()
    takes_means: bool = False
    """Each channel's mean over the whole picture follows its numbers."""


class Recolor(NamedTuple):
    paint: tuple[Formula, ...] | Callable[[Array], Array | None]
    """Formulas run together with those of the steps beside them.

    A function takes contiguous float32 planes, and either changes them or returns new ones.
    """

    @property
    def is_local(self) -> bool:
        """Whether a part of the result needs only the same part of the picture."""
        return isinstance(self.paint, tuple) and not any(formula.takes_means for formula in self.paint)

    def pixels(self, planes: Array) -> Array:
        if isinstance(self.paint, tuple):
            return recolored(planes, self.paint)[0].transpose(2, 0, 1)
        painted = self.paint(planes := as_float(planes))
        return planes if painted is None else painted


def recolored(planes: Array, formulas: Sequence[Formula], layout: Layout = "planes") -> tuple[Array, bool]:
    """The H×W×C result, and whether all its values were finite. Float planes are overwritten."""
    planes = as_float(planes)
    flat, calls, numbers = planes.reshape(len(planes), -1), list[int](), list[float]()
    for kernel, own, takes_means in formulas:
        if takes_means:
            if calls:
                _run(flat, calls, numbers, flat)
            calls, numbers, own = [], [], (*own, *kernels.channel_means(flat).tolist())
        numbers += own
        calls += kernel.address, len(numbers)
    image = planes.transpose(1, 2, 0)
    if layout != "planes" and len(planes) == 3:
        image = np.empty(image.shape, np.uint8 if layout == "bytes" else np.float32)
        return image, _run(flat, calls, numbers, image.reshape(-1))
    is_finite = _run(flat, calls, numbers, flat)
    if layout != "planes":
        image = as_uint8(image) if layout == "bytes" else np.ascontiguousarray(image)
    return image, is_finite


def _run(planes: Array, calls: list[int], numbers: list[float], out: Array) -> bool:
    return kernels.run(planes, np.array(calls, np.intp), np.array(numbers, np.float32), out)
