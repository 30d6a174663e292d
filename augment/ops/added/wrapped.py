"""Albumentations' transforms that change only pixels, as ops. Each is called `albumentations.` and its own name."""

import copy
import importlib
import inspect
import json
import os
import threading
import warnings
from functools import cache, lru_cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from augment.core.arrays import Array
from augment.core.errors import AugscopeError, missing_extra
from augment.core.random import Seed
from augment.core.wording import suggestion
from augment.ops.added.painting import numpy_seed, painted_by
from augment.ops.added.wrapped_parameters import parameters_of
from augment.ops.declaration import Canvas, Code, Family, Op
from augment.ops.effects import Recolor

PREFIX = "albumentations."
DROPOUTS = ("CoarseDropout", "Erasing", "GridDropout", "PixelDropout", "XYMasking")
"""They can also paint masks, which is not offered. They get floats, since they often stand after Normalize."""
_LEFT_OUT = {
    "needs other pictures, or a font": ("FDA", "HistogramMatching", "PixelDistributionAdaptation", "TextImage"),
    "sets the range of values, which normalize does here": ("Normalize", "ToFloat", "FromFloat"),
    "sets the channels, which the setting channels does here": ("ToRGB",),
    "is only a base for others": ("ImageOnlyTransform",),
}
_declaring = threading.Lock()


def is_installed() -> bool:
    return find_spec("albumentations") is not None


def wrapped_ops() -> dict[str, Op]:
    """By their names here. The first call imports the library, which takes a second or more."""
    with _declaring:
        return _declare_all()


def available_ops() -> dict[str, Op]:
    """There are none where the library is missing or will not do."""
    try:
        return wrapped_ops()
    except AugscopeError:
        return {}


def wrapped_op(name: str) -> Op:
    if name in (ops := wrapped_ops()):
        return ops[name]
    bare = name.removeprefix(PREFIX)
    if why := next((why for why, names in _LEFT_OUT.items() if bare in names), None):
        raise AugscopeError(f"{name} cannot be a step: it {why}.")
    hint = suggestion(bare, [op.title for op in ops.values()])
    raise AugscopeError(f'Albumentations has no transform "{bare[:60]}" that changes only pixels. {hint}')


def saved_arguments(name: str, positional: tuple[Any, ...], arguments: dict[str, Any]) -> dict[str, Any]:
    """As the library itself completes them, with a range for each single number that stands for one."""
    return _saved(_construct(name.removeprefix(PREFIX), positional, arguments))


@cache
def _library() -> Any:
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # Importing it would otherwise ask the network for a newer one.
    if not is_installed():
        raise missing_extra("A step of Albumentations", "albumentations")
    try:
        library = importlib.import_module("albumentations")
    except Exception as error:
        raise AugscopeError(f"Albumentations cannot be imported ({error}). Install it again.") from None
    if not library.__version__.startswith("2."):
        raise AugscopeError(f"Its steps need Albumentations 2, and {library.__version__} is installed. Upgrade it.")
    return library


@cache
def _declare_all() -> dict[str, Op]:
    library, left_out = _library(), {name for names in _LEFT_OUT.values() for name in names}
    kinds = {name: kind for name, kind in sorted(vars(library).items()) if inspect.isclass(kind)}
    return {
        PREFIX + name: _declared(name, kind)
        for name, kind in kinds.items()
        if (issubclass(kind, library.ImageOnlyTransform) or name in DROPOUTS) and name not in left_out
    }


def _declared(name: str, kind: Any) -> Op:
    defaults = _saved(_construct(name, (), {}))
    parameters = parameters_of(kind, defaults)

    def effect(canvas: Canvas, seed: Seed, **values: Any) -> Recolor:
        return painted_by(lambda image: _run(name, values, seed, image), canvas)

    def check(values: dict[str, Any]) -> None:
        _transform(name, json.dumps(values))

    return Op(
        name=PREFIX + name,
        family=Family.WRAPPED,
        summary=" ".join((inspect.getdoc(kind) or "").split("\n\n")[0].split()).split(". ")[0].removesuffix(".") + ".",
        function=effect,
        parameters=parameters,
        defaults={key: defaults[key] for key in parameters},
        wants_canvas=True,
        wants_seed=True,
        returns=frozenset([Recolor]),
        code=Code("albumentations", _library().__version__),
        aliases=(name,),
        check=check,
        takes_any_range=name in DROPOUTS,
    )


def _saved(transform: Any) -> dict[str, Any]:
    saved: dict[str, Any] = _library().to_dict(transform)["transform"]
    return saved


def _construct(name: str, positional: tuple[Any, ...], arguments: dict[str, Any]) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # It warns whenever it rounds a kernel's size.
            return getattr(_library(), name)(*positional, **arguments)
    except (ValueError, TypeError) as error:
        faults: list[Any] = getattr(error.__cause__, "errors", list)()
        reason = f"{' '.join(map(str, faults[0]['loc'][:1]))}: {faults[0]['msg']}" if faults else str(error)
        raise AugscopeError(f"Albumentations refuses these values ({reason.removeprefix(': ')}).") from None


@lru_cache(maxsize=256)
def _transform(name: str, values: str) -> Any:
    arguments = {key: _as_tuples(value) for key, value in json.loads(values).items()}
    return _construct(name, (), arguments | {"p": 1})


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


def _run(name: str, values: dict[str, Any], seed: Seed, image: Array) -> Array:
    transform = copy.copy(_transform(name, json.dumps(values)))  # Threads must not share its generators.
    transform.set_random_seed(numpy_seed(seed))
    given = image if name in DROPOUTS else np.rint(np.clip(image, 0, 1) * 255).astype(np.uint8)
    try:
        result: Array = transform(image=given)["image"]
    except Exception as error:
        reason = " ".join(str(error).split())[:200].removesuffix(".")
        raise AugscopeError(f"Albumentations failed on this picture ({reason}). Try other values.") from None
    return result / np.float32(255) if result.dtype == np.uint8 else result
