"""Holding an imported pipeline against its original's results. Pictures are H×W×C, with 1 for white."""

from functools import cache

import numpy as np

from augment import Sample
from tests.making import photo

DRAWS = 200
LEVEL = 1 / 255
# How far two sets of results may lie apart in a measure: a fixed amount, and a share of the measure's deviation.
ALLOWED = {"exact": (1.5 * LEVEL, 0.35), "wrapped": (1.5 * LEVEL, 0.35), "approximate": (4 * LEVEL, 0.75)}


@cache
def picture():
    return photo(64, 80, 1)


def measures(image, source):
    """Its size, colours and sharpness, how much is black, how bright each quarter is, and how much it has changed."""
    height, width, _ = image.shape
    grey = image.mean(axis=2)
    quarters = [part.mean() for half in np.array_split(grey, 2) for part in np.array_split(half, 2, axis=1)]
    sharpness = [3 * np.abs(np.diff(grey, axis=axis)).mean() for axis in (0, 1)]
    change = np.abs(image - source / 255).mean() if image.shape == source.shape else 0
    colours = np.broadcast_to(image.mean(axis=(0, 1)), 3)
    return [height / 100, width / 100, *colours, grey.std(), *sharpness, (grey == 0).mean() / 3, *quarters, change]


def results_of(pipeline, count, sample=None):
    sample = sample or Sample(picture())
    return [pipeline(sample, copy) for copy in range(count)]


def assert_alike(pipeline, theirs, status, sample=None):
    """An exact step that draws nothing must give the same pixels, and any other the same distribution."""
    source = picture() if sample is None else sample.image
    is_pinned = all(np.array_equal(theirs[0], other) for other in theirs[1:])
    ours = [result.image for result in results_of(pipeline, len(theirs), sample)]
    if is_pinned and status == "exact":
        assert ours[0].shape == theirs[0].shape
        # A warp's edge is blended with the fill in other ways, and a nearest pixel may be the other of two.
        assert np.quantile(np.abs(ours[0] - theirs[0]), 0.96) <= 1.6 * LEVEL
    assert_same_distribution(*([measures(image, source) for image in each] for each in (ours, theirs)), status)


def assert_same_distribution(ours, theirs, status):
    ours, theirs = np.sort(ours, axis=0), np.sort(theirs, axis=0)
    distances = np.abs(ours - theirs).mean(axis=0)  # Wasserstein's.
    fixed, share = ALLOWED[status]
    excess = distances / (fixed + share * theirs.std(axis=0))
    assert excess.max() <= 1, f"measure {excess.argmax()}: {ours.mean(0).round(3)} against {theirs.mean(0).round(3)}"


def worst_status(report):
    return next(
        s for s in ("dropped", "wrapped", "approximate", "exact") if s in {line.status for line in report.steps}
    )
