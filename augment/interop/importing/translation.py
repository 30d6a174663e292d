"""One import as it goes on: the lines of its report, and the settings that its steps ask for."""

import inspect
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from augment.core.errors import AugscopeError, StepError
from augment.core.wording import some
from augment.interop.importing.calls import Call, Unknown, leaves
from augment.interop.report import Line, Report, Status
from augment.ops.declaration import Entry
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.sizes import training_size
from augment.pipeline.steps import active_ops, read_steps

Translator = Callable[..., list[Entry]]
"""Takes the `Translation`, and then the arguments of their transform, in its order and with its defaults."""
_Function = TypeVar("_Function", bound=Translator)
OWN_CODE = "If it changes only pixels, you can write it as an op of your own."


class Imported(NamedTuple):
    pipeline: Pipeline
    report: Report | None = None
    """None for a config of Augscope's own."""


class Dropped(Exception):
    """The step has no counterpart, or never runs. The message is its note."""


class UnreadableError(AugscopeError):
    """It names the step already."""


class Table(dict[str, Translator]):
    """A library's transforms by name. As a decorator, it lists a translator under each of the names."""

    def __call__(self, *names: str) -> Callable[[_Function], _Function]:
        def add(translator: _Function) -> _Function:
            self.update(dict.fromkeys(names, translator))
            return translator

        return add


@dataclass
class _Draft:
    name: str
    status: Status = "exact"
    notes: list[str] = field(default_factory=list)


class Translation:
    def __init__(self, library: str) -> None:
        self.library, self.notes = library, list[str]()
        self.settings: dict[str, Any] = {"eval_keeps_method": True}
        self.white = 255.0
        """Their value, at this step, for what is 1 here."""
        self.usual_side = 256
        """Of the picture at this step, as far as the steps so far tell. It turns pixels into shares."""
        self._drafts: list[_Draft] = []
        self._open: list[_Draft] = []

    def step(self, name: str, translate: Callable[[], list[Entry]]) -> list[Entry]:
        """Gives one line to the report. It is exact, unless `translate` says otherwise."""
        self._drafts.append(draft := _Draft(name))
        self._open.append(draft)
        try:
            entries = translate()
            if size := training_size(read_steps(entries)):
                self.usual_side = round(math.sqrt(size[0] * size[1]))
        except Dropped as why:
            draft.status, draft.notes, entries = "dropped", [str(why)], []
        except UnreadableError:
            raise
        except AugscopeError as error:
            raise UnreadableError(f"{name}: {error.reason if isinstance(error, StepError) else error}") from None
        except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError) as error:
            raise UnreadableError(f"{name}: its values cannot be read ({error}). Correct them.") from None
        finally:
            self._open.pop()
        return entries

    def whole(self, translate: Callable[[], list[Entry]]) -> list[Entry]:
        """For the container of all steps, which has a line only if there is something to say of it."""
        place, entries = len(self._drafts), self.step("Compose", translate)
        if not self._drafts[place].notes:
            del self._drafts[place]
        return entries

    def drop(self, name: str, why: str) -> None:
        self._drafts.append(_Draft(name, "dropped", [why]))

    def differs(self, how: str, when: Any = True) -> None:
        if when and self._open[-1].status == "exact":
            self._open[-1].status = "approximate"
        self.remark(how, when)

    def remark(self, note: str, when: Any = True) -> None:
        if when and note not in self._open[-1].notes:
            self._open[-1].notes.append(note)

    def wraps(self, note: str) -> None:
        self._open[-1].status, self._open[-1].notes = "wrapped", [note]

    def call(self, translator: Translator, call: Call, ignored: Collection[str] = ()) -> list[Entry]:
        """`ignored` are the arguments that change no result. A translator with `**_` ignores all others."""
        known = inspect.signature(translator).parameters
        if "_" in known:
            ignored = call.arguments.keys()
        arguments = {key: value for key, value in call.arguments.items() if key in known}
        strange = [
            key for key, value in call.arguments.items() if not (key in known or key in ignored or value is None)
        ]
        self.differs(f"Left out, as not known here: {some(list(map(str, strange)), 6)}.", strange)
        if "transforms" in known:
            require_known(
                [value for value in (*call.positional[1:], *arguments.values()) if isinstance(value, Unknown)]
            )
        else:
            require_known([*call.positional, arguments])
        try:
            bound = inspect.signature(translator).bind(self, *call.positional, **arguments)
        except TypeError as error:
            raise AugscopeError(f"{error}. Give each of its arguments by name.") from None
        return translator(*bound.args, **bound.kwargs)

    def level(self, value: Any) -> Any:
        """A grey level or a colour, from their scale to ours."""
        levels = [
            round(float(each) / self.white, 4) for each in (value if isinstance(value, list | tuple) else [value or 0])
        ]
        return levels[0] if len(set(levels)) == 1 else levels[:3]

    def finish(self, entries: list[Entry]) -> Imported:
        if any(_is_for_colour(step.values) for step in active_ops(read_steps(entries))):
            self.settings.setdefault("channels", 3)
        return Imported(Pipeline.from_config(self.settings | {"steps": entries}), self.report())

    def report(self) -> Report:
        lines = [Line(draft.name, draft.status, " ".join(draft.notes)) for draft in self._drafts]
        return Report(self.library, lines, self.notes)


def _is_for_colour(values: dict[str, Any]) -> bool:
    return any(isinstance(values.get(key), tuple) and len(values[key]) == 3 for key in ("mean", "std", "fill"))


def require_known(values: Any) -> None:
    for value in leaves(values, into_calls=False):
        if isinstance(value, Unknown | Call):
            raise AugscopeError((value if isinstance(value, Unknown) else Unknown(f"{value.name}(...)")).refusal())
