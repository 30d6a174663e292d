"""The files of ops that the user has named on the command line. Nothing else ever adds to them."""

import hashlib
import threading
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePath
from typing import Any, NamedTuple, NoReturn

from augment.core.errors import AugscopeError
from augment.core.user_code import PythonFile, read_python, run_python
from augment.ops.added.own import OWN_OPS
from augment.ops.declaration import Code, Op
from augment.storage.files import size_and_time


class Reloaded(NamedTuple):
    saved: str
    """What `as_saved` gave then."""
    problems: list[str]


_running: dict[str, PythonFile] = {}
_names: dict[str, set[str]] = {}
"""Those of the ops that each file has declared."""
_reloaded: list[Reloaded] = []
"""The latest, once there is one."""
_lock = threading.RLock()


def load(names: Iterable[str]) -> None:
    run(map(read_python, names))


def run(files: Iterable[PythonFile]) -> None:
    """A child process or a cluster's worker gets the text, so that it runs the very code that its parent does."""
    with _lock:
        for file in files:
            if _running.get(file.path) != file:
                _run(file)


def running() -> list[PythonFile]:
    return list(_running.values())


def version() -> str:
    """Changes whenever other code runs."""
    return _digest("".join(file.text for file in running()))


def as_saved() -> str:
    """Changes whenever one of the files is saved."""
    return _digest(repr([size_and_time(path) for path in list(_running)]))


def reload_saved() -> Reloaded:
    """A file that does not run leaves its ops as they were."""
    with _lock:
        if not _reloaded or _reloaded[0].saved != as_saved():
            _reloaded[:] = [Reloaded(as_saved(), [problem for path in list(_running) if (problem := _reload(path))])]
        return _reloaded[0]


def _reload(path: str) -> str | None:
    try:
        load([path])
    except AugscopeError as error:
        return str(error)
    return None


def _run(file: PythonFile) -> None:
    before, name = dict(OWN_OPS), PurePath(file.path).name
    try:
        run_python(file)
        declared = {key for key, op in OWN_OPS.items() if op is not before.get(key)}
        _require_own_names(declared, file)
    except AugscopeError:
        OWN_OPS.update(before)
        for key in OWN_OPS.keys() - before.keys():
            del OWN_OPS[key]
        raise
    for key in declared:
        OWN_OPS[key] = replace(OWN_OPS[key], code=Code(name, _digest(file.text)))
    for key in _names.get(file.path, set()) - declared:
        OWN_OPS[key] = _gone(OWN_OPS[key], name)
    _running[file.path], _names[file.path] = file, declared


def _require_own_names(declared: set[str], file: PythonFile) -> None:
    name = PurePath(file.path).name
    if not declared:
        raise AugscopeError(f'{name} has no op. Write "@augment.op" on the line before each function that is one.')
    for path, names in _names.items():
        if path != file.path and (shared := declared & names):
            raise AugscopeError(f"{name} and {PurePath(path).name} both have an op {min(shared)}. Rename one.")


def _gone(op: Op, file_name: str) -> Op:
    """Steps that use it keep their values, for when it comes back."""

    def refuse(**_: Any) -> NoReturn:
        raise AugscopeError(f"{file_name} no longer has this op. Put it back, or remove the step.")

    return replace(op, function=refuse, summary=f"No longer in {file_name}.", code=Code(file_name, "gone"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
