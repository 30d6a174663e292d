from typing import Annotated

import numpy as np

from augment.core.sample import Sample
from augment.lessons.declaration import Panel, Shown, Table, lesson, run
from augment.ops.parameters import Number
from augment.pipeline.crop_samples import sample_crops
from augment.pipeline.pipeline import Pipeline

_BOXES = np.array([[0.05, 0.05, 0.9, 0.7], [0.35, 0.47, 0.5, 0.56]], np.float32)


@lesson(
    6,
    "You ask for a random crop that holds most of a box, and no such crop can be found. What does TensorFlow do?",
    ("It raises an error", "It returns the best crop that it tried", "It silently returns the whole picture"),
    right=2,
    tf="""
    size = [{height}, 600, 3]
    boxes = tf.constant([[[0.05, 0.05, 0.9, 0.7], [0.35, 0.47, 0.5, 0.56]]])
    seeds = tf.random.split([0, 0], 500)
    sample = tf.image.stateless_sample_distorted_bounding_box
    extents = [sample(size, boxes, seed, min_object_covered={coverage})[1] for seed in seeds]
    result = tf.reduce_mean([float(height == size[0] and width == size[1]) for height, width, _ in extents])
    """,
)
def sampled_crops(
    picture: Sample,
    coverage: Annotated[float, Number("Share of a box to hold.", (0, 1), limits=(0, 1), drawn=False)] = 0.4,
    height: Annotated[
        int, Number("Of the picture, which is 600 wide.", (10, 600), limits=(1, 900), whole=True, drawn=False)
    ] = 300,
) -> Shown:
    """Boxes and sampled crops."""
    image = run(picture.image, {"op": "resize", "height": height, "width": 600}).image
    boxed, step = (
        Sample(image, _BOXES, box_names=("large", "small")),
        {"op": "distorted_crop", "min_object_covered": coverage},
    )
    pipeline = Pipeline.from_config({"steps": [step]})
    cases = {"Both boxes": boxed, "The large box only": Sample(image, _BOXES[:1]), "No box": Sample(image)}
    found = {
        name: sample_crops(pipeline, sample, 8 if sample is boxed else 0, draws=80) for name, sample in cases.items()
    }
    windows = [crop["window"] for crop in found["Both boxes"]["shown"]]
    outlines = [[(y, x), (y, x + w), (y + h, x + w), (y + h, x)] for y, x, h, w in windows]
    drawn = np.argwhere(run(Sample(np.zeros((180, 267, 1), np.uint8), _BOXES[1:]), {"op": "draw_boxes"}).image[..., 0])
    rounded = np.rint(_BOXES[1] * (180, 267, 180, 267)).astype(int).tolist()
    return Shown(
        [
            "The sampler tries random windows until one holds enough of any one box. If none does, it gives up without "
            "a word. Raise the coverage, or flatten the picture, and watch that happen.",
            [
                Panel("Two boxes and eight crops", boxed, outlines=outlines),
                *(Panel(f"Crop {n + 1}", run(boxed, step, copy=n)) for n in range(2)),
            ],
            Table(
                [f"Of {found['No box']['draws']} draws", "Whole picture", "Lost a box", "Median area"],
                [
                    [name, *(f"{rates[key]:.0%}" for key in ("fellBack", "lostABox", "medianArea"))]
                    for name, rates in found.items()
                ],
            ),
            "With no box, the whole picture serves as one. "
            "That does not keep the picture whole, as some tutorials say: the "
            "coverage only becomes the smallest area.",
            f"A box is `[ymin, xmin, ymax, xmax]` in 0..1. On 180×267 pixels, "
            f"tutorials put the small one at {rounded}. "
            f"`draw_bounding_boxes` paints it at {[*drawn[0].tolist(), *drawn[-1].tolist()]}, "
            f"since it scales by the size "
            "less one and rounds down.",
        ],
        found["Both boxes"]["fellBack"],
        [step],
    )
