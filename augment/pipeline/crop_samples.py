"""Many draws of a pipeline's distorted crop on one picture."""

from dataclasses import replace
from typing import Any

from augment.core.errors import AugscopeError
from augment.core.sample import Sample
from augment.ops.effects import Window
from augment.pipeline.editing import with_step, with_steps
from augment.pipeline.pipeline import Pipeline, plan_of
from augment.pipeline.steps import Step, free_ids, read_steps, walk

_OP = "distorted_crop"


def crop_step(pipeline: Pipeline) -> Step:
    """The pipeline's first distorted crop, or else one with TensorFlow's defaults."""
    own = next((step for step in walk(pipeline.steps) if step.op == _OP), None)
    return own or read_steps([{"op": _OP, "id": next(free_ids(_OP, {step.id for step in walk(pipeline.steps)}))}])[0]


def with_crop_step(pipeline: Pipeline, crop: Step) -> Pipeline:
    present = any(step.id == crop.id for step in walk(pipeline.steps))
    steps = with_step(pipeline.steps, crop) if present else (crop, *pipeline.steps)
    return with_steps(pipeline, steps)


def sample_crops(pipeline: Pipeline, sample: Sample, shown: int, draws: int = 200) -> dict[str, Any]:
    """For a pipeline of that one step: the windows of the first copies, in 0..1, and rates over many more."""
    if [step.op for step in pipeline.steps] != [_OP]:
        raise AugscopeError("Crops are sampled from exactly one distorted_crop step.")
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
