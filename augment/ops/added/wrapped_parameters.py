"""Controls for the arguments of one of Albumentations' transforms, from their annotations and defaults."""

import inspect
import re
from typing import Any

from augment.ops.parameters import Flag, Name, Number, Pair, Parameter, Plain, Vector

_NOT_OFFERED = ("self", "p", "mask", "mask_params", "fill_mask", "mask_drop_value")
FILLS = ("fill", "drop_value")
"""These take a name or a colour too."""
_TWO_NUMBERS_BUT_NO_RANGE = ("_xy", "_size")
_TIMES_THE_SLIDER = 25
"""How far a value may be typed. A kernel of a million pixels would stall the app."""
_COSTLY: dict[str, tuple[float, float]] = {
    "iterations": (1, 10),
    "max_factor": (1, 2),
    "step_factor": (0.005, 1),
    "plasma_size": (1, 2048),
    "src_radius": (2, 2000),
    "radius": (1, 200),
    "n_segments": (1, 2000),
    "max_size": (1, 1024),
}
"""The time that a picture takes grows quickly with these."""


def parameters_of(kind: Any, defaults: dict[str, Any]) -> dict[str, Parameter]:
    arguments = inspect.signature(kind.__init__).parameters
    return {
        name: _parameter(name, str(argument.annotation), defaults[name], _help(kind, name))
        for name, argument in arguments.items()
        if name not in _NOT_OFFERED and name in defaults
    }


def _help(kind: Any, name: str) -> str:
    found = re.search(rf"^\s+{name}(?: \(.*?\))?:\s+(.+?)(?:\.\s|$)", kind.__doc__ or "", re.MULTILINE)
    return found[1].removesuffix(".") + "." if found else ""


def _parameter(name: str, annotation: str, default: Any, help: str) -> Parameter:
    if isinstance(default, bool):
        return Flag(help)
    if isinstance(default, str) and default in (names := tuple(re.findall(r"'([a-z0-9_]+)'", annotation))):
        return Name(help, names, single=True)
    numbers = default if isinstance(default, tuple | list) else [default]
    if name in FILLS or not numbers or not all(isinstance(number, int | float) for number in numbers):
        return Plain(help)
    whole = "float" not in annotation
    reach = max(4 * max(map(abs, numbers)), 16 if whole else 0) or 1
    reach = 1 if 1 < reach <= 4 and max(numbers) < 1 else reach  # Most such numbers are shares.
    slider = -reach if min(numbers) < 0 else 0, reach
    most = max(_TIMES_THE_SLIDER * reach, 1000 * (not whole))  # A share may also be given in pixels.
    limits = _COSTLY.get(name, (-most, most))
    slider = max(slider[0], limits[0]), min(slider[1], limits[1])
    if numbers is not default:
        return Number(help, slider, limits=limits, whole=whole, drawn=False, amount=False)
    is_range = len(numbers) == 2 and not name.endswith(_TWO_NUMBERS_BUT_NO_RANGE)
    return (Pair if is_range else Vector)(help, slider, limits=limits, whole=whole, amount=False)
