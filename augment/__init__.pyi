# Type checkers read this file, and so does lazy_loader, which needs the imports to be relative.
from .core.errors import AugscopeError, NetworkError, RecordError
from .core.sample import Sample
from .datasets.dataset import Dataset, open_dataset
from .interop.pytorch import Augmented, collate
from .interop.stream import Stream
from .pipeline.pipeline import Pipeline

__all__ = [
    "Augmented",
    "AugscopeError",
    "Dataset",
    "NetworkError",
    "Pipeline",
    "RecordError",
    "Sample",
    "Stream",
    "collate",
    "open_dataset",
]
