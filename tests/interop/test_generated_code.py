"""The generated module, run in a parallel tf.data map with no static shape, against our own run."""

import ast
import os
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from augment import Pipeline, Sample
from augment.formats.tfrecord.tensorflow_parser import Parsing
from augment.interop.tensorflow import dataset_code
from augment.interop.tensorflow.codegen import generate
from augment.ops import OPS
from augment.ops.effects import Recolor
from augment.ops.parameters import Flag, Name, Pair
from augment.pipeline.config import PRESETS
from augment.pipeline.entries import can_swap_classes
from augment.pipeline.steps import mixes
from tests.making import TUTORIAL_BOXES, load_module, open_records, photo, pipeline_of, write_records

WITH_A_POLICY = ("rand_augment", "trivial_augment", "imagenet", "deit")
"""After a resize, its steps' jumps would magnify the rounding."""
TOLERANCES = {
    "image": 1e-4,
    "boxes": 1e-5,
    "keypoints": 1e-5,
    "oriented_boxes": 1e-5,
    "polygons": 1e-5,
    "layers": 1e-4,
    "box_labels": 0,
    "box_fields": 0,
    "fields": 0,
    "label": 0,
    "label_vector": 1e-6,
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
        polygons=[[rng.uniform(-0.2, 1.2, (3 + 2 * n, 2)) for n in range((row + index) % 3)] for row in range(count)],
        oriented_boxes=rng.random((count, 4, 2)),
        label=np.int64(index % 3),
        label_vector=rng.random(3),
        layers={"depth": image[..., 0] / np.float32(255), "parts": rng.integers(0, 999, (height, width, 2), np.int16)},
        fields={"id": np.int64(index)},
        box_fields={"area": rng.random(count)},
        index=index,
    )


def quick_to_trace(sample):
    """Polygons treble the time that tracing takes, and maps double it."""
    return replace(sample, polygons=None, mask=None, instance_masks=None, layers={})


def as_tensors(tf, sample):
    """The sample's dict, and a spec for it that has no static shape."""
    given = {key: getattr(sample, key) for key in TOLERANCES.keys() - {"polygons"}}
    given = {key: value for key, value in given.items() if isinstance(value, np.ndarray | np.int64) or value}
    specs = tf.nest.map_structure(lambda value: tf.TensorSpec([None] * value.ndim, value.dtype), given)
    if sample.polygons is not None:
        lists = [[piece.tolist() for piece in pieces] for pieces in sample.polygons]
        given["polygons"] = tf.ragged.constant(lists, tf.float32, ragged_rank=2, inner_shape=(2,))
        specs["polygons"] = tf.RaggedTensorSpec([None, None, None, 2], tf.float32, ragged_rank=2)
    return given, specs


def assert_close(ours, theirs, tolerance, what):
    if isinstance(theirs, dict):
        assert theirs.keys() == ours.keys(), what
        for name in theirs:
            assert_close(ours[name], theirs[name], tolerance, f"{what} {name}")
    elif isinstance(ours, tuple):
        for mine, other in zip(ours, theirs, strict=True):
            assert_close(mine, other, tolerance, what)
    else:
        np.testing.assert_allclose(ours, theirs.numpy(), rtol=0, atol=tolerance, strict=True, err_msg=what)


def pool_of(tf, dicts, specs):
    """Its samples have no static shape either."""

    def unshaped(value, spec):
        if isinstance(value, tf.RaggedTensor):
            splits = [tf.compat.v1.placeholder_with_default(own, [None]) for own in value.nested_row_splits]
            return tf.RaggedTensor.from_nested_row_splits(value.flat_values, splits, validate=False)
        return tf.compat.v1.placeholder_with_default(value, spec.shape)

    def fetch(place):
        return tf.switch_case(
            tf.cast(place, tf.int32), [partial(tf.nest.map_structure, unshaped, d, specs) for d in dicts]
        )

    return {"size": len(dicts), "fetch": fetch, "classes": 3}


def assert_same(tf, pipeline, samples, function="augment", pixels=TOLERANCES["image"]):
    module = load_module(generate(pipeline := pipeline.bind(samples)))
    dicts, (specs, *_) = zip(*(as_tensors(tf, sample) for sample in samples), strict=True)
    pairs = tf.data.Dataset.from_generator(
        lambda: zip(dicts, (s.index for s in samples), strict=True),
        output_signature=(specs, tf.TensorSpec([], tf.int64)),
    )
    more = {"pool": pool_of(tf, dicts, specs)} if function == "augment" and mixes(pipeline.steps) else {}
    results = pairs.map(lambda sample, index: module[function](sample, index, 2, **more), num_parallel_calls=2)
    for sample, theirs in zip(samples, results, strict=True):
        ours = (pipeline if function == "augment" else pipeline.for_eval())(sample, 2)
        assert theirs.keys() == specs.keys()
        for key, value in theirs.items():
            assert_close(getattr(ours, key), value, pixels if key == "image" else TOLERANCES[key], key)


def test_inception_gives_our_pixels_and_boxes(tf):
    samples = [Sample(photo(187, 250, n, 1 if n % 7 == 0 else 3), TUTORIAL_BOXES[: n % 3], index=n) for n in range(120)]
    assert_same(tf, Pipeline.load("inception"), samples, pixels=1e-5)


@pytest.mark.parametrize("preset", [name for name in PRESETS if name not in WITH_A_POLICY])
@pytest.mark.parametrize("function", ["augment", "prepare_eval"])
@pytest.mark.long
def test_presets_agree(tf, preset, function):
    samples = [annotated(41, 57, n, (3, 1, 4)[n % 3]) for n in range(6)]
    assert_same(tf, Pipeline.load(preset), list(map(quick_to_trace, samples)), function)


@pytest.mark.slow
@pytest.mark.parametrize("name", OPS)
def test_each_op_agrees_on_identical_input(tf, name):
    step = OPS[name].new_step() | ({"layers": 1} if "layers" in OPS[name].parameters else {})
    count = 60 if OPS[name].is_policy else 6
    samples = [annotated(231, 240, n) if count == 6 else annotated(31, 40, n) for n in range(count)]
    if not OPS[name].returns - {Recolor}:
        samples = list(map(quick_to_trace, samples))
    assert_same(tf, pipeline_of(step, flip_pairs=[[0, 2]], mask_fill=255), samples, pixels=1e-5)


# Sizes stay small, and a crop fits whatever came before. Large factors only magnify rounding.
SPANS = {
    **dict.fromkeys(("height", "width", "resize_shorter.size", "resize_longer.size", "mosaic.size"), (9, 40)),
    **dict.fromkeys(("top", "left"), (0, 3)),
    **dict.fromkeys(("pad.height", "pad.width"), (150, 160)),
    **dict.fromkeys(("shear.x", "shear.y"), (-0.9, 0.9)),
    **dict.fromkeys(("tilt_x", "tilt_y"), (-0.4, 0.4)),
    **dict.fromkeys(("factor_range", "gamma.gamma"), (1, 2)),
    "fraction": (0.6, 1),
    "std": (0.5, 1),
    "scale_range": (0.5, 1),
    "min_side": (0, 8),
    "cells": (1, 6),
}


def values_of(op, name, parameter):
    if isinstance(parameter, Flag):
        return st.booleans() if name != "legacy" else st.just(False)
    if isinstance(parameter, Name):
        return st.lists(st.sampled_from(parameter.names), min_size=1, max_size=2 if OPS[op].returns else 1)
    low, high = SPANS.get(f"{op}.{name}", SPANS.get(name, parameter.slider))
    high = min(high, 2) if name == "factor" else high
    hundredths = st.integers(round(low * 100), round(high * 100)).map(lambda n: n / 100)
    one = st.integers(low, high) if parameter.whole else hundredths
    two = st.lists(one, min_size=2, max_size=2).map(sorted)
    if isinstance(parameter, Pair):
        return two
    drawn = one | two | two.map(lambda pair: {"choice": pair}) if parameter.drawn else one
    return drawn | st.lists(one, min_size=3, max_size=3) if parameter.colour else drawn


RULES = st.sampled_from([{}, {}, {}, {"only_classes": [1, 2]}, {"except_classes": [0]}])


def steps_of(op):
    values = {
        name: values_of(op.name, name, parameter) for name, parameter in op.parameters.items() if op.name != "clip"
    }
    values |= {"swap_classes": st.sampled_from([[], [[0, 2]]])} if can_swap_classes(op.name) else {}
    step = st.fixed_dictionaries({"op": st.just(op.name), "p": st.sampled_from([1, 1, 0.6]), **values})
    fitting = [{"op": "crop_or_pad", "height": 45, "width": 47}] if op.name in ("crop", "random_crop", "pad") else []
    return st.builds(lambda entry, rules: [*fitting, entry | rules], step, RULES)


def pipelines_of(ops, most, least=0):
    lists = st.lists(st.one_of([steps_of(op) for op in ops]), min_size=least, max_size=most)
    return lists.map(lambda groups: [step for group in groups for step in group])


def branching(kind, branches):
    weights = {"weights": list(range(1, len(branches) + 1))} if kind == "weighted" else {}
    return [{"op": "one_of" if weights else kind, "branches": branches, "p": 0.9, **weights}]


SMOOTH = [op for op in OPS.values() if not (op.discontinuous or op.partners)]
MIXING = [op for op in OPS.values() if op.partners]
# An op with a jump comes first, where both sides give it the very same input.
FIRST = pipelines_of([op for op in OPS.values() if op.discontinuous and "layers" not in op.parameters], 1)
KINDS = st.sampled_from(["one_of", "weighted", "random_order"])
BRANCHES = st.builds(branching, KINDS, st.lists(pipelines_of(SMOOTH, 2), min_size=1, max_size=2))
PAIRING = pipelines_of([op for op in MIXING if op.partners == 1], 1)
EXAMPLES = int(os.environ.get("AUGSCOPE_RANDOM_PIPELINES", 8))
AS_PROPERTY = {"derandomize": True, "deadline": None, "database": None, "phases": [Phase.generate]}
CIRCUMSTANCES = (
    st.integers(-(2**63), 2**63 - 1),
    st.sampled_from([0, 0.3]),
    st.lists(st.tuples(st.integers(8, 60), st.integers(8, 60)), min_size=5, max_size=5),
    st.sampled_from([False, False, False, True]),  # Polygons treble the time that tracing takes.
)


def assert_pipeline_agrees(tf, groups, seed, min_visible, sizes, with_polygons):
    steps = [step for group in groups for step in group]
    pipeline = pipeline_of(*steps, seed=seed, channels=3, min_visible=min_visible, flip_pairs=[[1, 2]], mask_fill=7)
    samples = [annotated(*size, index) for index, size in enumerate(sizes)]
    # A random vector would have every class.
    samples = [replace(sample, label_vector=np.eye(3)[sample.label]) for sample in samples]
    assert_same(tf, pipeline, samples if with_polygons else [replace(sample, polygons=None) for sample in samples])


@pytest.mark.long
@settings(max_examples=EXAMPLES, **AS_PROPERTY)
@given(st.tuples(FIRST, pipelines_of(SMOOTH, 4), BRANCHES, pipelines_of(SMOOTH, 2)), *CIRCUMSTANCES)
def test_random_pipelines_agree(tf, groups, seed, min_visible, sizes, with_polygons):
    assert_pipeline_agrees(tf, groups, seed, min_visible, sizes, with_polygons)


@pytest.mark.long
@settings(max_examples=EXAMPLES // 2, **AS_PROPERTY)
@given(st.tuples(pipelines_of(SMOOTH, 1), pipelines_of(MIXING, 1, 1), PAIRING, pipelines_of(SMOOTH, 2)), *CIRCUMSTANCES)
def test_random_pipelines_that_mix_agree(tf, groups, seed, min_visible, sizes, with_polygons):
    assert_pipeline_agrees(tf, groups, seed, min_visible, sizes, with_polygons)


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


def test_the_module_has_no_annotations_and_keeps_its_comments():
    code = generate(pipeline_of({"op": "saturation", "factor": 2}, {"op": "rotate", "degrees": 5}))
    nodes = list(ast.walk(ast.parse(code)))
    assert not [node for node in nodes if getattr(node, "annotation", None) or getattr(node, "returns", None)]
    assert "def saturation(image, factor):\n    # TensorFlow turns a red pixel grey" in code


def test_polygons_may_be_ragged_in_their_last_dimension_too(tf):
    triangle = [[0.0, 0.0], [0.5, 0.25], [0.0, 0.25]]
    sample = {"image": photo(), "boxes": [[0, 0, 0.5, 0.25]], "polygons": tf.ragged.constant([[triangle]])}
    result = load_module(generate(pipeline_of({"op": "flip_left_right"})))["augment"](sample, 0)
    assert result["polygons"].to_list() == [[[[0, 1], [0.5, 0.75], [0, 0.75]]]]


def test_a_layer_of_another_size_than_the_picture_is_refused(tf):
    augment = load_module(generate(pipeline_of({"op": "transpose"})))["augment"]
    with pytest.raises(tf.errors.InvalidArgumentError, match='"depth" is not the size of the picture'):
        augment({"image": photo(4, 6), "layers": {"depth": np.zeros((6, 4))}}, 0)


def test_batches_pad_the_targets_and_leave_the_rest_to_samples(tf, tmp_path, monkeypatch):
    path = write_records(tmp_path / "data", [{"count": 1}, {"count": 2}])
    corners = "tf.tile([[[0.0, 0.0], [0.0, 0.5], [0.5, 0.5], [0.5, 0.0]]], [count, 1, 1])"
    fields = {
        "image": "tf.zeros([4, 6, 3])",
        "boxes": "tf.tile([[0.0, 0.0, 0.5, 0.5]], [count, 1])",
        "oriented_boxes": corners,
        "polygons": f"tf.RaggedTensor.from_tensor({corners}[:, None], ragged_rank=2)",
        "label_vector": "tf.one_hot(count, 3)",
        "layers": {"depth": "tf.ones([4, 6])"},
        "fields": {"name": "tf.strings.as_string(count)"},
        "box_fields": {"area": "tf.range(count)"},
    }
    specs, statements = {"count": "tf.io.FixedLenFeature([], tf.int64)"}, ['count = features["count"]']
    parsing = Parsing({"data": [(str(path), "", 0)]}, {"data": 2}, specs, statements, fields)
    monkeypatch.setattr(dataset_code, "parsing_code", lambda *_: parsing)
    module = load_module(
        dataset_code.generate_with_source(pipeline_of({"op": "transpose", "p": 0.999}), open_records(path))
    )

    module["INCLUDE"] = ["polygons", "layers"]
    _, last = module["samples"]()
    assert last["polygons"].to_list() == [[[[0, 0], [0.5, 0], [0.5, 0.5], [0, 0.5]]]] * 2
    assert (last["fields"]["name"].numpy(), last["box_fields"]["area"].numpy().tolist()) == (b"2", [0, 1])
    ((images, targets),) = module["dataset"](batch_size=2)
    assert images.shape == (2, 6, 4, 3)
    assert tf.nest.map_structure(lambda tensor: tensor.shape.as_list(), targets) == {
        "boxes": [2, 2, 4],
        "oriented_boxes": [2, 2, 4, 2],
        "label_vector": [2, 3],
    }
