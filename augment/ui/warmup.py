"""Loads the kernels in the background. The first time ever, that means compiling them."""

import threading
from contextlib import suppress
from functools import cache

import numpy as np

from augment.core.errors import AugscopeError
from augment.core.pixels import as_uint8, share_outside
from augment.core.sample import Sample
from augment.ops import OPS
from augment.pipeline.apply import apply
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.preview import outline

READY = threading.Event()
"""Set once the first screen's pipeline runs without delay."""


@cache
def start() -> None:
    threading.Thread(target=_warm, daemon=True).start()


def _warm() -> None:
    sample = Sample(np.zeros((230, 230, 3), np.uint8), np.array([[0.1, 0.1, 0.9, 0.9]], np.float32))
    try:
        inception = Pipeline.load("inception")
        for copy in range(16):
            result = apply(plan := inception.plan(sample, copy), sample)
        outline(plan), as_uint8(result.image), share_outside(result.image)
    finally:
        READY.set()
    for op in OPS.values():
        with suppress(AugscopeError):
            Pipeline.from_config({"steps": [op.new_step()]})(sample)
