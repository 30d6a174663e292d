"""Augscope's library: open a dataset, load a pipeline, and call one on the other.

The names in `__all__` are public. The modules below this one are not, and change between releases.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from augment.core.errors import AugscopeError, RecordError
    from augment.core.sample import Sample
    from augment.datasets.dataset import Dataset, open_dataset
    from augment.interop.pytorch import Augmented, collate
    from augment.interop.stream import Stream
    from augment.pipeline.pipeline import Pipeline

__all__ = [
    "Augmented",
    "AugscopeError",
    "Dataset",
    "Pipeline",
    "RecordError",
    "Sample",
    "Stream",
    "collate",
    "open_dataset",
]

# Imported on first use, so that a command which needs no kernels never loads Numba.
_HOMES = {
    "AugscopeError": "core.errors",
    "Augmented": "interop.pytorch",
    "collate": "interop.pytorch",
    "Dataset": "datasets.dataset",
    "Pipeline": "pipeline.pipeline",
    "RecordError": "core.errors",
    "Sample": "core.sample",
    "Stream": "interop.stream",
    "open_dataset": "datasets.dataset",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'augment' has no attribute {name!r}")
    return getattr(importlib.import_module(f"augment.{_HOMES[name]}"), name)
