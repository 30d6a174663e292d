"""Many draws of a pipeline's sampled crop on one picture."""

from dataclasses import replace
from typing import Any

from augment.core.errors import AugscopeError
from augment.core.sample import Sample
from augment.ops.effects import Window
from augment.ops.entries import SAMPLED_CROP
from augment.pipeline.editing import with_step, with_steps
from augment.pipeline.pipeline import Pipeline, plan_of
from augment.pipeline.steps import OpStep, Step, free_ids, read_steps, walk


def _samples_crops(step: Step) -> bool:
    return isinstance(step, OpStep) and step.declared.sampler is not None


def crop_step(pipeline: Pipeline) -> Step:
    """The pipeline's first sampled crop, or else one with TensorFlow's defaults."""
    if own := next(filter(_samples_crops, walk(pipeline.steps)), None):
        return own
    free_id = next(free_ids(SAMPLED_CROP["op"], {step.id for step in walk(pipeline.steps)}))
    return read_steps([SAMPLED_CROP | {"id": free_id}])[0]


def with_crop_step(pipeline: Pipeline, crop: Step) -> Pipeline:
    present = any(step.id == crop.id for step in walk(pipeline.steps))
    steps = with_step(pipeline.steps, crop) if present else (crop, *pipeline.steps)
    return with_steps(pipeline, steps)


def sample_crops(pipeline: Pipeline, sample: Sample, shown: int, draws: int = 200) -> dict[str, Any]:
    """For a pipeline of that one step: the windows of the first copies, in 0..1, and rates over many more."""
    if len(pipeline.steps) != 1 or not _samples_crops(pipeline.steps[0]):
        raise AugscopeError(f"Crops are sampled from exactly one step, such as {SAMPLED_CROP['op']}.")
    always = Pipeline(
        (replace(pipeline.steps[0], p=1, enabled=True),),
        pipeline.seed,
        pipeline.settings._replace(channels=None),
    )
    height, width = sample.image.shape[:2]
    crops = []
    for copy in range(draws):
        plan = plan_of(always, sample, copy)
        if isinstance(window := plan.stages[0].effects[0], Window):
            box = [window.top / height, window.left / width, window.size[0] / height, window.size[1] / width]
            crops.append(
                {
                    "window": box,
                    "fellBack": window.fell_back,
                    "lost": len(plan.start.boxes) - len(plan.end.boxes),
                }
            )
    areas = sorted(crop["window"][2] * crop["window"][3] for crop in crops)  # type: ignore[index]
    return {
        "shown": crops[:shown],
        "draws": draws,
        "fellBack": sum(bool(crop["fellBack"]) for crop in crops) / draws,
        "lostABox": sum(bool(crop["lost"]) for crop in crops) / draws,
        "medianArea": areas[draws // 2],
    }
