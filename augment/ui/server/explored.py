"""The app as `augment.explore` starts it. One line of JSON comes in, and one goes out."""

import json
import os
import signal
import sys
import threading

from pydantic import TypeAdapter

from augment.core.errors import explain
from augment.core.user_code import PythonFile
from augment.ops.added import own_files
from augment.storage.source import Source
from augment.ui.server.app import serve
from augment.ui.server.settings import SERVER


def _answer(**values: str) -> None:
    print(json.dumps(values), flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Nobody reads on, and an op that prints would fill the pipe.


def _end_with_the_parent() -> None:
    """A notebook's kernel that is restarted says nothing, but its end of the pipe closes."""
    while os.read(sys.stdin.fileno(), 1024):
        pass
    signal.raise_signal(signal.SIGTERM)


def main() -> None:
    request = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    try:
        own_files.run(PythonFile(*file) for file in request["ops"])
        SERVER.hands_back_to = request["pipeline"]
        source = TypeAdapter(Source).validate_python(request["source"])
        serve(source, request["pipeline"], "127.0.0.1", request["port"], None, lambda link: _answer(url=link))
    except Exception as error:
        _answer(error=str(explain(error)))


if __name__ == "__main__":
    main()
