"""Ctrl-C and Cancel, which must not get lost."""

import signal
import sys
import threading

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
        later = threading.Timer(_SECONDS_TO_LEAVE_A_CALLBACK, signal.raise_signal, [stop])
        later.daemon = True
        later.start()

    sys.unraisablehook = repeat
