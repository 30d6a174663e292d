# Type checkers read this file, and so does lazy_loader, which needs the imports to be relative.
from .core.errors import AugscopeError, NetworkError, RecordError
from .core.sample import Sample
from .datasets.dataset import Dataset, open_dataset
from .interop.importing.sources import import_pipeline
from .interop.notebook.exploring import explore
from .interop.pytorch import Augmented, collate
from .interop.stream import Stream
from .ops.added.own import op
from .ops.parameters import Number
from .pipeline.pipeline import Pipeline

__all__ = [
    "Augmented",
    "AugscopeError",
    "Dataset",
    "NetworkError",
    "Number",
    "Pipeline",
    "RecordError",
    "Sample",
    "Stream",
    "collate",
    "explore",
    "import_pipeline",
    "op",
    "open_dataset",
]
