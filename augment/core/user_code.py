"""Running a Python file that the user has named, and saying where it went wrong."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.util import decode_source
from pathlib import Path, PurePath
from types import ModuleType
from typing import Any, NamedTuple

from augment.core.collecting import collect_at_exit
from augment.core.errors import AugscopeError, explain


class PythonFile(NamedTuple):
    path: str
    text: str


def read_python(name: str) -> PythonFile:
    path = Path(name).expanduser().absolute()
    try:
        return PythonFile(str(path), decode_source(path.read_bytes()))
    except OSError as error:
        raise AugscopeError(f"{explain(error)} Give the path of a Python file.") from None
    except (SyntaxError, UnicodeError):
        raise AugscopeError(f"{name} is not Python in UTF-8. Give a .py file, saved as that.") from None


def run_python(file: PythonFile) -> dict[str, Any]:
    """As an import would, so what stands under `if __name__ == "__main__"` does not run. It gives the file's names."""
    collect_at_exit()
    path = Path(file.path)
    module = ModuleType(f"augscope_user_{path.stem}")
    module.__file__, sys.modules[module.__name__] = file.path, module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # Last, so that a file there cannot hide a library.
    arguments, sys.argv = sys.argv, [file.path]
    try:
        with faults_of(file.path, is_loading=True), redirect_stdout(sys.stderr):
            exec(compile(file.text, file.path, "exec", dont_inherit=True), vars(module))
    finally:
        sys.argv = arguments
    return vars(module)


@contextmanager
def faults_of(path: str, is_loading: bool = False) -> Iterator[None]:
    """Whatever the code of this file raises becomes an error that names its line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == path]
        if isinstance(error, AugscopeError) and not (lines or is_loading):
            raise
        reason = str(error) if isinstance(error, AugscopeError) else f"{type(error).__name__}: {error}"
        if isinstance(error, SyntaxError) and error.filename == path:
            lines, reason = [error.lineno or 1], f"{type(error).__name__}: {error.msg}"
        where = ("" if is_loading else "in ") + PurePath(path).name + (f", line {lines[-1]}" if lines else "")
        remedy = "" if isinstance(error, AugscopeError) else " Mend the code there."
        if isinstance(error, ModuleNotFoundError):
            remedy = " Install it in the same environment as Augscope, or mend the import."
        raise AugscopeError(f"{where}: {reason.strip().removesuffix('.')}.{remedy}") from error
