"""Ctrl-C and Cancel, which must not get lost."""

import signal
import sys
import threading
from typing import cast

_SECONDS_TO_LEAVE_A_CALLBACK = 0.05


def repeat_lost_interrupts() -> None:
    """Python prints and drops an interrupt that lands in a finaliser or in a callback from C.

    Numba runs many of both while it loads or compiles a kernel. This is for our own processes, never a caller's.
    """
    report = sys.unraisablehook

    def repeat(lost: "sys.UnraisableHookArgs") -> None:
        if lost.exc_type is not KeyboardInterrupt:
            report(lost)
            return
        # Whichever of the two interrupts here: a shell's background job ignores SIGINT.
        stop = signal.SIGTERM if signal.getsignal(signal.SIGTERM) is signal.default_int_handler else signal.SIGINT
        later = threading.Timer(_SECONDS_TO_LEAVE_A_CALLBACK, _signal_the_main_thread, [stop])
        later.daemon = True
        later.start()

    sys.unraisablehook = repeat


def _signal_the_main_thread(number: int) -> None:
    """A signal to another thread would not wake it while it waits for a worker."""
    if sys.platform == "win32":
        signal.raise_signal(number)
    else:
        signal.pthread_kill(cast(int, threading.main_thread().ident), number)
