from typing import Annotated

import numpy as np

from augment.core.sample import Sample
from augment.lessons.declaration import Panel, Shown, Table, lesson, run
from augment.ops.parameters import Number


@lesson(
    1,
    "You resize a picture of bytes with TensorFlow, and then add 0.2 brightness. How much lighter does it get?",
    ("Clearly lighter: a fifth of the way to white", "Not visibly at all", "Completely white"),
    right=1,
    tf="""
    resized = tf.image.resize(image, [150, 200])  # float32, but still 0..255
    result = tf.reduce_mean(tf.image.adjust_brightness(resized, {delta}) - resized)

    # What was meant: convert first.
    floats = tf.image.convert_image_dtype(image, tf.float32)  # 0..1
    lighter = tf.image.adjust_brightness(tf.image.resize(floats, [150, 200]), {delta})
    """,
)
def numbers(
    picture: Sample,
    delta: Annotated[float, Number("Added to every value.", (-1, 1), None, 0, (-1, 1), drawn=False)] = 0.2,
) -> Shown:
    """A picture is numbers."""
    image, steps = picture.image, [{"op": "resize", "height": 150, "width": 200}, {"op": "brightness", "delta": delta}]
    height, width, _ = image.shape
    plain, meant = run(image, steps[0]).image, run(image, *steps).image
    mistaken = run(image.astype(np.float32), *steps).image / 255
    moved = [255 * float((result - plain).mean(dtype=np.float64)) for result in (mistaken, meant)]
    pixel = image[height // 2, width // 2].tolist()
    return Shown(
        [
            "`tf.image.resize` returns floats, but does not rescale them. Brightness then takes them for 0..1.",
            [
                Panel("Resized", plain),
                Panel("Resized as bytes, then brightened", mistaken, f"Moved by {moved[0]:.2g} of 255 levels"),
                Panel("Converted first", meant, f"Moved by {moved[1]:.3g} of 255 levels"),
            ],
            f"This copy of the picture is {height} rows of {width} pixels, "
            f"each with three channels: {image.size:,} numbers. "
            "Files store them as bytes (`uint8`). Ops want floats from 0 to 1. Convert once at the start, and clip "
            "once at the end.",
            [Panel(name, image[..., n : n + 1]) for n, name in enumerate(("Red", "Green", "Blue"))],
            Table(
                ["The middle pixel", "Red", "Green", "Blue"],
                [["uint8", *pixel], ["float32", *(f"{value / 255:.3f}" for value in pixel)]],
            ),
        ],
        moved[0],
        [*steps, {"op": "clip"}],
    )
