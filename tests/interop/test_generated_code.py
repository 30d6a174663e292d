"""The generated module, run in a parallel tf.data map with no static shape, against our own run."""

import ast

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from augment import Pipeline, Sample
from augment.interop.tensorflow.codegen import generate
from augment.ops import OPS
from augment.ops.declaration import Family
from augment.ops.parameters import Flag, Name, Pair, Vector
from augment.pipeline.config import PRESETS
from tests.making import TUTORIAL_BOXES, load_module, photo, pipeline_of

TOLERANCES = {
    "image": 1e-4,
    "boxes": 1e-5,
    "keypoints": 1e-5,
    "box_labels": 0,
    "mask": 0,
    "instance_masks": 0,
}


def annotated(height, width, index, channels=3):
    rng = np.random.default_rng(index)
    count = index % 4
    boxes = np.sort(rng.random((count, 2, 2), np.float32), axis=1).reshape(-1, 4)
    points = np.concatenate([rng.random((count, 3, 2), np.float32), np.ones((count, 3, 1), np.float32)], axis=2)
    masks = rng.integers(0, 9, (count + 1, height, width), np.uint8)
    image = photo(height, width, index, channels)
    return Sample(
        image,
        boxes,
        box_labels=np.arange(count),
        mask=masks[0],
        instance_masks=masks[1:],
        keypoints=points,
        index=index,
    )


def assert_same(tf, pipeline, samples, function="augment", pixels=TOLERANCES["image"]):
    module = load_module(generate(pipeline))
    dicts = [{key: getattr(s, key) for key in TOLERANCES if getattr(s, key) is not None} for s in samples]
    specs = {key: tf.TensorSpec([None] * value.ndim, value.dtype) for key, value in dicts[0].items()}
    pairs = tf.data.Dataset.from_generator(
        lambda: zip(dicts, (s.index for s in samples), strict=True),
        output_signature=(specs, tf.TensorSpec([], tf.int64)),
    )
    results = pairs.map(lambda sample, index: module[function](sample, index, 2), num_parallel_calls=2)
    for sample, theirs in zip(samples, results.as_numpy_iterator(), strict=True):
        ours = (pipeline if function == "augment" else pipeline.for_eval())(sample, 2)
        assert theirs.keys() == specs.keys()
        for key, value in theirs.items():
            np.testing.assert_allclose(
                getattr(ours, key),
                value,
                rtol=0,
                atol=pixels if key == "image" else TOLERANCES[key],
                strict=True,
                err_msg=key,
            )


def test_inception_gives_our_pixels_and_boxes(tf):
    samples = [Sample(photo(187, 250, n, 1 if n % 7 == 0 else 3), TUTORIAL_BOXES[: n % 3], index=n) for n in range(120)]
    assert_same(tf, Pipeline.load("inception"), samples, pixels=1e-5)


@pytest.mark.parametrize("preset", [name for name in PRESETS if "augment" not in name])
@pytest.mark.parametrize("function", ["augment", "prepare_eval"])
def test_presets_agree(tf, preset, function):
    assert_same(tf, Pipeline.load(preset), [annotated(41, 57, n, (3, 1, 4)[n % 3]) for n in range(6)], function)


@pytest.mark.parametrize("name", OPS)
def test_each_op_agrees_on_identical_input(tf, name):
    step = OPS[name].new_step() | ({"layers": 1} if name == "rand_augment" else {})
    count = 60 if OPS[name].family is Family.POLICY else 6
    samples = [annotated(231, 240, n) if count == 6 else annotated(31, 40, n) for n in range(count)]
    assert_same(tf, pipeline_of(step, flip_pairs=[[0, 2]], mask_fill=255), samples, pixels=1e-5)


def values_of(op, name, parameter):
    if isinstance(parameter, Flag):
        return st.booleans() if name != "legacy" else st.just(False)
    if isinstance(parameter, Name):
        return st.lists(st.sampled_from(parameter.names), min_size=1, max_size=2)
    # Sizes stay small, and a crop fits whatever came before. Large factors only magnify rounding.
    low, high = {
        "height": (9, 40),
        "width": (9, 40),
        "top": (0, 3),
        "left": (0, 3),
        "fraction": (0.6, 1),
        "std": (0.5, 1),
    }.get(name, parameter.slider)
    low, high = (
        (9, 40)
        if (op, name) == ("resize_shorter", "size")
        else (150, 160)
        if op == "pad" and low == 9
        else (max(low, 1 if op == "gamma" else low), min(high, 2) if name in ("factor", "gamma") else high)
    )
    one = (
        st.integers(low, high)
        if parameter.whole
        else st.integers(round(low * 100), round(high * 100)).map(lambda n: n / 100)
    )
    one = one.map(lambda value: value * 0.9) if op == "shear" and name in "xy" else one
    two = st.lists(one, min_size=2, max_size=2).map(sorted)
    if isinstance(parameter, Pair):
        return two
    return (
        one | two | two.map(lambda pair: {"choice": pair})
        if parameter.drawn and not isinstance(parameter, Vector)
        else one
    )


def steps_of(op):
    values = {
        name: values_of(op.name, name, parameter) for name, parameter in op.parameters.items() if op.name != "clip"
    }
    step = st.fixed_dictionaries({"op": st.just(op.name), "p": st.sampled_from([1, 1, 0.6]), **values})
    fitting = [{"op": "crop_or_pad", "height": 45, "width": 47}] if op.name in ("crop", "random_crop", "pad") else []
    return step.map(lambda entry: [*fitting, entry])


def pipelines_of(ops, most):
    lists = st.lists(st.one_of([steps_of(op) for op in ops]), max_size=most)
    return lists.map(lambda groups: [step for group in groups for step in group])


SMOOTH = [op for op in OPS.values() if not op.jumps]
# An op with a jump comes first, where both sides give it the very same input.
FIRST = pipelines_of([op for op in OPS.values() if op.jumps and op.name != "rand_augment"], 1)
BRANCHES = st.lists(pipelines_of(SMOOTH, 2), min_size=1, max_size=2).map(
    lambda b: [{"op": "one_of", "branches": b, "p": 0.9}]
)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.tuples(FIRST, pipelines_of(SMOOTH, 4), BRANCHES, pipelines_of(SMOOTH, 2)),
    st.integers(-(2**63), 2**63 - 1),
    st.sampled_from([0, 0.3]),
    st.lists(st.tuples(st.integers(8, 60), st.integers(8, 60)), min_size=5, max_size=5),
)
def test_random_pipelines_agree(tf, groups, seed, min_visible, sizes):
    steps = [step for group in groups for step in group]
    pipeline = pipeline_of(*steps, seed=seed, channels=3, min_visible=min_visible, flip_pairs=[[1, 2]], mask_fill=7)
    assert_same(tf, pipeline, [annotated(*size, index) for index, size in enumerate(sizes)])


def test_it_imports_only_tensorflow_and_holds_only_what_is_used():
    tree = ast.parse(generate(pipeline_of({"op": "invert"}, {"op": "rotate", "degrees": 5, "enabled": False})))
    assert [ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)] == [
        "import tensorflow as tf"
    ]
    assert not {"rotate", "warp", "move", "resize", "one_of"} & {
        node.name for node in tree.body if isinstance(node, ast.FunctionDef)
    }


def test_an_image_alone_is_enough_and_runs_eagerly(tf):
    pipeline = Pipeline.load("inception")
    result = load_module(generate(pipeline))["augment"]({"image": photo()}, 5)
    np.testing.assert_allclose(result["image"], pipeline(Sample(photo(), index=5)).image, atol=1e-5)


def test_a_rounding_error_does_not_turn_a_red_pixel_grey(tf):
    pipeline = pipeline_of({"op": "saturation", "factor": 1.2})
    image = np.float32([[[0.6, 0.35, 0.35]]])
    image[..., 2] = np.nextafter(image[..., 2], np.float32(1))
    theirs = load_module(generate(pipeline))["augment"]({"image": image}, 0)["image"]
    for result in (pipeline(Sample(image)).image, theirs):
        np.testing.assert_allclose(result, [[[0.6, 0.3, 0.3]]], atol=1e-6)  # 0.6 − 1.2 × 0.25
