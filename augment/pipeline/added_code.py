"""The code that a pipeline runs beside Augscope's: a user's ops, and Albumentations."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from augment.core.errors import AugscopeError
from augment.ops.added.own import OWN_OPS
from augment.ops.declaration import Entry
from augment.pipeline.entries import read_values
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.steps import BranchStep, OpStep, Step, active_ops, read_steps


def code_of(pipeline: Pipeline) -> dict[str, dict[str, str]]:
    """By op: the `origin` of its code, which is a file or a library, and that code's `version`."""
    ops = (step.declared for step in active_ops((*pipeline.steps, *(pipeline.eval_steps or ()))))
    return {op.name: op.code._asdict() for op in ops if op.code}


def own_op_files(pipeline: Pipeline) -> list[str]:
    """The names of the user's files that it needs."""
    return list(dict.fromkeys(code["origin"] for name, code in code_of(pipeline).items() if name in OWN_OPS))


def with_current_code(pipeline: Pipeline) -> Pipeline:
    """After a user's op was declared anew. A value that it no longer takes gives way to its default."""
    eval_steps = pipeline.eval_steps and read_steps(list(_entries(pipeline.eval_steps)), "eval step")
    return replace(pipeline, steps=read_steps(list(_entries(pipeline.steps))), eval_steps=eval_steps)


def _entries(steps: tuple[Step, ...]) -> Iterator[Entry]:
    for step in steps:
        entry = step.entry()
        if isinstance(step, BranchStep):
            entry["branches"] = [list(_entries(branch)) for branch in step.branches]
        elif isinstance(step, OpStep) and step.declared.code:
            entry = {key: value for key, value in entry.items() if _is_taken(step.op, key, value)}
        yield entry


def _is_taken(op: str, key: str, value: Any) -> bool:
    try:
        read_values(op, {"op": op, key: value})
    except AugscopeError:
        return False
    return True
