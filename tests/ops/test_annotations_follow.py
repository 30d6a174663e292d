"""Paints each annotation into the picture, and looks for it on the paint afterwards."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from augment import AugscopeError, Sample
from augment.interop.tensorflow.codegen import generate
from augment.ops import OPS
from augment.pipeline.pipeline import plan_of
from tests.making import load_module, pipeline_of

SIZES = {"height": 70, "width": 90}
OWN_VALUES = {
    "pad": {},
    "affine": {"height": 170, "width": 200},
    "scale_jitter": {"height": 70, "width": 90, "scale_range": [1, 2]},
}
"""With these, the picture fits, no turned box is cut, and the keypoint's dot stays large enough to find."""
CLASS_IDS = (3, 200)


def painted():
    """Red and green fill a box each, and blue is a dot at the first one's keypoint.

    The red box's polygon is the triangle under its diagonal, which the layer "triangle" paints.
    """
    image, mask = np.zeros((120, 160, 3), np.float32), np.zeros((120, 160), np.uint8)
    image[30:72, 48:96, 0], image[78:102, 100:140, 1], image[48:56, 60:68, 2] = 1, 1, 1
    mask[30:72, 48:96], mask[78:102, 100:140] = CLASS_IDS
    boxes = np.array([[30, 48, 72, 96], [78, 100, 102, 140]], np.float32) / np.float32([120, 160] * 2)
    corners = boxes[:, [[0, 1], [0, 3], [2, 3], [2, 1]]]
    rows, columns = np.mgrid[:120, :160] + 0.5
    triangle = (mask == CLASS_IDS[0]) & ((rows - 30) / 42 > (columns - 48) / 48)
    return Sample(
        image,
        boxes,
        box_labels=np.array([0, 1]),
        mask=mask,
        instance_masks=np.array([mask == class_id for class_id in CLASS_IDS], np.uint8),
        keypoints=np.array([[[52 / 120, 64 / 160, 2]], [[0.75, 0.75, 2]]], np.float32),
        polygons=((corners[0, [0, 2, 3]],), (corners[1],)),
        oriented_boxes=corners,
        layers={"copy": image, "ids": mask.astype(np.int32) * 1000, "triangle": triangle.astype(np.float32)},
        box_fields={"area": np.array([42 * 48, 24 * 40]), "tint": np.eye(3)[:2]},
        fields={"age": 7},
        label_vector=[0.25, 0.75],
    )


def small_step(op):
    return op.new_step() | OWN_VALUES.get(op.name, {k: v for k, v in SIZES.items() if k in op.parameters})


def moves(step):
    return any(plan_of(pipeline_of(step).bind([painted()]), painted(), copy).moves() for copy in range(8))


STEPS = [small_step(op) for op in OPS.values() if not (op.is_policy or op.partners) and moves(small_step(op))]
STEPS += [
    {"op": "crop", "top": 30, "left": 50, **SIZES},
    {"op": "crop", "top": 74, "left": 110, "height": 40, "width": 50},
    {"op": "pad", "top": 9, "left": 21, "height": 200, "width": 200},
    {"op": "shear", "x": 0.3, "y": -0.2},
    {"op": "resize", "height": 333, "width": 200, "legacy": True},
]


@pytest.fixture(params=["library", "generated"])
def run(request):
    """Takes a pipeline, and gives a function of a sample and a copy number."""
    if request.param == "library":
        return lambda pipeline: pipeline
    tf = request.getfixturevalue("tf")

    def generated(pipeline):
        augment = load_module(generate(pipeline))["augment"]

        def call(sample, copy=0):
            result = augment({key: value for key, value in vars(sample).items() if value is not None}, 0, copy)
            polygons = result.pop("polygons").to_list() if "polygons" in result else None
            return Sample(**tf.nest.map_structure(lambda tensor: tensor.numpy(), result), polygons=polygons)

        return call

    return generated


def assert_outlines(pieces, paint):
    """What they enclose is painted and the rest is not, to within two pixels of their edges."""
    inside, edges = (Image.new("1", paint.shape[::-1]) for _ in range(2))
    for piece in pieces:
        points = [tuple(point) for point in (piece * paint.shape - 0.5)[:, ::-1].round().tolist()]
        ImageDraw.Draw(inside).polygon(points, 1)
        ImageDraw.Draw(edges).line([*points, *points[:2]], 1, width=5, joint="curve")
    np.testing.assert_array_equal(np.array(inside)[~np.array(edges)], paint[~np.array(edges)] > 0.5)


def assert_maps_on_paint(result, may_drop_boxes):
    assert set(np.unique(result.mask)) <= {0, *CLASS_IDS}
    for channel, class_id in enumerate(CLASS_IDS):
        paint = result.image[..., channel]
        assert (result.mask[paint > 0.99] == class_id).all()
        assert (result.mask[paint < 0.01] != class_id).all()
        assert channel in result.box_labels or not (paint > 0.6).any() or may_drop_boxes
    np.testing.assert_array_equal(result.layers["ids"], result.mask.astype(np.int32) * 1000, strict=True)
    np.testing.assert_allclose(result.layers["copy"], result.image, atol=1e-6, strict=True)


def assert_object_on_paint(result, row, keeps_lines):
    label, size = result.box_labels[row], np.array(result.image.shape[:2])
    paint, point = result.image[..., label], result.keypoints[row, 0]
    np.testing.assert_array_equal(result.instance_masks[row] > 0, result.mask == CLASS_IDS[label])
    if len(places := np.argwhere(paint > 0.5)):
        expected = [*places.min(0), *places.max(0) + 1]
        np.testing.assert_allclose(result.boxes[row] * np.tile(size, 2), expected, atol=2.2)
    if label == 0 and point[2]:
        assert result.image[(*(point[:2] * size).astype(int), 2)] > 0.5
    assert bool(point[2]) == ((point[:2] >= 0) & (point[:2] <= 1)).all()
    if keeps_lines:
        assert_outlines([result.oriented_boxes[row]], paint)
    assert_outlines(result.polygons[row], result.layers["triangle"] if label == 0 else paint)
    assert all(((piece >= 0) & (piece <= 1)).all() for piece in result.polygons[row])
    assert result.box_fields["area"][row] == (42 * 48, 24 * 40)[label]
    assert result.box_fields["tint"][row].argmax() == label


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step["op"])
def test_annotations_stay_on_their_paint(run, step):
    augment = run(pipeline_of(step))
    for copy in range(8):
        result = augment(painted(), copy)
        assert_maps_on_paint(result, may_drop_boxes=step["op"] == "iou_crop")
        for row in range(len(result.boxes)):
            assert_object_on_paint(result, row, keeps_lines=step["op"] != "elastic")
        assert (result.fields, result.label_vector.tolist()) == ({"age": 7}, [0.25, 0.75])


@pytest.mark.parametrize("op", [op for op in OPS.values() if not op.is_policy], ids=lambda op: op.name)
def test_an_op_is_taken_to_move_pixels_if_its_plans_do(op):
    assert op.moves_pixels == moves(small_step(op))


def test_what_a_crop_cut_from_a_polygon_does_not_come_back_but_an_oriented_box_keeps_it(run):
    square = np.float32([[0, 0], [0, 1], [1, 1], [1, 0]])
    sample = Sample(
        np.zeros((4, 4, 1)), [[0, 0, 1, 1]], polygons=[[square, square / 4 + 0.75]], oriented_boxes=[square]
    )
    result = run(pipeline_of({"op": "crop", "height": 4, "width": 2}, {"op": "pad", "height": 4, "width": 4}))(sample)
    assert [piece.tolist() for piece in result.polygons[0]] == [[[0, 0], [0, 0.5], [1, 0.5], [1, 0]]]
    assert result.oriented_boxes.tolist() == [square.tolist()]


@pytest.mark.parametrize(
    ("dtype", "chosen", "expected"),
    [
        ("float32", {}, [0, 2.25, 6.75, 9, 0]),
        ("float16", {"fill": -1.5}, [0, 2.25, 6.75, 9, -1.5]),
        ("float64", {"interpolation": "nearest"}, [0, 0, 9, 9, 0]),
        ("uint8", {}, [0, 0, 9, 9, 255]),
        ("int16", {"fill": -1}, [0, 0, 9, 9, -1]),
        ("uint16", {"interpolation": "smooth", "fill": 65535}, [0, 2, 7, 9, 65535]),
        ("bool", {"interpolation": "smooth", "fill": 1}, [0, 0, 1, 1, 1]),
    ],
)
def test_a_layer_has_its_own_interpolation_and_fill(run, dtype, chosen, expected):
    steps = {"op": "resize", "height": 1, "width": 4}, {"op": "pad", "height": 1, "width": 5}
    sample = Sample(np.zeros((1, 2, 1)), layers={"depth": np.array([[0, 9]], dtype), "other": np.float32([[0, 4]])})
    layers = run(pipeline_of(*steps, mask_fill=255, layers={"depth": chosen}))(sample).layers
    np.testing.assert_array_equal(layers["depth"], np.array([expected], dtype), strict=True)
    assert layers["other"].tolist() == [[0, 1, 3, 4, 0]]


def test_a_warp_fills_a_smooth_layer_even_where_it_mirrors_the_picture(run):
    pipeline = pipeline_of({"op": "translate", "x": 0.375, "border": "reflect"}, layers={"depth": {"fill": 8}})
    result = run(pipeline)(Sample(np.zeros((1, 4, 1)), layers={"depth": np.full((1, 4), 2, np.float32)}))
    assert result.layers["depth"].tolist() == [[8, 5, 2, 2]]


def test_smooth_bytes_that_overshoot_do_not_wrap_around(run):
    step = {"op": "resize", "height": 1, "width": 16, "method": "lanczos3"}
    sample = Sample(np.zeros((1, 4, 1)), layers={"band": np.uint8([[0, 0, 255, 255]])})
    (row,) = run(pipeline_of(step, layers={"band": {"interpolation": "smooth"}}))(sample).layers["band"]
    assert (row[5], row[10]) == (0, 255)


@pytest.mark.parametrize(("dtype", "fill"), [("uint8", -1), ("uint8", 256), ("int32", 0.5), ("float16", 1e5)])
def test_a_fill_that_a_layer_cannot_hold_is_refused(run, dtype, fill):
    sample = Sample(np.zeros((2, 2, 1)), layers={"depth": np.zeros((2, 2), dtype)})
    with pytest.raises(ValueError, match=f'"depth" is {dtype}, which cannot hold'):
        run(pipeline_of({"op": "transpose"}, layers={"depth": {"fill": fill}}))(sample)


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
    result = pipeline_of(OPS[name].new_step()).bind([sample])(sample)
    assert result.image.dtype == np.float32
    assert not np.shares_memory(result.image, sample.image)
    np.testing.assert_array_equal(sample.image, before)
