"""Paints each annotation into the picture, and looks for it on the paint afterwards."""

import numpy as np
import pytest

from augment import AugscopeError, Sample
from augment.ops import OPS
from tests.making import pipeline_of

SIZES = {"height": 70, "width": 90}
STEPS = [
    OPS[name].new_step() | ({k: v for k, v in SIZES.items() if k in op.parameters} if name != "pad" else {})
    for name, op in OPS.items()
    if op.family.moves_pixels
]
STEPS += [
    {"op": "crop", "top": 30, "left": 50, **SIZES},
    {"op": "pad", "top": 9, "left": 21, "height": 200, "width": 200},
]
STEPS += [{"op": "shear", "x": 0.3, "y": -0.2}, {"op": "resize", "height": 333, "width": 200, "legacy": True}]


def painted():
    """Red and green fill a box each, and blue is a dot at the first one's keypoint."""
    image, mask = np.zeros((120, 160, 3), np.float32), np.zeros((120, 160), np.uint8)
    image[30:72, 48:96, 0], image[78:102, 100:140, 1], image[48:56, 60:68, 2] = 1, 1, 1
    mask[30:72, 48:96], mask[78:102, 100:140] = 3, 200
    boxes = np.array([[30, 48, 72, 96], [78, 100, 102, 140]], np.float32) / np.float32([120, 160] * 2)
    points = np.array([[[52 / 120, 64 / 160, 2]], [[0.75, 0.75, 2]]], np.float32)
    instances = np.array([mask == 3, mask == 200], np.uint8)
    return Sample(
        image,
        boxes,
        box_labels=np.array([0, 1]),
        box_names=("red", "green"),
        mask=mask,
        instance_masks=instances,
        keypoints=points,
    )


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step["op"])
def test_annotations_stay_on_their_paint(step):
    for copy in range(8):
        result = pipeline_of(step)(painted(), copy)
        size = np.array(result.image.shape[:2])
        assert set(np.unique(result.mask)) <= {0, 3, 200}
        for channel, class_id in enumerate((3, 200)):
            paint = result.image[..., channel]
            assert (result.mask[paint > 0.99] == class_id).all()
            assert (result.mask[paint < 0.01] != class_id).all()
            assert channel in result.box_labels or not (paint > 0.6).any()
        for box, label, instance, points in zip(
            result.boxes, result.box_labels, result.instance_masks, result.keypoints, strict=True
        ):
            np.testing.assert_array_equal(instance > 0, result.mask == (3, 200)[label])
            if len(places := np.argwhere(result.image[..., label] > 0.5)):
                np.testing.assert_allclose(box * np.tile(size, 2), [*places.min(0), *places.max(0) + 1], atol=2.2)
            if label == 0 and points[0, 2]:
                assert result.image[(*(points[0, :2] * size).astype(int), 2)] > 0.5
            assert bool(points[0, 2]) == ((points[0, :2] >= 0) & (points[0, :2] <= 1)).all()


def test_a_mirror_swaps_paired_keypoints():
    sample = Sample(np.zeros((4, 4, 1)), keypoints=np.float32([[0.5, 0.5, 1], [0.25, 0.125, 2], [0.25, 0.75, 0]]))
    result = pipeline_of({"op": "flip_left_right"}, flip_pairs=[[1, 2]])(sample)
    assert result.keypoints.tolist() == [[0.5, 0.5, 1], [0.25, 0.25, 0], [0.25, 0.875, 2]]


def test_min_visible_counts_what_all_steps_together_leave():
    sample = Sample(np.zeros((10, 10, 1)), np.float32([[0, 0, 1, 1]]))
    crops = {"op": "crop", "height": 10, "width": 7}, {"op": "crop", "height": 7, "width": 7}
    assert [len(pipeline_of(*crops, min_visible=share)(sample).boxes) for share in (0.48, 0.5)] == [1, 0]


def test_a_box_that_sticks_out_is_cut_and_an_invalid_one_dropped():
    boxes = np.float32([[-0.25, 0.5, 0.5, 1.5], [0.5, 0.5, 0.25, 0.75], [np.nan, 0, 1, 1]])
    result = pipeline_of()(Sample(np.zeros((4, 4, 1)), boxes, box_names=("out", "inverted", "nan")))
    assert (result.boxes.tolist(), result.box_names) == ([[0, 0.5, 0.5, 1]], ("out",))


def test_padding_gets_the_masks_fill_id():
    result = pipeline_of({"op": "pad", "height": 1, "width": 2}, mask_fill=255)(
        Sample(np.zeros((1, 1, 1)), mask=np.uint8([[4]]))
    )
    assert result.mask.tolist() == [[4, 255]]


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([{"op": "hue", "delta": 0.1}], r"step 1 \(hue\): needs 3 channels.*channels: 3"),
        (
            [{"op": "clip"}, {"op": "random_crop", "height": 9, "width": 2}],
            r"step 2 \(random_crop\): .* does not fit.*smaller",
        ),
        ([{"op": "pad", "height": 3, "width": 9}], "height of at least 4"),
        ([{"op": "brightness", "delta": 50}, {"op": "gamma", "gamma": 90}], r"step 2 \(gamma\): .*NaN.*clip"),
        ([{"op": "resize", "height": 60000, "width": 60000}], "AUGSCOPE_MAX_OUTPUT_PIXELS"),
    ],
)
def test_a_step_that_cannot_run_says_why(steps, message):
    with pytest.raises(AugscopeError, match=message):
        pipeline_of(*steps)(Sample(np.zeros((4, 4, 1), np.uint8)))


@pytest.mark.parametrize("name", OPS)
def test_no_op_changes_its_input(name):
    sample = Sample(np.random.default_rng(0).random((230, 230, 3), np.float32), np.float32([[0.1, 0.1, 0.9, 0.9]]))
    before = sample.image.copy()
    result = pipeline_of(OPS[name].new_step())(sample)
    assert result.image.dtype == np.float32
    assert not np.shares_memory(result.image, sample.image)
    np.testing.assert_array_equal(sample.image, before)
