"""Policies, which stand for steps made of the other ops."""

from collections.abc import Callable
from typing import Annotated, Any

from augment.ops.declaration import Entry, Family, op
from augment.ops.parameters import Number


def _one_of_fourteen(
    strength: float, spread: Callable[[float, float], Any], weaken: Callable[[float, float], Any]
) -> list[Entry]:
    """RandAugment's choices. `spread` goes to either side of a neutral value, and `weaken` one way only."""
    entries = [
        {"op": "shear", "x": spread(0, 0.3 * strength)},
        {"op": "shear", "y": spread(0, 0.3 * strength)},
        {"op": "translate", "x": spread(0, 0.45 * strength)},
        {"op": "translate", "y": spread(0, 0.45 * strength)},
        {"op": "rotate", "degrees": spread(0, 30 * strength)},
        {"op": "brightness", "delta": spread(0, 0.45 * strength)},
        {"op": "saturation", "factor": spread(1, 0.9 * strength)},
        {"op": "contrast", "factor": spread(1, 0.9 * strength)},
        {"op": "sharpness", "factor": spread(1, 0.9 * strength)},
        {"op": "posterize", "bits": weaken(8 - round(4 * strength), 8)},
        {"op": "solarize", "threshold": weaken(round(1 - strength, 4), 1)},
        {"op": "autocontrast"},
        {"op": "equalize"},
    ]
    return [{"op": "one_of", "branches": [[], *([entry] for entry in entries)]}, {"op": "clip"}]


def _ends(neutral: float, reach: float) -> list[float]:
    return [round(neutral - reach, 4), round(neutral + reach, 4)]


@op(Family.POLICY, weakest={"magnitude": 0}, discontinuous=True)
def rand_augment(
    layers: Annotated[int, Number("Ops applied in turn.", (1, 4), limits=(1, 8), whole=True, drawn=False)] = 2,
    magnitude: Annotated[float, Number("Strength of each, out of 30.", (0, 30), limits=(0, 30), drawn=False)] = 9,
) -> list[Entry]:
    """RandAugment: several ops drawn from fourteen, all at one strength."""
    return layers * _one_of_fourteen(magnitude / 30, lambda *a: {"choice": _ends(*a)}, lambda strongest, _: strongest)


@op(Family.POLICY, weakest={"magnitude": 0}, discontinuous=True)
def trivial_augment(
    magnitude: Annotated[float, Number("The greatest strength, out of 30.", (0, 30), limits=(0, 30), drawn=False)] = 30,
) -> list[Entry]:
    """TrivialAugment: one op drawn from fourteen, at a random strength."""
    return _one_of_fourteen(magnitude / 30, _ends, lambda strongest, weakest: [strongest, weakest])
