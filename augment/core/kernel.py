"""Compiling hot loops with Numba.

There is no fastmath: results equal TensorFlow's only in the written order of operations.
Numba sees changes only in a kernel's own file, so kernels call no kernel in another. After a change
to `core/intrinsics.py`, delete the `__pycache__` folders.
"""

from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from augment.core.arrays import Array

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiled(compiler: Callable[..., Any], function: Callable[..., Any]) -> Any:
    try:
        # Numba caches beside the source, or in the user's cache folder if that is read-only.
        return compiler(cache=True, error_model="numpy")(function)
    except RuntimeError:  # Neither can be written.
        return compiler(error_model="numpy")(function)


def kernel(function: Function) -> Function:
    """Compiles on first use, releases the GIL, and caches the machine code on disk."""
    return cast(Function, _compiled(partial(numba.njit, nogil=True, no_cfunc_wrapper=True), function))


PACKED_ROWS = numba.types.Array(numba.uint8, 2, "A", readonly=True)
"""H rows of W×3 bytes. There may be gaps between the rows, and none within one."""
ANY_PLANES = numba.float32[:, :, :]
"""Likewise, but C×H×W floats."""
FLOATS, FLOATS_2D, TAPS = numba.float32[::1], numba.float32[:, ::1], numba.uint32[:, ::1]


def kernel_for(*types: Any) -> Callable[[Function], Function]:
    """As `kernel`, but compiled only once, and not again for a crop or for an array that is read-only."""

    def declare(function: Function) -> Function:
        compiled = cache(lambda: _compiled(partial(numba.njit, types, nogil=True, no_cfunc_wrapper=True), function))
        return cast(Function, lambda *arguments: compiled()(*arguments))

    return declare


def inner(function: Function) -> Function:
    """For a function that only kernels call, and that makes no array. It is part of their machine code.

    With no wrapper for Python and no counting of references, it is quicker to compile and to call.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


class ColorKernel:
    """A function of C×N float32 planes, which it changes, and of an array of float32 numbers.

    It is called by its address, so one loop runs any series of them, and only those in use are compiled.
    """

    def __init__(self, function: Callable[[Array, Array], None]) -> None:
        self._function = function

    @cached_property
    def address(self) -> int:
        signature = numba.void(numba.float32[:, ::1], numba.float32[::1])
        self._machine_code = _compiled(partial(numba.cfunc, signature), self._function)
        return int(self._machine_code.address)


def is_cached(compiled: Any) -> bool:
    """Whether a kernel's machine code is on disk, and newer than its source."""
    folder, function = compiled.stats.cache_path, compiled.py_func
    source = Path(function.__code__.co_filename)
    indexes = Path(folder).glob(f"{source.stem}.{function.__name__}-*.nbi") if folder else ()
    return any(index.stat().st_mtime >= source.stat().st_mtime for index in indexes)
