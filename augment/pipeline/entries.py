"""Checking one step's entry in a config: the name of its op, its keys and their values."""

from functools import cache
from typing import Any

from pydantic_core import core_schema

from augment.core.errors import AugscopeError
from augment.ops import OPS
from augment.ops.declaration import Entry
from augment.ops.names import suggest_op
from augment.ops.parameters import Flag, Number, shown
from augment.pipeline.validation import Keys, parsed_as

ONE_OF = "one_of"
ONE_OF_ALIASES = ("RandomChoice", "either")
CHANCE = Number("How often the step runs.", (0, 1), neutral=1, limits=(0, 1), drawn=False)
_COMMON = {
    "op": core_schema.any_schema(),
    "id": core_schema.any_schema(),
    "p": parsed_as(CHANCE),
    "enabled": parsed_as(Flag("")),
}
_COMMON_DEFAULTS = {"p": 1, "enabled": True}


def read_op_name(entry: Any) -> str:
    name = entry.get("op") if isinstance(entry, dict) else None
    if not isinstance(name, str):
        raise AugscopeError('a step needs an "op", as in {op: flip_left_right, p: 0.5}.')
    if name != ONE_OF and name not in OPS:
        raise AugscopeError(f"{shown(name)} is not an op. {_suggest_op(name)}")
    return name


def read_values(name: str, entry: Entry) -> tuple[dict[str, Any], float, bool]:
    """The op's values, the step's chance, and whether it is enabled."""
    checked = _keys_of(name).read(entry)
    values = {} if name == ONE_OF else {key: checked[key] for key in OPS[name].parameters}
    if name != ONE_OF and (check := OPS[name].check):
        check(values)
    return values, checked["p"], checked["enabled"]


@cache
def _keys_of(name: str) -> Keys:
    if name == ONE_OF:
        return Keys("parameter", {"branches": core_schema.any_schema(), **_COMMON}, _COMMON_DEFAULTS, required={})
    parameters, defaults = OPS[name].parameters, OPS[name].defaults
    schemas = {key: parsed_as(parameter) for key, parameter in parameters.items()}
    required = {key: f'Add it, as in "{key}: {p.start}".' for key, p in parameters.items() if key not in defaults}
    return Keys("parameter", schemas | _COMMON, defaults | _COMMON_DEFAULTS, required)


def _suggest_op(name: str) -> str:
    return suggest_op(name, {op.name: op.aliases for op in OPS.values()} | {ONE_OF: ONE_OF_ALIASES})
