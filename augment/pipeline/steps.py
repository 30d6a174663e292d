"""A step of a pipeline, and its entry in a config."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any

from augment.core import limits
from augment.core.errors import AugscopeError, StepError
from augment.core.wording import suggestion
from augment.ops import OPS
from augment.ops.declaration import Entry, Family
from augment.ops.parameters import Between, Choice, Flag, Number, Parameter, shown, written

ONE_OF = "one_of"
RESCALING = tuple(name for name, op in OPS.items() if op.family is Family.VALUES and name != "clip")
"""The ops that leave 0..1 on purpose."""
CHANCE = Number("How often the step runs.", (0, 1), neutral=1, limits=(0, 1), drawn=False)
_COMMON_KEYS = ("op", "id", "p", "enabled")


@dataclass(frozen=True)
class Step:
    op: str
    id: str
    values: dict[str, Any]
    p: float = 1
    enabled: bool = True
    branches: tuple[tuple["Step", ...], ...] = ()
    where: str = field(default="", compare=False)
    """How messages name it, such as "step 3 (hue)"."""

    @property
    def title(self) -> str:
        return "One of" if self.op == ONE_OF else OPS[self.op].title

    @cached_property
    def drawn(self) -> dict[str, Between | Choice]:
        return {name: value for name, value in self.values.items() if isinstance(value, Between | Choice)}

    @cached_property
    def expansion(self) -> tuple["Step", ...]:
        """The steps that a policy stands for. Their ids begin with its own and a dot."""
        if self.op == ONE_OF or OPS[self.op].family is not Family.POLICY:
            return ()
        return read_steps(OPS[self.op].function(**self.values), f"{self.where}, step", f"{self.id}.")

    def entry(self) -> Entry:
        entry = {
            "op": self.op,
            "id": self.id,
            **{name: written(value) for name, value in self.values.items()},
        }
        entry |= {"p": self.p} if self.p != 1 else {}
        entry |= {} if self.enabled else {"enabled": False}
        if self.op == ONE_OF:
            entry["branches"] = [[step.entry() for step in branch] for branch in self.branches]
        return entry


def walk(steps: tuple[Step, ...], *, active: bool = False) -> Iterator[Step]:
    """Every step, those in branches too. `active` leaves out what never runs, and opens policies."""
    for step in steps:
        if not active or (step.enabled and step.p > 0):
            yield step
            for branch in (*step.branches, step.expansion if active else ()):
                yield from walk(branch, active=active)


def moves_pixels(steps: tuple[Step, ...]) -> bool:
    return any(step.op in OPS and OPS[step.op].family.moves_pixels for step in walk(steps, active=True))


def rescaling_step(steps: tuple[Step, ...]) -> Step | None:
    """The step that leaves values outside 0..1 on purpose, unless a later clip brings them back."""
    found = None
    for step in walk(steps, active=True):
        wide_clip = step.op == "clip" and (step.values["low"] < 0 or step.values["high"] > 1)
        if step.op in RESCALING or wide_clip:
            found = found or step
        elif step.op == "clip" and step.p == 1 and step in steps:
            found = None
    return found


def read_steps(entries: Any, label: str = "step", prefix: str = "") -> tuple[Step, ...]:
    """Checks a config's list of steps. A step with no id is named after its op."""
    reader = _Reader(prefix)
    reader.reserve_ids(entries, 0)
    steps = reader.steps(entries, label)
    inner = tuple(f"{step.id}." for step in walk(steps) if step.op in OPS and OPS[step.op].family is Family.POLICY)
    if clash := next((step for step in walk(steps) if step.id.startswith(inner)), None):
        raise StepError(clash.where, f'the id "{clash.id}" belongs to the steps inside a policy. Change it.', clash.id)
    return steps


def free_ids(name: str, taken: set[str]) -> Iterator[str]:
    candidates = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return (candidate for candidate in candidates if candidate not in taken)


class _Reader:
    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.reserved: set[str] = set()
        self.used: set[str] = set()
        self.free: dict[str, Iterator[str]] = {}
        self.count = 0

    def reserve_ids(self, entries: Any, depth: int) -> None:
        limits.BRANCH_DEPTH.check(depth, "it")
        for entry in entries if isinstance(entries, list) and entries else [None]:
            self.count += 1
            limits.STEPS.check(self.count, "it")
            if isinstance(entry, dict):
                if isinstance(entry.get("id"), str | int):
                    self.reserved.add(str(entry["id"]))
                for branch in entry["branches"] if isinstance(entry.get("branches"), list) else []:
                    self.reserve_ids(branch if isinstance(branch, list) else [branch], depth + 1)

    def steps(self, entries: Any, label: str) -> tuple[Step, ...]:
        if not isinstance(entries, list):
            raise AugscopeError(f'{label}s must be a list, with one "- op: name" for each.')
        return tuple(self.step(entry, f"{label} {number}") for number, entry in enumerate(entries, 1))

    def step(self, entry: Any, where: str) -> Step:
        if not isinstance(entry, dict) or not isinstance(entry.get("op"), str):
            raise StepError(where, 'a step needs an "op", as in {op: flip_left_right, p: 0.5}.')
        name = entry["op"]
        if name != ONE_OF and name not in OPS:
            plain = name.lower().removeprefix("stateless_").removeprefix("random_").removeprefix("adjust_")
            raise StepError(where, f"{shown(name)} is not an op. {suggestion(plain, [*OPS, ONE_OF])}")
        where, step_id = f"{where} ({name})", ""
        try:
            step_id = self.step_id(entry)
            values = _read_values(name, entry)
            chance = _read("p", CHANCE, entry.get("p", 1))
            enabled = _read("enabled", Flag(""), entry.get("enabled", True))
        except AugscopeError as error:
            raise StepError(where, str(error), step_id) from None
        branches = self.branches(entry.get("branches"), where) if name == ONE_OF else ()
        return Step(name, step_id, values, chance, enabled, branches, where)

    def branches(self, lists: Any, where: str) -> tuple[tuple[Step, ...], ...]:
        if not isinstance(lists, list) or not lists:
            raise StepError(where, '"branches" must be a list of lists of steps.')
        return tuple(
            self.steps([branch] if isinstance(branch, dict) else branch, f"{where}, branch {number}, step")
            for number, branch in enumerate(lists, 1)
        )

    def step_id(self, entry: Entry) -> str:
        given = entry.get("id")
        if given is not None and not (isinstance(given, str | int) and str(given).isprintable() and given != ""):
            raise AugscopeError(f'"id" must be a name or a whole number, not {shown(given)}.')
        free = self.free.setdefault(entry["op"], free_ids(entry["op"], self.reserved))
        step_id = next(free) if given is None else str(given)
        if step_id in self.used:
            raise AugscopeError(f'the id "{step_id}" is used twice, so two steps would draw alike. Change one.')
        self.reserved.add(step_id)
        self.used.add(step_id)
        return self.prefix + step_id


def _read_values(name: str, entry: Entry) -> dict[str, Any]:
    known = [*(["branches"] if name == ONE_OF else OPS[name].parameters), *_COMMON_KEYS]
    for key in entry:
        if key not in known:
            raise AugscopeError(f"{shown(key)} is not a parameter. {suggestion(key, known)}")
    if name == ONE_OF:
        return {}
    declared, values = OPS[name], {}
    for key, parameter in declared.parameters.items():
        if key not in entry and key not in declared.defaults:
            raise AugscopeError(f'"{key}" is missing. Add it, as in "{key}: {parameter.start}".')
        values[key] = _read(key, parameter, entry.get(key, declared.defaults.get(key)))
    if declared.check:
        declared.check(values)
    return values


def _read(key: str, parameter: Parameter, raw: Any) -> Any:
    try:
        return parameter.parse(raw)
    except AugscopeError as error:
        raise AugscopeError(f'"{key}" {error}') from None
