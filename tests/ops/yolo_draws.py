"""The yolo preset and Ultralytics on the same pictures."""

import math

import numpy as np

from augment import Pipeline, open_dataset
from tests.making import encoded, folder_of

FIGURES = ("Boxes in a picture", "Box side, first quartile", "Median", "Third quartile", "Share of fill")
DRAWS, _PICTURES = 600, 40


def ours_and_theirs(judge, folder):
    """No picture has grey in it, so all that is grey in a result is fill."""
    rng, files = np.random.default_rng(0), {"data.yaml": "train: images/train\nnames: [a, b, c]"}
    for number in range(_PICTURES):
        size = [(480, 640), (640, 427), (375, 500), (720, 1280)][number % 4]
        files[f"images/train/{number}.jpg"] = encoded(np.full((*size, 3), (200, 60, 30), np.uint8))
        sides = np.exp(rng.uniform(math.log(0.01), math.log(0.8), (1 + number % 12, 1))) * rng.uniform(0.6, 1.2, 2)
        rows = np.hstack([rng.uniform(sides / 2, 1 - sides / 2), sides])
        files[f"labels/train/{number}.txt"] = "\n".join(
            f"{n % 3} {' '.join(map(str, row))}" for n, row in enumerate(rows)
        )
    samples = list(open_dataset(folder_of(folder, files)))
    pipeline, ours = Pipeline.load("yolo").bind(samples), []
    for number in range(DRAWS):
        result = pipeline(samples[number % _PICTURES], number // _PICTURES)
        fill = np.mean(np.ptp(result.image[::4, ::4], axis=2) == 0)
        ours.append(((result.boxes[:, 2:] - result.boxes[:, :2]) * 640, fill))
    return _figures(ours), _figures(judge("ultralytics_draws", folder, DRAWS))


def _figures(draws):
    sides = np.sqrt(np.concatenate([boxes for boxes, _ in draws]).prod(axis=1))
    return [len(sides) / len(draws), *np.quantile(sides, [0.25, 0.5, 0.75]), np.mean([fill for _, fill in draws])]
