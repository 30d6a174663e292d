"""A rate measured on a sample of records, and how sure it is."""

import math
from typing import NamedTuple

import numpy as np

from augment.core.arrays import Array


class Rate(NamedTuple):
    value: float
    error: float
    """Half the width of a 95% interval."""

    def __str__(self) -> str:
        return f"{self.value:.1%} ± {self.error:.1%}"


def rate(hits: Array, trials: Array, share_of_dataset: float, draws: float | None = None) -> Rate:
    """From counts for each record. Draws of one record are alike, so records are the units that vary."""
    total, records = float(trials.sum()), int(np.count_nonzero(trials))
    if not total:
        return Rate(0.0, 0.0)
    value, draws = float(hits.sum()) / total, draws or total
    smoothed = (value * draws + 2) / (draws + 4)  # Agresti and Coull's, so that none seen is not certainty.
    between = float(np.square(hits - value * trials).sum()) / total**2 * records / max(records - 1, 1)
    return Rate(value, 1.96 * math.sqrt(smoothed * (1 - smoothed) / (draws + 4) + between * (1 - share_of_dataset)))
