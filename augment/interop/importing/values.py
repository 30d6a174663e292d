"""Other libraries' ways of writing a value, and the steps that several of them need."""

import math
from collections.abc import Sequence
from typing import Any

from augment.core import limits
from augment.interop.importing.translation import Translation
from augment.ops.declaration import Entry
from augment.ops.entries import CLIP
from augment.ops.warps import FARTHEST_NODE

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BYTES_OUT = "Yours ends with values up to 255. Here white is 1, so do not divide by 255 afterwards."
BY_BATCH = "Each record has its own partner and share here, and not one for a batch."
MIRROR_REPEATS = "The mirrored border repeats the edge pixel here."


def two(value: Any) -> tuple[Any, Any]:
    """One value stands for both."""
    first, second = (list(value) * 2)[:2] if isinstance(value, list | tuple) and len(value) < 3 else (value, value)
    return first, second


def between(low: float, high: float) -> Any:
    ends = sorted(round(end, 7) for end in (low, high))
    return ends if ends[0] != ends[1] else ends[0]


def fixed_or_range(value: Any, times: float = 1) -> Any:
    return between(*(end * times for end in two(value)))


def reach(value: Any, times: float = 1, plus: float = 0) -> Any:
    """One number reaches as far to either side."""
    low, high = value if isinstance(value, list | tuple) else (-value, value)
    return between(low * times + plus, high * times + plus)


def jitter(brightness: Any = 0, contrast: Any = 0, saturation: Any = 0, hue: Any = 0) -> Entry:
    """As torchvision reads them: a number is a reach about 1, and a pair is the factors themselves."""

    def factor(value: Any) -> Any:
        return between(*value) if isinstance(value, list | tuple) else between(max(1 - value, 0), 1 + value)

    factors = {"brightness": brightness, "contrast": contrast, "saturation": saturation}
    return {"op": "color_jitter", **{key: factor(value or 0) for key, value in factors.items()}, "hue": reach(hue or 0)}


def sized(size: Any) -> Entry:
    return dict(zip(("height", "width"), two(size), strict=True))


def normalize(mean: Any, deviation: Any, white: float = 1) -> Entry:
    def scaled(values: Any) -> list[float]:
        return [float(f"{each / white:.7g}") for each in (values if isinstance(values, list | tuple) else [values])]

    return {"op": "normalize", "mean": scaled(mean), "std": scaled(deviation)}


def one_of(branches: list[list[Entry]], weights: Sequence[float] | None = None) -> list[Entry]:
    step: Entry = {"op": "one_of", "branches": branches}
    if weights and len(set(weights)) > 1:
        step["weights"] = [round(weight / sum(weights), 6) for weight in weights]
    return [step] if any(branches) else []


def clipped(translation: Translation, step: Entry) -> list[Entry]:
    """Bytes cannot hold what a sharp filter makes beyond black and white."""
    methods = step["method"] if isinstance(step["method"], list) else [step["method"]]
    return (
        [step, CLIP] if {"bicubic", "lanczos3", "lanczos5"} & set(methods) and not translation.is_normalised else [step]
    )


def warp_method(translation: Translation, method: str) -> str:
    translation.differs(f"The warp is bilinear here, not {method}.", method not in ("nearest", "bilinear"))
    return "nearest" if method == "nearest" else "bilinear"


def blur(translation: Translation, sigma: Any, kernel: Any) -> list[Entry]:
    """`kernel` is the side of theirs, or 0 if it follows from sigma."""
    side = max(two(kernel))
    is_cut = side and side // 2 < 3 * max(two(sigma))
    translation.differs(f"Their kernel stops at {side} pixels, so a large sigma blurs more here.", is_cut)
    translation.differs("The kernel's ends and the picture's edge differ slightly.", not is_cut)
    return [{"op": "gaussian_blur", "sigma": fixed_or_range(sigma)}]


def any_order(translation: Translation, branches: list[list[Entry]]) -> list[Entry]:
    branches, most = list(filter(None, branches)), limits.ORDERED_BRANCHES.value
    translation.differs(f"More than {most} steps keep their order here.", len(branches) > most)
    if 1 < len(branches) <= most:
        return [{"op": "random_order", "branches": branches}]
    return [entry for branch in branches for entry in branch]


def resized_crop(translation: Translation, size: Any, areas: Any, ratios: Any) -> Entry:
    if max(areas) > 1:
        translation.differs("An area over 1 never fits, and is 1 here.")
    area_range = sorted(min(max(area, 1e-6), 1) for area in areas)
    return {"op": "random_resized_crop", **sized(size), "area_range": area_range, "aspect_ratio_range": sorted(ratios)}


def margins(padding: Any) -> Entry:
    """One number, one for x and one for y, or left, top, right and bottom."""
    left, top, right, bottom = padding if isinstance(padding, list | tuple) and len(padding) == 4 else two(padding) * 2
    return {"op": "add_border", "top": top, "bottom": bottom, "left": left, "right": right}


def below_level(level: float) -> float:
    """A threshold that this level of 255 reaches, however it is rounded, and the one below does not."""
    return round((math.ceil(level) - 0.5) / 255, 5)


def elastic(translation: Translation, alpha: float, sigma: float, spread: float = 3**-0.5) -> Entry:
    """They blur noise of the deviation `spread` by `sigma`, and take `alpha` times that as shifts in pixels."""
    side = translation.usual_side
    translation.differs(f"A smooth grid bends the picture here, by about as much on one of {side} pixels.")
    cells = min(max(round(side / (2.5 * sigma)), 1), 64)
    pixels = alpha * spread / (2 * math.sqrt(math.pi) * sigma)
    return {"op": "elastic", "cells": cells, "strength": bend_strength(pixels * cells / side)}


def bend_strength(share_of_a_cell: float) -> float:
    """For shifts with this deviation. The spline smooths its nodes' pushes to about a half."""
    return round(min(share_of_a_cell / (FARTHEST_NODE * 3**-0.5 * 0.48), 1), 3)
