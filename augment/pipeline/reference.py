"""The ops' declarations as plain values, for the command line, the page's controls and the docs."""

from dataclasses import asdict
from functools import cache
from typing import Any

from augment.ops.declaration import Family, catalogue
from augment.ops.entries import EXAMPLE_BRANCHES
from augment.ops.parameters import Parameter, written
from augment.pipeline.entries import ONE_OF, ONE_OF_ALIASES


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
        }
        for op in catalogue()
    ]
    summary = "Run one of several lists of steps, drawn evenly."
    one_of = {
        "name": ONE_OF,
        "title": "One of",
        "family": str(Family.POLICY),
        "summary": summary,
        "aliases": list(ONE_OF_ALIASES),
        "parameters": {},
    }
    return [*described, one_of | {"example": {"op": ONE_OF, "branches": EXAMPLE_BRANCHES}}]
