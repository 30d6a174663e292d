"""Compiling hot loops with Numba."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compiles on first use, releases the GIL, and caches the machine code on disk.

    There is no fastmath: results equal TensorFlow's only in the written order of operations.
    Numba sees changes only in a kernel's own file, so kernels call no kernel in another.
    """
    options = {"nogil": True, "error_model": "numpy"}
    try:
        # Numba caches beside the source, or in the user's cache folder if that is read-only.
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither can be written.
        return cast(Function, numba.njit(**options)(function))


def is_cached(compiled: Any) -> bool:
    """Whether a kernel's machine code is on disk."""
    folder, function = compiled.stats.cache_path, compiled.py_func
    return bool(folder) and any(
        Path(folder).glob(f"{function.__module__.rpartition('.')[2]}.{function.__name__}-*.nbi")
    )
