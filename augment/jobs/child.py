"""The child process. It reads one request from standard input, and writes events to standard output."""

import json
import math
import os
import signal
import sys
import time
from collections.abc import Callable

from augment.core.collecting import spare_the_collector
from augment.core.errors import explain
from augment.core.interrupts import repeat_lost_interrupts
from augment.core.user_code import PythonFile
from augment.jobs.events import Event, Failed, Finished, Progressed, Warned, format_event
from augment.jobs.request import read_request

_SECONDS_BETWEEN_UPDATES = 0.1


def _answer(text: str, send: Callable[[Event], None]) -> None:
    updated = -math.inf

    def progress(done: int, total: int | None) -> None:
        nonlocal updated
        if (now := time.monotonic()) >= updated + _SECONDS_BETWEEN_UPDATES:
            updated = now
            send(Progressed(done, total))

    try:
        fields = json.loads(text)
        if files := fields.pop("ops", None):
            from augment.ops.added import own_files  # Late, so that a check does not wait for the ops.

            own_files.run(PythonFile(*file) for file in files)
        request = read_request(fields)
        result = request.run(progress, lambda message: send(Warned(message)))
        send(Finished(request.dump_result(result)))
    except Exception as error:
        send(Failed(explain(error)))


def main() -> None:
    spare_the_collector()
    repeat_lost_interrupts()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that cancelling is as tidy as Ctrl-C.
    with os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1) as events:
        # Whatever a library prints must not land among the events.
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

        def send(event: Event) -> None:
            events.write(format_event(event))

        _answer(sys.stdin.read(), send)


if __name__ == "__main__":
    main()
