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
from augment.ops.added import wrapped
from augment.ops.kernels import warp as warp_kernels
from augment.pipeline.apply import apply
from augment.pipeline.pipeline import Pipeline, plan_of
from augment.pipeline.preview import outline
from augment.ui.server.settings import FIRST_PRESET

READY = threading.Event()
"""Set once the first screen's pipeline runs without delay."""
FIRST_TIME = not is_cached(warp_kernels.bilinear)
_COPIES_THAT_USE_EVERY_STEP = 16
_SAMPLE = Sample(np.zeros((230, 230, 3), np.uint8), np.array([[0.1, 0.1, 0.9, 0.9]], np.float32))


@cache
def start() -> None:
    threading.Thread(target=_warm, daemon=True).start()


def is_ready() -> bool:
    """Waits only as long as loading compiled kernels takes."""
    return READY.wait(0 if FIRST_TIME else 3)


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
            Pipeline.from_config({"steps": [op.new_step()]}).bind([_SAMPLE])(_SAMPLE)
    wrapped.available_ops()  # Add step lists them, and the import takes seconds.


def _run_first_screen() -> None:
    pipeline = Pipeline.load(FIRST_PRESET)
    for copy in range(_COPIES_THAT_USE_EVERY_STEP):
        plan = plan_of(pipeline, _SAMPLE, copy)
        result = apply(plan, _SAMPLE).image
    outline(plan.moves())
    as_uint8(result)
    share_outside(result)


if __name__ == "__main__":
    _run_first_screen()
