"""`@op` turns a function into an op. Its sliders, validation, help and generated code follow from it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from textwrap import dedent
from typing import Any, NamedTuple, TypeVar, get_args

from augment.core.arrays import Array
from augment.core.errors import AugscopeError
from augment.core.random import Seed
from augment.ops.effects import Effect
from augment.ops.parameters import Parameter

Entry = dict[str, Any]
"""A step as a config writes it."""


class Family(StrEnum):
    CROP = "Crop and pad"
    RESIZE = "Resize"
    GEOMETRY = "Flip and warp"
    COLOR = "Colour"
    VALUES = "Value range"
    DAMAGE = "Damage"
    POLICY = "Policies"

    @property
    def moves_pixels(self) -> bool:
        return self in (Family.CROP, Family.RESIZE, Family.GEOMETRY)


class Frame(NamedTuple):
    """All that an op may know of the picture while it plans."""

    height: int
    width: int
    channels: int
    boxes: Array
    """Tracked boxes; see `core.geometry`."""

    @property
    def size(self) -> tuple[int, int]:
        return self.height, self.width

    def require_channels(self, *allowed: int) -> None:
        if self.channels not in allowed:
            raise AugscopeError(
                f"needs {' or '.join(map(str, allowed))} channels, and this picture has {self.channels}. "
                'Set "channels: 3" in the pipeline\'s config, or remove the step.'
            )


@dataclass(frozen=True)
class Op:
    name: str
    family: Family
    summary: str
    function: Callable[..., Any]
    parameters: dict[str, Parameter]
    defaults: dict[str, Any]
    """A parameter without a default must be given."""
    wants_frame: bool
    wants_seed: bool
    tf: str
    jumps: bool
    check: Callable[[dict[str, Any]], None] | None

    @property
    def title(self) -> str:
        return self.name.replace("_", " ").capitalize().replace("Jpeg", "JPEG")

    def effects(self, frame: Frame, seed: Seed, values: dict[str, Any]) -> tuple[Effect, ...]:
        context: dict[str, Any] = {"frame": frame} if self.wants_frame else {}
        if self.wants_seed:
            context["seed"] = seed
        result = self.function(**context, **values)
        return result if type(result) is tuple else (result,)

    def new_step(self) -> dict[str, Any]:
        """A config entry whose effect can be seen."""
        starts = {name: parameter.start for name, parameter in self.parameters.items()}
        return {"op": self.name, **self.defaults, **{k: v for k, v in starts.items() if v is not None}}


OPS: dict[str, Op] = {}
Function = TypeVar("Function", bound=Callable[..., Any])


def op(
    family: Family, tf: str = "", jumps: bool = False, check: Callable[[dict[str, Any]], None] | None = None
) -> Callable[[Function], Function]:
    """Declares an op: a function from annotated parameters to an effect, or to a tuple of effects.

    It may also take `frame`, and `seed` if it makes draws of its own. A policy returns config entries.

    `tf` is the TensorFlow form: an expression with `{parameter}` fields, or a `def` whose arguments are
    named after them. There, `image` is the picture and `s` the whole sample. An op that moves pixels
    returns the sample, and any other the image.

    `jumps` marks an op whose result can change much when its input is rounded differently.
    `check` refuses combinations of values when a config is loaded.
    """

    def declare(function: Function) -> Function:
        if function.__name__ in OPS:
            raise ValueError(f"There is an op called {function.__name__} already.")
        arguments = inspect.signature(function).parameters
        declared = {name: argument for name, argument in arguments.items() if name not in ("frame", "seed")}
        OPS[function.__name__] = Op(
            name=function.__name__,
            family=family,
            summary=" ".join((function.__doc__ or "").split()),
            function=function,
            parameters={name: get_args(argument.annotation)[1] for name, argument in declared.items()},
            defaults={name: a.default for name, a in declared.items() if a.default is not a.empty},
            wants_frame="frame" in arguments,
            wants_seed="seed" in arguments,
            tf=dedent(tf).strip(),
            jumps=jumps,
            check=check,
        )
        return function

    return declare


def catalogue() -> list[Op]:
    """Every op, family by family."""
    return [declared for family in Family for declared in OPS.values() if declared.family is family]
