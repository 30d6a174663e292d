"""Sparing the garbage collector. Numba's many objects otherwise make it a fifth of a short command's time."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BEFORE_COLLECTING = 10_000


def spare_the_collector() -> None:
    """For a process that is ours alone. At its end, what is left is not searched for cycles."""
    gc.set_threshold(_OBJECTS_BEFORE_COLLECTING)
    atexit.register(gc.freeze)


def collect_at_exit() -> None:
    """A user's code may leave a file open, and rely on the last collection to flush it."""
    atexit.unregister(gc.freeze)


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """For work in a user's process whose records have so many objects that the collector would search them in vain."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BEFORE_COLLECTING)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
