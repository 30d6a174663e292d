"""Testing a user's classifier on each step of a pipeline."""

from typing import Any, Literal

import msgspec

from augment.analysis.models.model_report import ModelReport
from augment.analysis.models.model_test import run_model_test
from augment.core.parallel import Progress
from augment.datasets.edits import Edit, with_edits
from augment.jobs.opening import open_and_warn
from augment.jobs.request import Request, Warn
from augment.pipeline.pipeline import Pipeline


class ModelTestRequest(Request[ModelReport]):
    kind: Literal["model_test"] = "model_test"
    pipeline: dict[str, Any]
    """A config."""
    edits: tuple[Edit, ...] = ()
    model: str
    """The path of an ONNX file."""
    model_stamp: str = ""
    """Changes when that file does."""
    layout: str
    scaling: str
    records: int

    def options_in_words(self) -> list[str]:
        return [f"the model {self.model}", f"layout {self.layout}", f"scaling {self.scaling}"]

    def run(self, progress: Progress, warn: Warn) -> ModelReport:
        dataset = with_edits(open_and_warn(self.source, warn), self.edits)
        pipeline = Pipeline.from_config(self.pipeline)
        return run_model_test(dataset, pipeline, self.model, self.layout, self.scaling, self.records, progress)

    def dump_result(self, result: ModelReport) -> Any:
        return msgspec.to_builtins(result)

    def load_result(self, values: Any) -> ModelReport:
        return msgspec.convert(values, ModelReport)
