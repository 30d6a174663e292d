"""Loads the kernels in the background. The first time ever, that means compiling them."""

import atexit
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache

import numpy as np

from augment.core.errors import AugscopeError
from augment.core.kernel import is_cached
from augment.core.pixels import as_uint8, share_outside
from augment.core.sample import Sample
from augment.ops import OPS
from augment.ops.kernels import color as color_kernels
from augment.pipeline.apply import apply
from augment.pipeline.pipeline import Pipeline, plan_of
from augment.pipeline.preview import outline

READY = threading.Event()
"""Set once the first screen's pipeline runs without delay."""
FIRST_TIME = not is_cached(color_kernels.hue)
_SAMPLE = Sample(np.zeros((230, 230, 3), np.uint8), np.array([[0.1, 0.1, 0.9, 0.9]], np.float32))


@cache
def start() -> None:
    threading.Thread(target=_warm, daemon=True).start()


def _warm() -> None:
    try:
        if FIRST_TIME:  # Compiling here would hold the interpreter, and with it the first page.
            compiler = subprocess.Popen([sys.executable, "-P", "-m", __name__], stderr=subprocess.DEVNULL)
            atexit.register(compiler.terminate)
            compiler.wait()
        _run_first_screen()
    finally:
        READY.set()
    time.sleep(2)
    for op in OPS.values():
        with suppress(AugscopeError):
            Pipeline.from_config({"steps": [op.new_step()]})(_SAMPLE)


def _run_first_screen() -> None:
    inception = Pipeline.load("inception")
    for copy in range(16):
        plan = plan_of(inception, _SAMPLE, copy)
        result = apply(plan, _SAMPLE).image
    outline(plan)
    as_uint8(result)
    share_outside(result)


if __name__ == "__main__":
    _run_first_screen()
