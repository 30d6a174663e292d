"""Pasted code, or the text that printing a pipeline gives, as calls. It is parsed, and never run."""

import ast
import operator
import re
import sys
import textwrap
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from augment.core import limits
from augment.core.errors import AugscopeError
from augment.interop.importing.calls import Call, Unknown

_WHOLES = ("Compose", "ReplayCompose", "Sequential", "Pipeline")
CALLS_A_WHOLE = re.compile(rf"\b({'|'.join(_WHOLES)})\s*+\(")
STARTS_WITH_A_TRANSFORM = re.compile(r"\A\s*+[\w .=]{0,80}\bRandom\w{1,40}+\s*+\(")
_PRINTED_START = re.compile(r"(?:[\w ]{1,40}: *)?((?:Compose|Sequential)\(\[?)\s*")
_PRINTED_AS_PYTHON = (
    (r"<(\w+\.\w+): [^<>]*>", r"\1"),  # An enum.
    (r"<(lambda|locals)>", r"\1_"),
    (r"<(?:function )?([\w.]{1,200}+) (?:object )?at 0x\w+>", r"\1()"),
    (r"<class ('[\w.]+')>", r"\1"),
    (r"(?m)^[ \t]*+\(\d+\): ", ""),  # A module's number in a Sequential.
    (r"(?m)^[ \t]*+p=([\d.e-]+)[ \t]*$", r"Chance(\1)"),  # The older RandomApply prints it before its transforms.
    (r"\)\s++(?=[A-Za-z_])", "), "),
    (r"(?<=[\d.]) ++(?=-?\d)", ", "),  # NumPy prints no commas.
)
_OPENCV = {"INTER_NEAREST": 0, "INTER_LINEAR": 1, "INTER_CUBIC": 2, "INTER_AREA": 3, "INTER_LANCZOS4": 4}
_OPENCV |= {"BORDER_CONSTANT": 0, "BORDER_REPLICATE": 1, "BORDER_REFLECT": 2, "BORDER_WRAP": 3}
_OPENCV |= {"BORDER_REFLECT_101": 4, "BORDER_REFLECT101": 4, "BORDER_DEFAULT": 4}
_ENUMS = ("InterpolationMode", "AutoAugmentPolicy", "Image", "Resampling", "torch")
_CHANGING = ("append", "extend", "insert", "add", "pop", "remove", "reverse", "update")
_CONVERSIONS = ("float32", "float64", "int64", "tensor", "Tensor", "array", "ModuleList", "list", "tuple", "float")
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
}


class Pasted(NamedTuple):
    call: Call
    is_printed: bool
    notes: list[str]
    imports: dict[str, str]
    """The module of each name that the text imports. That of "*" stands for any other."""

    def origin_of(self, call: Call) -> str:
        """What the text tells of where a transform comes from."""
        first = call.owner.partition(".")[0] or call.name
        return self.imports.get(first) or call.owner or self.imports.get("*", "")


def read_calls(text: str, name: str, wholes: tuple[str, ...] = _WHOLES) -> Pasted:
    try:
        tree, is_printed = _parse(_without_other_output(textwrap.dedent(text).strip()), name)
        _refuse_vast_numbers(tree, name)
        reader = _Reader(tree, is_printed, name)
        found = {node: reader.value(node) for node in _calls_of(tree, wholes)}
    except (RecursionError, MemoryError):
        raise AugscopeError(f"{name} is nested too deeply. Give only the pipeline.") from None
    outermost = [node for node in found if reader.readings[node] == 1] or list(found)
    if not outermost or not isinstance(call := found[outermost[0]], Call):
        raise AugscopeError(f"{name} holds no pipeline. Give the whole of one Compose or Sequential.")
    if changed := reader.changed_later(outermost[0]):
        raise AugscopeError(f"{name}: {Unknown(changed).refusal()}")
    others = [f"The text holds {len(outermost)} pipelines. This is the first, from line {outermost[0].lineno}."]
    return Pasted(call, is_printed, others * (len(outermost) > 1), dict(_imports(tree)))


def _without_other_output(text: str) -> str:
    """A script prints other lines around its pipeline, such as "Using cuda". Text that is Python stays whole."""
    kept, open_brackets = [], 0
    for line in text.splitlines():
        if open_brackets > 0:
            kept.append(line)
            open_brackets += line.count("(") - line.count(")")
        elif start := _PRINTED_START.fullmatch(line):
            kept.append(start[1])
            open_brackets = 1
    return "\n".join(kept) if kept and not _is_python(text) else text


def _is_python(text: str) -> bool:
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        return bool(ast.parse(text))
    return False


def _parse(text: str, name: str) -> tuple[ast.Module, bool]:
    is_printed = bool(re.match(r"(Compose|Sequential|Random(Apply|Choice|Order))\((\s{2}|\n)\s*+[^\s\[]", text))
    if is_printed or re.search(r" at 0x\w+>|<\w+\.\w+: ", text):
        for pattern, replacement in _PRINTED_AS_PYTHON:
            text = re.sub(pattern, replacement, text)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text), is_printed
    except (SyntaxError, ValueError) as error:
        line = f", line {error.lineno}" if isinstance(error, SyntaxError) and not is_printed else ""
        reason = getattr(error, "msg", str(error))
        raise AugscopeError(f"{name}{line}: {reason}. Give the whole pipeline, up to its last bracket.") from None


def _refuse_vast_numbers(tree: ast.Module, name: str) -> None:
    """Python parses one in hexadecimal, and then cannot print it."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, int) and node.value > sys.float_info.max:
            raise AugscopeError(f"{name}, line {node.lineno}: a number is too large. Give only the pipeline.")


def _calls_of(tree: ast.Module, names: tuple[str, ...]) -> list[ast.expr]:
    calls = sorted((node for node in ast.walk(tree) if isinstance(node, ast.Call)), key=lambda node: node.lineno)
    wholes: list[ast.expr] = [node for node in calls if _last_name(node.func) in names]
    match tree.body:
        case [ast.Expr(value=lone) | ast.Assign(value=lone)] if not wholes:
            return [lone]
    return wholes


def _imports(tree: ast.Module) -> Iterator[tuple[str, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", None) or ""
            yield from ((name.asname or name.name, f"{module}.{name.name}") for name in node.names)


def _last_name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _assignments(tree: ast.Module) -> Iterator[tuple[str, ast.expr | None]]:
    """None for a name that gets its value in any other way."""
    plain: dict[ast.AST, ast.expr | None] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AnnAssign):
            plain[node.targets[0] if isinstance(node, ast.Assign) else node.target] = node.value
        elif isinstance(node, ast.ClassDef):
            members = (member for member in node.body if isinstance(member, ast.Assign))
            yield from ((f"{node.name}.{ast.unparse(member.targets[0])}", member.value) for member in members)
        elif (isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load)) or (
            isinstance(node, ast.Attribute) and node.attr in _CHANGING
        ):
            yield _code_of(node.value), None
        elif isinstance(node, ast.arg):
            yield node.arg, None
        elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield _code_of(node), plain.get(node)


class _Reader:
    def __init__(self, tree: ast.Module, is_printed: bool, name: str) -> None:
        assignments = list(_assignments(tree))
        counts = Counter(target for target, _ in assignments)
        self._constants = {target: value for target, value in assignments if value and counts[target] == 1}
        self._assigned_to = {value: target for target, value in assignments if value}
        self._changed = {target for target, value in assignments if value is None}
        self._code_of = cache(_code_of)
        self._is_printed, self._name, self._count = is_printed, name, 0
        self.readings = Counter[ast.AST]()

    def changed_later(self, whole: ast.expr) -> str | None:
        """Its name, if the code goes on to add to it."""
        name = self._assigned_to.get(whole)
        return name if name and self._changed & {name, f"{name}.transforms", f"{name}.layers"} else None

    def value(self, node: ast.expr) -> Any:
        self.readings[node] += 1
        self._count += 1
        limits.YAML_VALUES.check(self._count, self._name)
        match node:
            case ast.Constant(value=None | bool() | int() | float() | str()):
                return node.value
            case ast.List() | ast.Tuple():
                return self._listed(node.elts)
            case ast.Dict() if all(node.keys):
                keys = (key.value if isinstance(key, ast.Constant) else self._code_of(key) for key in node.keys if key)
                return dict(zip(keys, map(self.value, node.values), strict=True))
            case ast.Name() | ast.Attribute():
                return self._named(node)
            case ast.Call() if all(keyword.arg for keyword in node.keywords):
                return self._call(node)
            case ast.UnaryOp(op=ast.USub()) if _is_number(operand := self.value(node.operand)):
                return -operand
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                left, right = self.value(node.left), self.value(node.right)
                joins_lists = isinstance(node.op, ast.Add) and isinstance(left, list) and isinstance(right, list)
                is_few = isinstance(right, int) and right in range(9)
                repeats = isinstance(node.op, ast.Mult) and isinstance(left, list) and len(left) == 1 and is_few
                if joins_lists or repeats or (_is_number(left) and _is_number(right) and right):
                    return _ARITHMETIC[type(node.op)](left, right)
        return Unknown(self._code_of(node))

    def _listed(self, nodes: list[ast.expr]) -> list[Any]:
        listed = []
        for node in nodes:
            unpacked = self.value(node.value) if isinstance(node, ast.Starred) else None
            listed += unpacked if isinstance(unpacked, list) else [self.value(node)]
        return listed

    def _named(self, node: ast.Name | ast.Attribute) -> Any:
        if (code := self._code_of(node)) in self._constants:
            return self.value(self._constants[code])
        *owners, last = code.split(".")
        if last in _OPENCV:
            return _OPENCV[last]
        return last.lower() if self._is_printed or (owners and owners[-1] in _ENUMS) else Unknown(code)

    def _call(self, node: ast.Call) -> Any:
        positional = tuple(self._listed(node.args))
        arguments = {str(keyword.arg): self.value(keyword.value) for keyword in node.keywords}
        if isinstance(node.func, ast.Call) and isinstance(inner := self._call(node.func), Call):
            return Call(inner.name, {**inner.arguments, **arguments}, inner.positional, inner.owner)
        name = _last_name(node.func)
        if name in _CONVERSIONS and positional:
            return positional[0]
        if name == "int" and len(positional) == 1 and _is_number(positional[0]):
            return int(positional[0])
        if name == "dict" and not positional:
            return arguments
        if positional and isinstance(first := positional[0], Call) and first.name == "Chance" and first.positional:
            positional, arguments = positional[1:], {"p": first.positional[0]}
        return Call(name, arguments, positional, self._code_of(node.func).rpartition(".")[0])


def _code_of(node: ast.expr) -> str:
    return ast.unparse(node)[:80]


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e15
