import numpy as np
import pytest

from augment import Pipeline, Sample
from augment.ops.effects import Move
from augment.pipeline.instance_masks import move_masks
from augment.pipeline.pipeline import plan_of
from augment.pipeline.routes import routes_of

STEPS = [
    {"op": "distorted_crop"},
    {"op": "crop_or_pad", "height": [20, 70], "width": [20, 70]},
    {"op": "resize", "height": [5, 90], "width": [5, 90]},
    {"op": "resize", "height": [5, 90], "width": [5, 90], "legacy": True},
    {"op": "flip_left_right"},
    {"op": "flip_up_down"},
    {"op": "transpose"},
    {"op": "affine", "degrees": [-180, 180], "scale": [0.2, 8.0], "shift_x": [-0.5, 0.5], "height": 50},
    {"op": "affine", "degrees": [-30, 30], "tilt_x": [-0.3, 0.3]},
    {"op": "elastic", "strength": 0.1},
]


@pytest.mark.parametrize("dtype", [np.uint8, bool, np.float32])
def test_a_mask_moves_as_it_would_if_all_of_it_were_carried(dtype):
    rng, masks = np.random.default_rng(0), np.zeros((5, 37, 53), dtype)
    for mask, (top, left, bottom, right) in zip(
        masks, [(0, 0, 37, 53), (0, 40, 9, 53), (12, 9, 30, 21), (36, 0, 37, 1)], strict=False
    ):
        mask[top:bottom, left:right] = rng.integers(1, 200, (bottom - top, right - left))
    for copy in range(150):
        steps = [STEPS[number] for number in rng.integers(len(STEPS), size=3)]
        plan = plan_of(Pipeline.from_config({"steps": steps}), Sample(np.zeros((37, 53, 3), np.uint8)), copy)
        events, expected = routes_of(plan)[0].events, masks
        for event, _ in events:
            expected = event.ids(expected, 0) if isinstance(event, Move) else expected
        np.testing.assert_array_equal(move_masks(masks, events), expected, strict=True, err_msg=str(steps))
