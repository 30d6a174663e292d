"""`@augment.op`: a user's plain function of a picture as an op."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePath
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from augment.core.arrays import Array
from augment.core.errors import AugscopeError
from augment.core.random import Seed
from augment.core.user_code import faults_of
from augment.ops.added.painting import numpy_seed, painted_by
from augment.ops.declaration import OPS, Canvas, Code, Family, Op
from augment.ops.effects import Recolor
from augment.ops.parameters import Flag, Name, Number, Pair, Parameter

OWN_OPS: dict[str, Op] = {}
_functions: dict[str, Callable[..., Any]] = {}
_Function = TypeVar("_Function", bound=Callable[..., Any])
_STEP_KEYS = ("op", "id", "p", "enabled", "branches", "weights", "only_classes", "except_classes", "swap_classes")
_AS_IF_BYTES = 100
"""A picture that has become so many times brighter was scaled to 255."""
_RESERVED = (*_STEP_KEYS, "canvas", "seed")


def op(function: _Function) -> _Function:
    """Makes a step of a function that takes an H×W×C float32 picture, and returns one of the same shape.

    Each further argument gets a control. Describe a number as `Annotated[float, augment.Number(help, slider)]`.
    An argument called `rng` gets a seeded NumPy generator. The function itself is returned unchanged.
    """
    if not inspect.isfunction(function) or not function.__name__.isidentifier():
        raise AugscopeError('augment.op goes on a plain function. Write "@augment.op" on the line before its "def".')
    try:
        OWN_OPS[function.__name__], _functions[function.__name__] = _declared(function), function
    except AugscopeError as error:
        raise AugscopeError(f"the op {function.__name__} {error}") from None
    return function


def declared_functions() -> list[Callable[..., Any]]:
    return [_functions[name] for name in OWN_OPS]


def _declared(function: Any) -> Op:
    if function.__name__ in OPS or function.__name__ in ("one_of", "random_order"):
        raise AugscopeError("has the name of one of Augscope's. Rename it.")
    arguments = list(inspect.signature(function).parameters.values())
    if not arguments or arguments[0].kind > inspect.Parameter.POSITIONAL_OR_KEYWORD:
        raise AugscopeError("must take the picture as its first argument.")
    tuned = [argument for argument in arguments[1:] if argument.name != "rng"]
    hints = get_type_hints(function, include_extras=True)
    parameters = {argument.name: _parameter(argument, hints.get(argument.name)) for argument in tuned}
    file, wants_rng = function.__code__.co_filename, len(tuned) < len(arguments) - 1

    def effect(canvas: Canvas, seed: Seed, **values: Any) -> Recolor:
        def call(image: Array) -> Array:
            rng = {"rng": np.random.default_rng(numpy_seed(seed))} if wants_rng else {}
            brightest = max(float(image.max()), 1)
            with faults_of(file):
                return _as_picture(function(image, **values, **rng), function, brightest)

        return painted_by(call, canvas)

    return Op(
        name=function.__name__,
        family=Family.OWN,
        summary=" ".join((inspect.getdoc(function) or f"From {PurePath(file).name}.").split("\n\n")[0].split()),
        function=effect,
        parameters=parameters,
        defaults={argument.name: argument.default for argument in tuned},
        wants_canvas=True,
        wants_seed=True,
        returns=frozenset([Recolor]),
        code=Code(PurePath(file).name, ""),
    )


def _parameter(argument: inspect.Parameter, hint: Any) -> Parameter:
    name, default = argument.name, argument.default
    if name in _RESERVED:
        remedy = 'Take "rng" for random numbers' if name == "seed" else "Every step has its own chance, p"
        raise AugscopeError(f'cannot have an argument "{name}". {remedy if name in ("seed", "p") else "Rename it"}.')
    if default is argument.empty:
        raise AugscopeError(f'needs a default for "{name}", as in "{name}: float = 1.0".')
    kind, *described = get_args(hint) if get_origin(hint) is Annotated else (hint or type(default),)
    number = next((each for each in described if isinstance(each, Number)), None)
    if isinstance(default, bool):
        parameter: Parameter = Flag("")
    elif get_origin(kind) is Literal and all(str(each).lower() == each for each in get_args(kind)):
        parameter = Name("", get_args(kind))
    elif isinstance(default, int | float):
        parameter = _with_slider(number or Number("", _slider_around(default)), name, whole=kind is int)
    elif isinstance(default, tuple) and len(default) == 2 and all(isinstance(end, int | float) for end in default):
        ends = number or Number("", _slider_around(*default))
        parameter = Pair(ends.help, ends.slider, limits=ends.limits, whole=all(type(end) is int for end in default))
    else:
        raise AugscopeError(
            f'has no control for "{name}". Use a number, a pair, a bool, or a Literal of lower-case names.'
        )
    try:
        parameter.parse(default)
    except AugscopeError as error:
        raise AugscopeError(f'has a default that is refused: "{name}" {error}') from None
    return parameter


def _with_slider(number: Number, name: str, whole: bool) -> Number:
    ends = np.asarray(number.slider)
    if ends.shape != (2,) or ends.dtype.kind not in "if" or not -np.inf < ends[0] < ends[1] < np.inf:
        raise AugscopeError(f'needs the two ends of the slider for "{name}", as in slider=(0, 4).')
    return replace(number, whole=number.whole or whole)


def _slider_around(*defaults: float) -> tuple[float, float]:
    reach = 4 * max(map(abs, defaults)) or 1
    return -reach if min(defaults) <= 0 else 0, reach


def _as_picture(result: Any, function: Any, brightest: float) -> Array:
    where = f"in {PurePath(function.__code__.co_filename).name}, line {function.__code__.co_firstlineno}"
    if not isinstance(result, np.ndarray):
        got = "nothing" if result is None else f"a {type(result).__name__}"
        raise AugscopeError(f"{where}: {function.__name__} returned {got}. Return the picture, as a NumPy array.")
    if result.dtype.kind not in "fb":
        raise AugscopeError(f"{where}: {function.__name__} returned {result.dtype}. Return floats, with 1 for white.")
    if result.size and np.inf > (most := result.max()) > _AS_IF_BYTES * brightest:
        raise AugscopeError(f"{where}: {function.__name__} returned values up to {most:.0f}. Return 1 for white.")
    return result
