from functools import cache
from typing import Annotated

from augment.core.errors import StepError
from augment.core.sample import Sample
from augment.datasets.dataset import open_dataset
from augment.lessons.declaration import Panel, Shown, lesson, run
from augment.ops.declaration import Entry
from augment.ops.parameters import Name, Number


@cache
def _digits() -> list[Sample]:
    digits = open_dataset("sample:digits")
    return [digits[10 + n] for n in (2, 3, 5, 6, 7, 9)]


@lesson(
    4,
    "Flips are the cheapest way to get more data. For handwritten digits, which one is safe?",
    ("Left to right", "Upside down", "Neither"),
    right=2,
    tf="""
    floats = tf.image.convert_image_dtype(image, tf.float32)
    result = tf.image.{mirror}(tf.image.resize_with_crop_or_pad(floats, {size}, {size}))
    middle = tf.image.central_crop(floats, 0.25)
    """,
)
def crop_pad_flip(
    picture: Sample,
    mirror: Annotated[str, Name("Which way.", ("flip_left_right", "flip_up_down", "transpose"))] = "flip_up_down",
    size: Annotated[int, Number("Side to crop or pad to.", (16, 600), limits=(1, 1500), whole=True, drawn=False)] = 260,
) -> Shown:
    """Crop, pad and flip."""
    steps: list[Entry] = [{"op": "crop_or_pad", "height": size, "width": size}, {"op": mirror}]
    result, middle = run(picture, *steps), run(picture, {"op": "central_crop", "fraction": 0.25})
    try:
        run(picture, {"op": "crop", "height": size, "width": size})
        strict = "At this size it fits."
    except StepError as error:
        strict = f"At this size, {error.reason}"
    share = middle.image.size / picture.image.size
    return Shown(
        [
            "An augmentation must leave the label true. A mirrored cat is a cat. A mirrored digit is often another, or "
            "none at all, and so are text, road signs and left and right hands.",
            [Panel(f"Label {digit.label}", run(digit, {"op": mirror})) for digit in _digits()],
            "Crops and pads move no pixel against its neighbours, "
            "and boxes follow them. A crop can also remove the very "
            "thing that the label names.",
            [
                Panel("Original", picture),
                Panel(
                    "Cropped or padded, and mirrored",
                    result,
                    f"{len(result.boxes)} of {len(picture.boxes)} boxes left" * bool(len(picture.boxes)),
                ),
                Panel("Central crop of 0.25", middle, f"About a quarter of each side: {share:.0%} of the area"),
            ],
            f"`crop_to_bounding_box` never pads, and raises an error instead. {strict}",
        ],
        result.image,
        [steps[0], steps[1] | {"p": 0.5}],
    )
