from functools import cache
from typing import Annotated

import numpy as np

from augment.core.arrays import Array
from augment.core.sample import Sample
from augment.lessons.declaration import Panel, Shown, Table, lesson, run
from augment.ops.parameters import Number
from augment.ops.resampling import LEGACY_METHODS


@cache
def _rings() -> Array:
    """They get finer towards the edge, until one is only two pixels wide."""
    y, x = np.mgrid[-128:128, -128:128]
    return np.asarray(0.5 + 0.5 * np.cos(np.pi * (x * x + y * y) / 362), np.float32)[..., None]


@lesson(
    3,
    "You shrink a picture that has fine stripes. Which of the four classic methods invents the fewest false patterns?",
    ("Bilinear", "Nearest", "Bicubic", "Area"),
    right=3,
    tf="""
    floats = tf.image.convert_image_dtype(image, tf.float32)
    result = [tf.image.resize(floats, [{size}, {size}], m) for m in ("bilinear", "nearest", "bicubic", "area")]
    smooth = tf.image.resize(floats, [{size}, {size}], antialias=True)

    # Only TensorFlow 1's function takes the methods by number.
    old = [tf.compat.v1.image.resize_images(floats, [{size}, {size}], method=n) for n in range(4)]
    """,
)
def resizing(
    picture: Sample,
    size: Annotated[int, Number("Side of the result.", (8, 128), limits=(1, 300), whole=True, drawn=False)] = 56,
) -> Shown:
    """Four ways to resize."""

    def resized(image: Array, method: str, **more: bool) -> Array:
        return run(image, {"op": "resize", "height": size, "width": size, "method": method, **more}).image

    new = {method: resized(picture.image, method) for method in LEGACY_METHODS}
    gaps = [f"{np.abs(resized(picture.image, m, legacy=True) - image).max():.2f}" for m, image in new.items()]
    return Shown(
        [
            "Bilinear, nearest and bicubic read only the few pixels nearest each new one, however much they shrink. "
            "Detail that is too fine comes back as coarse patterns, "
            "called aliasing. Area averages all that a new pixel covers.",
            [
                Panel("One set of rings", _rings()),
                *(Panel(method.capitalize(), resized(_rings(), method)) for method in LEGACY_METHODS),
                Panel("Bilinear, antialias", resized(_rings(), "bilinear", antialias=True)),
            ],
            [Panel(method.capitalize(), image) for method, image in new.items()],
            "Old tutorials call these methods 0 to 3. That function reads its pixels from a shifted grid, so only area "
            "is sure to give the same values today. "
            "A model trained with one sees a slightly different picture with the other.",
            Table(["On your picture", *LEGACY_METHODS], [["Greatest difference, TensorFlow 1 against 2", *gaps]]),
        ],
        list(new.values()),
        [{"op": "resize", "height": size, "width": size, "method": list(LEGACY_METHODS)}],
    )
