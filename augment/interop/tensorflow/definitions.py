"""Copying Python functions into generated code, with all that they use and without their annotations."""

import ast
import builtins
import inspect
import re
import symtable
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from augment.ops.declaration import TENSORFLOW_FORMS

_CONSTANTS = (bool, int, float, str, tuple, list, dict)


class Definitions(NamedTuple):
    constants: dict[str, Any]
    functions: list[str]


def needed_by(code: str, available: Mapping[str, Any]) -> Definitions:
    """What `code` uses of `available`, and whatever that uses in turn from its own module."""
    defined = {"tf", *vars(builtins), *_assigned_names(code)}
    found: dict[str, Any] = {}
    waiting = [(name, available[name]) for name in _global_names(code) if name not in defined]
    for name, value in waiting:
        if name in found:
            if found[name] != value:
                raise ValueError(f"Generated code would have two things called {name}. Rename one.")
            continue
        found[name] = value
        if inspect.isfunction(value):
            used = {name: value.__globals__[name] for name in _global_names(_source(value)) if name not in defined}
            waiting += [(_generated_name(name, inner), inner) for name, inner in used.items()]
        elif not isinstance(value, _CONSTANTS):
            raise ValueError(f"Generated code imports only TensorFlow, so it cannot use {name}.")
    constants = {name: value for name, value in found.items() if isinstance(value, _CONSTANTS)}
    functions = sorted((value for name, value in found.items() if name not in constants), key=_reading_order)
    return Definitions(constants, list(map(text_of, functions)))


def _reading_order(function: Callable[..., Any]) -> tuple[bool, str, int]:
    """The ops first, and then what they share, each file's functions together."""
    return function not in TENSORFLOW_FORMS.values(), function.__module__, function.__code__.co_firstlineno


def text_of(function: Any) -> str:
    """As generated code has it, where an op's TensorFlow form has the op's own name."""
    text = _source(function)
    for name in (function.__name__, *_global_names(text)):
        if (renamed := _generated_name(name, function.__globals__.get(name))) != name:
            text = re.sub(rf"\b{name}\b", renamed, text)
    return text


@cache
def expression_of(function: Callable[..., Any]) -> str | None:
    """One line of plain TensorFlow stands in place of its function's call. This is that line, with `{fields}`."""
    text, arguments = _source(function), inspect.signature(function).parameters
    lines = text.splitlines()
    if len(lines) != 2 or not lines[1].startswith("    return ") or _global_names(text) not in ([], ["tf"]):
        return None
    expression = lines[1].removeprefix("    return ")
    names = [node for node in ast.walk(ast.parse(expression)) if isinstance(node, ast.Name) and node.id in arguments]
    # An argument used twice would be drawn twice, and a negative one before ** would need brackets.
    if max(Counter(node.id for node in names).values(), default=1) > 1 or re.search(r"\*\*|[{#]", expression):
        return None
    for node in sorted(names, key=lambda node: -node.col_offset):
        expression = f"{expression[: node.col_offset]}{{{node.id}}}{expression[node.end_col_offset :]}"
    return expression


def _generated_name(name: str, value: Any) -> str:
    return next((op for op, form in TENSORFLOW_FORMS.items() if form is value), name)


@cache
def _source(function: Callable[..., Any]) -> str:
    """Edited line by line, since `ast.unparse` would lose the comments."""
    text = inspect.getsource(function)
    lines, tree = text.splitlines(), ast.parse(text)
    annotated = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AnnAssign)]
    for node in sorted(annotated, key=lambda node: -node.lineno):
        first = node.lineno - 1
        if isinstance(node, ast.AnnAssign):
            lines[first] = lines[first][: node.target.end_col_offset] + lines[first][node.annotation.end_col_offset :]
        elif node.returns:
            for argument in (*node.args.args, *node.args.kwonlyargs):
                argument.annotation = None
            arguments = ast.unparse(node.args).replace("'", '"')
            lines[first : node.returns.end_lineno] = [f"{' ' * node.col_offset}def {node.name}({arguments}):"]
    return "\n".join(lines[tree.body[0].lineno - 1 :])  # Decorators stand above that line.


def _assigned_names(code: str) -> list[str]:
    return [symbol.get_name() for symbol in _module_of(code).get_symbols() if symbol.is_assigned()]


def _global_names(code: str) -> list[str]:
    def used_in(scope: symtable.SymbolTable) -> Iterator[str]:
        yield from (s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced())
        for inner in scope.get_children():
            yield from used_in(inner)

    return list(dict.fromkeys(used_in(_module_of(code))))


def _module_of(code: str) -> symtable.SymbolTable:
    return symtable.symtable(code, "generated", "exec")
