"""Work that is all Python, shared among forked processes, since threads would only queue for the interpreter."""

import gc
import os
import pickle
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn, TypeVar

from augment.core.errors import JobError, explain

Item = TypeVar("Item")
Result = TypeVar("Result")
CAN_FORK = sys.platform == "linux"
"""Windows cannot, and macOS's own libraries do not survive it. A fresh process would take seconds to start."""


def forked_map(
    function: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Generator[Result, None, None]:
    """Like `map`. Only results and errors are pickled, and closing the iterator ends the processes.

    The workers take the items in turn. One that is ahead waits at its pipe, which bounds the memory.
    """
    pipes: list[Connection] = []
    children: list[int] = []
    try:
        for first in range(min(workers, len(items))):
            ours, theirs = Pipe()
            pipes.append(ours)
            # The warning is about other threads, such as a progress bar's, whose locks the workers never take.
            with theirs, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                if not (child := os.fork()):
                    _serve(function, items[first::workers], theirs, pipes)
                children.append(child)
        for number in range(len(items)):
            yield _received(pipes[number % workers])
    finally:
        for pipe in pipes:
            pipe.close()
        for child in children:
            with suppress(ProcessLookupError, ChildProcessError):  # A program may have its children reaped for it.
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _received(pipe: Connection) -> Any:
    try:
        result, error = pipe.recv()
    except (EOFError, OSError):
        raise JobError("A worker process ended unexpectedly, perhaps for lack of memory. Use fewer workers.") from None
    if error:
        raise error
    return result


def _serve(
    function: Callable[[Item], Any], items: Sequence[Item], pipe: Connection, parents_ends: list[Connection]
) -> NoReturn:
    try:
        for end in parents_ends:  # So that sending fails, and ends this worker, if the parent is killed.
            end.close()
        for stop in (signal.SIGINT, signal.SIGTERM):  # The parent hears of them too, and ends its workers.
            signal.signal(stop, signal.SIG_IGN)
        gc.freeze()  # The parent's objects are not to be finalised here, nor their memory copied.
        for item in items:
            pipe.send((function(item), None))
    except Exception as error:
        error.add_note(traceback.format_exc())  # Pickling drops the traceback itself.
        try:
            pickle.loads(pickle.dumps(error))
        except Exception:
            error = JobError(explain(error).text)
        pipe.send((None, error))
    finally:
        os._exit(0)  # Without the parent's exit handlers, and without flushing its files a second time.
