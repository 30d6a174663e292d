from typing import Annotated

import numpy as np

from augment.core.arrays import Array
from augment.core.pixels import share_outside, visible
from augment.core.sample import Sample
from augment.lessons.declaration import Panel, Shown, lesson, run
from augment.ops.parameters import Number
from augment.pipeline.preview import reduced


@lesson(
    5,
    "Does it matter whether you change brightness or saturation first?",
    ("No: each acts on its own side of a colour", "Yes: the results differ"),
    right=1,
    needs_colour=True,
    tf="""
    floats = tf.image.convert_image_dtype(image, tf.float32)
    one = tf.image.adjust_saturation(tf.image.adjust_brightness(floats, {brightness}), {saturation})
    other = tf.image.adjust_brightness(tf.image.adjust_saturation(floats, {saturation}), {brightness})
    result = tf.clip_by_value([one, other], 0, 1)
    standard = tf.image.per_image_standardization(tf.image.adjust_hue(tf.image.adjust_contrast(floats, 1.5), 0.3))
    """,
)
def colour(
    picture: Sample,
    brightness: Annotated[float, Number("Added to every value.", (-0.9, 0.9), None, 0, (-2, 2), drawn=False)] = 0.3,
    saturation: Annotated[float, Number("A factor.", (-5, 5), None, 1, (-100, 100), drawn=False)] = 2.5,
) -> Shown:
    """Colour, and why order matters."""
    light, vivid = {"op": "brightness", "delta": brightness}, {"op": "saturation", "factor": saturation}
    image, small, clip = picture.image, reduced(picture.image, 140), {"op": "clip"}
    one, other = (run(image, *order, clip).image for order in ((light, vivid), (vivid, light)))
    undo = {"op": "brightness", "delta": -brightness}
    harsh, standard = (run(small, step).image for step in ({"op": "contrast", "factor": 10}, {"op": "standardize"}))

    def loss(result: Array) -> str:
        return f"Off by {np.abs(255 * result - small).mean():.1f} levels"

    return Shown(
        [
            "Saturation is measured against a pixel's brightest channel, "
            "which brightness moves. That is why the classic "
            "pipeline draws one of several orders.",
            [
                Panel("Original", image),
                Panel("Brightness, then saturation", one),
                Panel(
                    "Saturation, then brightness",
                    other,
                    f"{255 * np.abs(one - other).mean():.1f} levels from the other",
                ),
            ],
            "Brightness and contrast do not clip, "
            "so a later step can still bring back what left the range. Clip once, at the end. "
            "Standardising comes after even that, since its result is no longer colours.",
            [
                Panel("There and back", late := run(small, light, undo, clip).image, loss(late)),
                Panel("With a clip between", early := run(small, light, clip, undo, clip).image, loss(early)),
                Panel(
                    "Standardised",
                    visible(standard, True),
                    f"Mean {abs(standard.mean()):.2f}, variance {standard.var():.2f}",
                ),
            ],
            "Three things that old tutorials get wrong. Saturation multiplies, "
            "so −5 does not subtract some: any factor up "
            "to 0 is grey. A contrast of 10 to 100 is a factor too, "
            "not a percentage. And hue is a share of a full turn, so "
            "0.6 is −0.4, and `random_hue` refuses more than 0.5.",
            [
                Panel("Saturation −5", run(small, {"op": "saturation", "factor": -5}).image),
                Panel("Contrast 10", harsh, f"{share_outside(harsh):.0%} of values out of range"),
                *(Panel(f"Hue {delta}", run(small, {"op": "hue", "delta": delta}).image) for delta in (0.6, -0.4)),
            ],
        ],
        [one, other],
        [light, vivid, clip],
    )
