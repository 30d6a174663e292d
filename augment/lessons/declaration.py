"""`@lesson` turns a function into a lesson. Its annotated parameters are the controls."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from textwrap import dedent
from typing import Any, NamedTuple, TypeVar, get_args

from augment.analysis.overlays import Overlay
from augment.core.arrays import Array
from augment.core.errors import AugscopeError
from augment.core.sample import Sample
from augment.ops.declaration import Entry
from augment.ops.parameters import Choice, Parameter
from augment.pipeline.pipeline import Pipeline


class Panel(NamedTuple):
    title: str
    picture: Sample | Array
    note: str = ""
    outlines: Sequence[Sequence[Sequence[float]]] = ()
    """Each is a list of (y, x) corners."""
    overlays: Sequence[Overlay] = ()
    """For a quick look, which has no masks of its own."""


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


class Tokens(NamedTuple):
    """A row of small boxes, such as bytes or queued items. Each has a text, and a number that picks its colour."""

    title: str
    items: Sequence[tuple[str, int]]


class Curve(NamedTuple):
    across: str
    up: str
    values: Sequence[float]
    """In 0..1, at 1, 2, 3 and so on."""


Block = str | list[Panel] | Table | Tokens | Curve
"""Text may hold `code`."""


@dataclass(frozen=True)
class Shown:
    blocks: list[Block]
    result: Any
    """What the lesson's TensorFlow lines leave in `result`. A test runs them and compares."""
    steps: list[Entry] = field(default_factory=list)
    """To go on with on Build."""
    source: str | None = None
    """The sample to go on with, if the lesson is not about the reader's own picture."""


@dataclass(frozen=True)
class Lesson:
    number: int
    slug: str
    title: str
    question: str
    guesses: tuple[str, ...]
    right: int
    tf: str
    function: Callable[..., Shown]
    controls: dict[str, Parameter]
    defaults: dict[str, Any]
    offers_trial: bool
    needs_colour: bool
    uses_picture: bool

    def values(self, raw: dict[str, Any]) -> dict[str, Any]:
        values = {}
        for name, control in self.controls.items():
            try:
                value = control.parse(raw.get(name, self.defaults[name]))
            except AugscopeError as error:
                raise AugscopeError(f"The {name.replace('_', ' ')} {error}") from None
            values[name] = value.options[-1] if isinstance(value, Choice) else value
        return values

    def code(self, values: dict[str, Any]) -> str:
        return self.tf.format(**values)


LESSONS: dict[str, Lesson] = {}
Function = TypeVar("Function", bound=Callable[..., Shown])


def lesson(
    number: int,
    question: str,
    guesses: tuple[str, ...],
    right: int,
    tf: str,
    offers_trial: bool = False,
    needs_colour: bool = False,
    uses_picture: bool = True,
) -> Callable[[Function], Function]:
    """The function takes the reader's picture (RGB bytes, with its boxes) and its controls. Its docstring is the title.

    `tf` does the same in TensorFlow, given `image` and `boxes`, with a `{field}` for each control.
    """

    def declare(function: Function) -> Function:
        _, *arguments = inspect.signature(function).parameters.values()
        slug, title = function.__name__.replace("_", "-"), (function.__doc__ or "").rstrip(".")
        if slug in LESSONS:
            raise ValueError(f"There is a lesson called {slug} already.")
        controls = {argument.name: get_args(argument.annotation)[1] for argument in arguments}
        defaults = {argument.name: argument.default for argument in arguments}
        code = dedent(tf).strip()
        LESSONS[slug] = Lesson(
            number,
            slug,
            title,
            question,
            guesses,
            right,
            code,
            function,
            controls,
            defaults,
            offers_trial,
            needs_colour,
            uses_picture,
        )
        return function

    return declare


def run(picture: Sample | Array, *steps: Entry, copy: int = 0) -> Sample:
    """Through the same library code as every other page."""
    return Pipeline.from_config({"steps": list(steps)})(
        picture if isinstance(picture, Sample) else Sample(picture), copy
    )
