"""Running the command in a process of its own, without paying each time for its imports and its kernels.

Each run is forked from one process that has loaded those. The docs' examples and the limits start the command afresh.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_FORKING = multiprocessing.get_context("forkserver")
_FORKING.set_forkserver_preload(["tests.warm_command"])


def run_command(words, cwd=None, env=None, timeout=300):
    with tempfile.TemporaryDirectory() as scratch:
        streams = Path(scratch, "out"), Path(scratch, "err")
        process = _FORKING.Process(target=_run, args=(words, cwd or Path.cwd(), dict(env or os.environ), streams))
        process.start()
        process.join(timeout)
        process.kill()
        process.join()
        return subprocess.CompletedProcess(words, process.exitcode, *(stream.read_text() for stream in streams))


def _run(words, cwd, variables, streams):
    from augment.cli.main import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(variables)
    for number, stream in enumerate(streams, 1):
        os.dup2(os.open(stream, os.O_WRONLY | os.O_CREAT), number)
    sys.argv = ["augscope", *words]
    main()
