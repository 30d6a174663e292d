"""Ops of your own. Try them with: augscope open --ops examples/my_ops.py"""

from typing import Annotated

import numpy as np

import augment


@augment.op
def vignette(image, amount: Annotated[float, augment.Number("How dark the corners get.", slider=(0, 1))] = 0.6):
    """Darken the picture towards its corners."""
    y, x = np.ogrid[-1 : 1 : image.shape[0] * 1j, -1 : 1 : image.shape[1] * 1j]
    return image * (1 - amount * (x**2 + y**2) / 2)[..., None]


@augment.op
def dead_rows(image, rng, count: Annotated[int, augment.Number("Rows that go black.", slider=(0, 50))] = 10):
    """Black out random rows, as a faulty sensor does."""
    image[rng.integers(len(image), size=count)] = 0
    return image
