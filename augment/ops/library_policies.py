"""Policies as torchvision and timm mean them. Both shear about the top left corner."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from statistics import NormalDist
from typing import Annotated, Any

import yaml

from augment.ops.declaration import Entry, Family, op
from augment.ops.effects import Fill
from augment.ops.entries import CLIP
from augment.ops.parameters import Flag, Name, Number, fill_colour, written

Layers = Annotated[int, Number("Ops applied in turn.", (1, 4), limits=(1, 8), whole=True, drawn=False)]
_FixedFill = Annotated[Fill, fill_colour(drawn=False)]
Method = Annotated[str, Name("How warps make their pixels.", ("nearest", "bilinear"))]
_TOP_LEVEL = 30
_QUANTILES = 50
"""So many magnitudes stand for a normal distribution, which they follow to within 1% of the draws."""


def _any_of(values: Iterable[float]) -> Any:
    listed = [round(value, 7) for value in values]
    return {"choice": listed} if len(set(listed)) > 1 else listed[0]


def _either_way(levels: Sequence[float], reach: float) -> list[float]:
    return [sign * level * reach for level in levels for sign in (-1, 1)]


def _warps(levels: Sequence[float], shear: float, shift: float, degrees: float, **shared: Any) -> list[Entry]:
    """`levels` are in 0..1, and the other numbers are what 1 stands for."""
    slants = _any_of(math.degrees(math.atan(slope)) for slope in _either_way(levels, shear))
    entries = [{name: slants, "about_corner": True} for name in ("shear_x", "shear_y")]
    entries += [{name: _any_of(_either_way(levels, shift))} for name in ("shift_x", "shift_y")]
    entries += [{"degrees": _any_of(_either_way(levels, degrees))}]
    return [{"op": "affine", **entry, **{key: written(value) for key, value in shared.items()}} for entry in entries]


def _tones(factors: Iterable[float], bits: Iterable[int], thresholds: Iterable[float]) -> list[Entry]:
    factor = _any_of(factors)
    return [
        {"op": "multiply_brightness", "factor": factor},
        {"op": "color_jitter", "saturation": factor},
        {"op": "color_jitter", "contrast": factor},
        {"op": "sharpness", "factor": factor, "keep_edge": True},
        {"op": "posterize", "bits": _any_of(bits)},
        {"op": "solarize", "threshold": _any_of(thresholds)},
        {"op": "autocontrast"},
        {"op": "equalize"},
    ]


def _torchvision_tones(levels: Sequence[float], reach: float, bits_lost: int) -> list[Entry]:
    factors = (1 + change for change in _either_way(levels, reach))
    return _tones(factors, (round(8 - bits_lost * level) for level in levels), (1 - level for level in levels))


def _torchvision_ops(level: float, method: str, fill: Fill) -> list[Entry]:
    """At the strengths that its RandAugment and AutoAugment share."""
    return _warps([level], 0.3, 150 / 331, 30, method=method, fill=fill) + _torchvision_tones([level], 0.9, 4)


def _one_or_none(entries: list[Entry]) -> list[Entry]:
    return [{"op": "one_of", "branches": [[], *entries]}, CLIP]


@op(Family.POLICY, aliases=("torchvision RandAugment",), weakest={"magnitude": 0}, discontinuous=True)
def rand_augment_torchvision(
    layers: Layers = 2,
    magnitude: Annotated[float, Number("Strength of each, out of 30.", (0, 30), limits=(0, 30), drawn=False)] = 9,
    method: Method = "nearest",
    fill: _FixedFill = 0,
) -> list[Entry]:
    """Torchvision's RandAugment: several ops drawn from fourteen, all at one strength."""
    return [CLIP, *layers * _one_or_none(_torchvision_ops(magnitude / _TOP_LEVEL, method, fill))]


@op(Family.POLICY, aliases=("ta_wide",), weakest={"magnitude": 0}, discontinuous=True)
def trivial_augment_wide(
    magnitude: Annotated[
        int, Number("The greatest strength, out of 30.", (0, 30), limits=(0, 30), whole=True, drawn=False)
    ] = 30,
    method: Method = "nearest",
    fill: _FixedFill = 0,
) -> list[Entry]:
    """Torchvision's TrivialAugmentWide: one op drawn from fourteen, at any strength up to a turn of 135°."""
    levels = [level / _TOP_LEVEL for level in range(magnitude + 1)]
    warps = _warps(levels, 0.99, 32, 135, method=method, fill=fill)
    for entry in warps:
        for name in entry.keys() & {"shift_x", "shift_y"}:
            entry |= {name: _any_of(map(int, _either_way(levels, 32))), "shift_in_pixels": True}
    return [CLIP, *_one_or_none(warps + _torchvision_tones(levels, 0.99, 6))]


@cache
def _found_policies() -> Any:
    return yaml.safe_load(Path(__file__).with_name("auto_augment.yaml").read_bytes())


def _auto_augment_op(name: str, level: float, method: str, fill: Fill) -> Entry:
    names = ["shear_x", "shear_y", "shift_x", "shift_y", "rotate", "brightness", "saturation", "contrast"]
    names += ["sharpness", "posterize", "solarize", "autocontrast", "equalize", "invert"]
    return dict(zip(names, [*_torchvision_ops(level, method, fill), {"op": "invert"}], strict=True))[name]


@op(Family.POLICY, aliases=("AutoAugmentPolicy",), weakest={}, discontinuous=True)
def auto_augment(
    policy: Annotated[
        str, Name("The dataset that it was found for.", ("imagenet", "cifar10", "svhn"), single=True)
    ] = "imagenet",
    method: Method = "nearest",
    fill: _FixedFill = 0,
) -> list[Entry]:
    """AutoAugment, as torchvision has it: one of 25 pairs of ops that a search found."""
    pairs = [
        [_auto_augment_op(name, level / 9, method, fill) | {"p": chance} for name, chance, level in pair]
        for pair in _found_policies()[policy]
    ]
    return [CLIP, {"op": "one_of", "branches": [[first, CLIP, second] for first, second in pairs]}, CLIP]


@op(Family.POLICY, aliases=("timm RandAugment", "rand-m9-mstd0.5-inc1"), weakest={"op_chance": 0}, discontinuous=True)
def rand_augment_timm(
    layers: Layers = 2,
    magnitude: Annotated[float, Number("Strength of each, out of 10.", (0, 10), limits=(0, 10), drawn=False)] = 9,
    deviation: Annotated[float, Number("Of the magnitude: timm's mstd.", (0, 5), limits=(0, 100), drawn=False)] = 0.5,
    op_chance: Annotated[float, Number("How often a drawn op runs.", (0, 1), limits=(0, 1), drawn=False)] = 0.5,
    increasing: Annotated[bool, Flag("Every op grows stronger with the magnitude: timm's inc1.")] = True,
    method: Method = "bilinear",
    fill: _FixedFill = (0.485, 0.456, 0.406),
) -> list[Entry]:
    """Timm's RandAugment, as DeiT has it: several ops drawn from fifteen, each of which may be skipped."""
    quantiles = [NormalDist().inv_cdf((n + 0.5) / _QUANTILES) for n in range(_QUANTILES)] if deviation else [0]
    levels = [min(max(magnitude + deviation * quantile, 0), 10) / 10 for quantile in quantiles]
    bits, steps = [int(4 * level) for level in levels], [int(256 * level) for level in levels]
    factors = [0.1 + 1.8 * level for level in levels]
    if increasing:
        bits, steps = [4 - n for n in bits], [256 - n for n in steps]
        factors = [1 + change for change in _either_way(levels, 0.9)]
    entries = _warps(levels, 0.3, 0.45, 30, method=method, fill=fill)
    entries += _tones(factors, bits, ((step - 0.5) / 255 for step in steps))
    entries += [{"op": "invert"}, {"op": "lift_shadows", "delta": _any_of(int(110 * level) / 255 for level in levels)}]
    return [CLIP, *layers * [{"op": "one_of", "branches": entries, "p": op_chance}, CLIP]]
