import numpy as np
import pytest

from augment import Pipeline, Sample
from augment.pipeline import apply, preview
from augment.pipeline.apply import each_stage, paint
from augment.pipeline.cautions import cautions
from augment.pipeline.pipeline import plan_of
from tests.making import TUTORIAL_BOXES, photo, pipeline_of

SAMPLE = Sample(photo(120, 160), TUTORIAL_BOXES)
LIGHT = {"op": "brightness", "delta": 0.1}


@pytest.mark.parametrize(
    ("steps", "step_id", "words"),
    [
        ([LIGHT, {"op": "contrast", "factor": 10}], "contrast", "out of range"),
        ([{"op": "crop", "height": 20, "width": 20}], "crop", "loses 1 of 2 boxes"),
        (
            [{"op": "distorted_crop", "aspect_ratio_range": [0.2, 0.3], "area_range": [0.9, 1]}],
            "distorted_crop",
            "whole picture",
        ),
        ([{"op": "resize", "height": 480, "width": 640}], "resize", "4.0 times"),
        ([{"op": "resize", "height": 120, "width": 40}], "resize", "stretches"),
        ([{"op": "rotate", "degrees": [0, 0]}], "rotate", "does nothing"),
        ([LIGHT | {"p": 0}], "brightness", "never runs"),
        ([{"op": "standardize"}, {"op": "hue", "delta": 0.1}], "hue", "after standardize"),
    ],
)
def test_a_warning_stands_at_the_step_that_causes_it(steps, step_id, words):
    pipeline = pipeline_of(*steps)
    (found,) = [
        c for c in cautions(pipeline.steps, each_stage(plan_of(pipeline, SAMPLE), SAMPLE)) if c.step_id == step_id
    ]
    assert words in found.message
    assert found.remedy


def test_a_mild_pipeline_gets_no_warning():
    pipeline = pipeline_of(
        {"op": "resize", "height": 100, "width": 100},
        {"op": "hue", "delta": 0.1},
        {"op": "clip"},
        {"op": "standardize"},
    )
    assert cautions(pipeline.steps, each_stage(plan_of(pipeline, SAMPLE), SAMPLE)) == []


def test_a_drag_repaints_only_from_the_step_that_moved(monkeypatch):
    painted, renderer = [], preview.PreviewRenderer(SAMPLE, SAMPLE, 900)
    monkeypatch.setattr(apply, "paint", lambda stage, *more: painted.append(stage.step.op) or paint(stage, *more))
    for degrees, delta in ((5, 0.1), (5, 0.2), (5, 0.3), (9, 0.3), (9, 0.4), (9, 0.5)):
        pipeline = pipeline_of({"op": "rotate", "degrees": degrees}, LIGHT | {"delta": delta}, {"op": "clip"})
        expected = pipeline(SAMPLE).image
        painted.clear()
        np.testing.assert_allclose(renderer.render(plan_of(pipeline, SAMPLE)), expected, atol=1e-6)
    assert painted == ["brightness", "clip"]


@pytest.mark.parametrize("preset", ["inception", "segmentation", "trivial_augment"])
def test_a_reduced_preview_shows_the_same_draw(preset):
    large, pipeline = Sample(photo(900, 1200), TUTORIAL_BOXES), Pipeline.load(preset)
    renderer = preview.PreviewRenderer(large, Sample(preview.reduced(large.image, 400)), 400)
    for copy in range(6):
        quick = preview.reduced(renderer.render(plan_of(pipeline, large, copy)), 32)
        assert np.abs(quick - preview.reduced(pipeline(large, copy).image, 32)).mean() < 0.02


def test_the_outline_marks_what_the_result_shows():
    pipeline = pipeline_of(
        {"op": "crop", "top": 30, "left": 40, "height": 60, "width": 40},
        {"op": "resize", "height": 9, "width": 9},
    )
    plan = plan_of(pipeline, SAMPLE)
    np.testing.assert_allclose(
        preview.outline(plan.moves()), [[0.25, 0.25], [0.25, 0.5], [0.75, 0.5], [0.75, 0.25]], atol=1e-6
    )
