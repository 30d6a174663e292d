"""The ops' declarations as plain values, for the command line, the page's controls and the docs."""

from dataclasses import asdict
from functools import cache
from typing import Any

from augment.ops.declaration import Entry, Family, catalogue
from augment.ops.entries import EXAMPLE_BRANCHES, EXAMPLE_ORDER
from augment.ops.parameters import Parameter, written
from augment.pipeline.entries import BRANCHING, ONE_OF, RANDOM_ORDER, can_swap_classes


def describe_parameter(parameter: Parameter) -> dict[str, Any]:
    return {"type": type(parameter).__name__.lower(), **asdict(parameter)}


@cache
def describe_ops() -> list[dict[str, Any]]:
    described = [
        {
            "name": op.name,
            "title": op.title,
            "family": str(op.family),
            "summary": op.summary,
            "aliases": list(op.aliases),
            "parameters": {
                name: describe_parameter(parameter) | {"default": written(op.defaults.get(name))}
                for name, parameter in op.parameters.items()
            },
            "example": op.new_step(),
            "swaps": can_swap_classes(op.name),
        }
        for op in catalogue()
    ]
    return [
        *described,
        _branching(ONE_OF, "Run one of several lists of steps, drawn evenly or by weights.", EXAMPLE_BRANCHES),
        _branching(RANDOM_ORDER, "Run all of several lists of steps, in a random order.", EXAMPLE_ORDER),
    ]


def _branching(name: str, summary: str, branches: list[list[Entry]]) -> dict[str, Any]:
    return {
        "name": name,
        "title": name.replace("_", " ").capitalize(),
        "family": str(Family.POLICY),
        "summary": summary,
        "aliases": list(BRANCHING[name]),
        "parameters": {},
        "example": {"op": name, "branches": branches},
        "weighs": name == ONE_OF,
    }
