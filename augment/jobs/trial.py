"""Training a small model with and without a pipeline."""

from typing import Any, Literal

import numpy as np

from augment.analysis.defaults import TRIAL_RECORDS, TRIAL_SEEDS
from augment.analysis.models.trial import STRENGTHS, Arm, Trial, run_trial
from augment.core.parallel import Progress
from augment.core.wording import counted
from augment.datasets.edits import Edit, with_edits
from augment.jobs.opening import open_and_warn
from augment.jobs.request import Request, Warn
from augment.pipeline.pipeline import Pipeline


class TrialRequest(Request[Trial]):
    kind: Literal["trial"] = "trial"
    pipeline: dict[str, Any]
    """A config."""
    edits: tuple[Edit, ...] = ()
    records: int = TRIAL_RECORDS
    seeds: int = TRIAL_SEEDS
    epochs: int | None = None
    other_strengths: bool = False
    recipe: str = "adam"
    backbone: str | None = None
    model_stamp: str = ""
    """Changes when the backbone's file does."""

    def options_in_words(self) -> list[str]:
        words = [f"at most {counted(self.records, 'record')}", counted(self.seeds, "seed")]
        words += [counted(self.epochs, "epoch")] if self.epochs else []
        return words + ([f"the backbone {self.backbone}"] if self.backbone else [])

    def run(self, progress: Progress, warn: Warn) -> Trial:
        dataset = with_edits(open_and_warn(self.source, warn), self.edits)
        pipeline = Pipeline.from_config(self.pipeline)
        strengths = STRENGTHS if self.other_strengths else (1,)
        return run_trial(
            dataset, pipeline, progress, self.records, self.seeds, self.epochs, strengths, self.recipe, self.backbone
        )

    def dump_result(self, result: Trial) -> Any:
        arms = [[strength, arm.curves.tolist(), arm.right.tolist()] for strength, arm in result.arms.items()]
        return {
            "arms": arms,
            "trained_on": result.trained_on,
            "held_out": result.held_out,
            "needs_backbone": result.needs_backbone,
        }

    def load_result(self, values: Any) -> Trial:
        arms = {strength: Arm(np.array(curves), np.array(right)) for strength, curves, right in values["arms"]}
        return Trial(
            Pipeline.from_config(self.pipeline),
            arms,
            values["trained_on"],
            values["held_out"],
            values["needs_backbone"],
        )
