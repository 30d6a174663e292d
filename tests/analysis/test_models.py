import json
import sys

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from augment import AugscopeError, Pipeline
from augment.analysis.models.trial import run_trial
from tests.making import augscope, encoded, open_records, photo, pipeline_of, write_records


def quiet(done, total):
    pass


def brightness_model(path, shape=("n", 3, 8, 8)):
    """Says class 1 if the picture's mean is above a half."""
    size = int(np.prod(shape[1:]))
    weights, bias = np.float32([[0, 1 / size]] * size), np.float32([0.5, 0])
    nodes = [helper.make_node("Flatten", ["x"], ["flat"]), helper.make_node("Gemm", ["flat", "w", "b"], ["y"])]
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, sides)]
        for name, sides in (("x", shape), ("y", ["n", 2]))
    ]
    graph = helper.make_graph(
        nodes, "brightness", *ends, [numpy_helper.from_array(weights, "w"), numpy_helper.from_array(bias, "b")]
    )
    path.write_bytes(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()
    )
    return str(path)


def greys(path, label=lambda n: n % 2, count=10):
    images = [encoded(np.full((16, 16, 3), (102, 153)[n % 2], np.uint8), "PNG") for n in range(count)]
    return write_records(
        path, [{"image": image} | ({"label": label(n)} if label else {}) for n, image in enumerate(images)]
    )


@pytest.mark.parametrize(
    ("label", "count", "message"),
    [(None, 60, "needs a class for each picture"), (lambda n: 1, 60, "two classes"), (lambda n: n % 2, 9, "too few")],
)
def test_a_trial_says_what_it_lacks(tmp_path, label, count, message):
    with pytest.raises(AugscopeError, match=message):
        run_trial(open_records(greys(tmp_path / "a", label, count)), pipeline_of(), quiet)


def test_a_missing_extra_names_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.neural_network", None)
    with pytest.raises(AugscopeError, match=r'pip install "augscope\[trial\]"'):
        run_trial(open_records("sample:digits"), pipeline_of(), quiet)


def test_a_pipeline_that_changes_nothing_is_within_the_noise(tmp_path):
    records = [{"image": encoded(photo(120, 160, n)), "label": n % 4} for n in range(60)]
    found = run_trial(open_records(write_records(tmp_path / "a", records)), Pipeline.load("eval"), quiet, epochs=2)
    assert found.arms[0].curves.tolist() == found.arms[1].curves.tolist()
    assert "within the noise" in found.verdict()


@pytest.mark.long
def test_shifts_help_on_digits():
    found = json.loads(augscope("trial", "sample:digits", "--pipeline", "digits", "--json").stdout)
    assert len(found["baseline"]["runs"]) == 3
    assert 0.9005 <= found["baseline"]["mean"] <= found["augmented"]["mean"] - 0.015


@pytest.mark.long
def test_up_down_flips_do_not_help_on_digits():
    found = run_trial(
        open_records("sample:digits"), pipeline_of({"op": "flip_up_down", "p": 0.5}), quiet, seeds=1, epochs=8
    )
    assert found.arms[1].mean <= found.arms[0].mean


@pytest.mark.parametrize(
    ("op", "remedy"), [("invert", "Add it to eval_steps."), ("flip_up_down", 'Give it a chance, such as "p: 0.5".')]
)
def test_a_fixed_step_that_held_out_data_lacks_is_named(tmp_path, op, remedy):
    pipeline = pipeline_of({"op": "drop_small_boxes"}, {"op": op})
    found = run_trial(open_records(greys(tmp_path / "a", count=60)), pipeline, quiet, epochs=1)
    assert (
        f"{pipeline.steps[1].title} always runs in training, but held-out pictures do not get it. {remedy}"
        in found.verdict()
    )


def test_a_trial_takes_the_classes_minus_one_and_one(tmp_path):
    source = greys(tmp_path / "a.tfrecord", lambda n: (-1, 1)[n % 2], count=60)
    found = run_trial(open_records(source), pipeline_of(), quiet, epochs=1)
    assert (found.trained_on, found.held_out) == (48, 12)


def test_a_trial_leaves_out_records_that_are_marked_as_unlabelled(tmp_path):
    greys(tmp_path / "train.tfrecord", count=60)
    greys(tmp_path / "test.tfrecord", lambda n: -1, count=20)
    found = run_trial(open_records(tmp_path), pipeline_of(), quiet, epochs=1)
    assert (found.trained_on, found.held_out) == (48, 12)
