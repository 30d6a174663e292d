"""Fill colours, weights, random orders, classes, and the steps that see to boxes."""

import math
from collections import Counter

import numpy as np
import pytest

from augment import AugscopeError, Pipeline, Sample, open_dataset
from augment.analysis.strength import at_strength
from augment.interop.tensorflow.codegen import generate
from augment.ops import OPS
from augment.ops.effects import Window
from augment.pipeline.cautions import misread_values
from augment.pipeline.crop_samples import crop_step, lead_in, other_kinds, sample_crops
from augment.pipeline.pipeline import plan_of
from augment.pipeline.sizes import output_size
from tests.making import encoded, folder_of, load_module, photo, pipeline_of

BLACK = Sample(np.zeros((20, 30, 3), np.uint8))
PADDING = {
    "crop_or_pad": {"height": 40, "width": 40},
    "pad": {"height": 40, "width": 40},
    "resize_with_pad": {"height": 40, "width": 40},
    "random_crop_or_pad": {"height": 40, "width": 40},
    "rotate": {"degrees": 40},
    "elastic": {"strength": 1, "cells": 1},
    "scale": {"factor": 0.5},
    "affine": {"scale": 0.5},
    "translate": {"x": 0.5},
    "shear": {"x": 0.5},
    "perspective": {"x": 0.8},
    "zoom_out": {"factor_range": [2, 2]},
}


@pytest.mark.parametrize("name", [op.name for op in OPS.values() if "fill" in op.parameters and not op.is_policy])
def test_a_step_fills_with_a_colour(name):
    pipeline = pipeline_of(OPS[name].new_step() | PADDING.get(name, {}) | {"fill": [0.25, 0.5, 1]}).bind([BLACK])
    np.testing.assert_allclose(np.max([pipeline(BLACK, n).image.max(axis=(0, 1)) for n in range(4)], 0), [0.25, 0.5, 1])


def test_every_step_that_pads_takes_a_fill():
    assert all("fill" in OPS[name].parameters for name in PADDING)
    with pytest.raises(AugscopeError, match="needs 3 channels"):
        pipeline_of({"op": "zoom_out", "fill": [0, 0, 1]})(Sample(np.zeros((4, 4, 1))))


def adding(*deltas):
    return [[{"op": "brightness", "delta": delta}] for delta in deltas]


def test_branches_are_drawn_by_their_weights():
    pipeline = pipeline_of({"op": "one_of", "weights": [1, 0, 3], "branches": adding(0, 1, 2)})
    drawn = Counter(plan_of(pipeline, BLACK, copy).stages[0].values["branch"] for copy in range(4000))
    assert drawn.keys() == {1, 3}
    assert drawn[1] == pytest.approx(1000, abs=100)


def test_every_branch_runs_once_in_every_order():
    pipeline = pipeline_of({"op": "random_order", "branches": adding(1, 2, 3)})
    orders = Counter(tuple(s.values["delta"] for s in plan_of(pipeline, BLACK, n).stages[1:]) for n in range(3000))
    assert {tuple(sorted(order)) for order in orders} == {(1, 2, 3)}
    assert list(orders.values()) == pytest.approx([500] * 6, abs=80)


def test_a_size_that_depends_on_the_order_is_not_known():
    resizes = [{"op": "resize", "height": n, "width": n} for n in (8, 9)]
    assert output_size(pipeline_of({"op": "random_order", "branches": resizes}).steps, (20, 30)) is None
    assert output_size(pipeline_of({"op": "random_order", "branches": [resizes[0], *adding(1)]}).steps, None) == (8, 8)


SIGNS = [
    Sample(BLACK.image, label=n, label_name=name, index=n) for n, name in enumerate(["left", "right", "6", "stop"])
]


@pytest.mark.parametrize(
    ("rule", "runs_on"),
    [
        ({"only_classes": ["left", 3]}, ["left", "stop"]),
        ({"only_classes": 6}, ["6"]),
        ({"except_classes": ["1", "stop"]}, ["left", "6"]),
        ({"only_classes": ["left", "right"], "except_classes": ["right"]}, ["left"]),
    ],
)
def test_a_step_is_limited_to_classes_or_kept_from_them(rule, runs_on):
    unbound = pipeline_of({"op": "invert", **rule})
    for pipeline in (unbound, unbound.bind(SIGNS)):
        assert [sign.label_name for sign in SIGNS if pipeline(sign).image.any()] == runs_on


def test_only_the_boxes_that_are_left_count():
    sample = Sample(BLACK.image, [[0, 0, 0.2, 0.2], [0.8, 0.8, 1, 1]], box_names=("cat", "dog"))
    crop = {"op": "crop", "height": 10, "width": 10}
    results = [pipeline_of(crop, {"op": "invert", "only_classes": name})(sample) for name in ("cat", "dog")]
    assert [result.image.any() for result in results] == [True, False]


def test_classes_change_places_only_when_their_step_runs():
    flip = {"op": "flip_left_right", "p": 0.5, "swap_classes": [["left", "right"]]}
    picture = np.float32([[[1], [0]]])
    arrow = Sample(
        picture,
        [[0, 0, 1, 0.5]],
        label=0,
        label_name="left",
        label_vector=[1, 0, 0],
        box_labels=[7],
        box_names=("left",),
    )
    other = Sample(picture, [[0, 0, 1, 1]], label=1, label_name="right", box_labels=[9], box_names=("right",))
    pipeline = pipeline_of(flip, {"op": "flip_up_down"}).bind([arrow, other])
    results = (pipeline(arrow, copy) for copy in range(20))
    found = {
        (r.image[0, 1, 0], r.label, r.label_name, r.label_vector.argmax(), *r.box_labels, *r.box_names) for r in results
    }
    assert found == {(0, 0, "left", 0, 7, "left"), (1, 1, "right", 1, 9, "right")}
    with pytest.raises(AugscopeError, match=r'id of the class "right".*bind'):
        pipeline_of(flip | {"p": 1})(arrow)


def test_a_swap_with_no_move_is_warned_of_and_strength_makes_none():
    with pytest.warns(UserWarning, match="leaves the picture as it is"):
        pipeline_of({"op": "quarter_turn", "turns": 0, "swap_classes": [[0, 1]]}).bind(SIGNS)(SIGNS[0])
    half_turn = {"op": "rotate", "degrees": 180, "swap_classes": [[6, 9]]}
    assert at_strength(pipeline_of(half_turn), 0.5) == pipeline_of(half_turn | {"p": 0.5})


@pytest.mark.parametrize(
    ("step", "remedy"),
    [
        ({"op": "rotate", "degrees": 5, "fill": 114}, "write 0.447."),
        ({"op": "rotate", "degrees": 5, "fill": [0, 255]}, "write 1."),
        ({"op": "color_jitter", "brightness": 0.4, "contrast": [0.6, 1.4]}, "write [0.6, 1.4]."),
        ({"op": "hsv_gains", "hue": 0.015}, "write [-0.015, 0.015]."),
    ],
)
def test_a_value_in_another_librarys_sense_gets_a_caution(step, remedy):
    (caution,) = misread_values(pipeline_of(step).steps)
    assert caution.remedy.endswith(remedy)


@pytest.mark.parametrize("policy", [name for name, op in OPS.items() if op.is_policy and "fill" in op.parameters])
def test_a_policys_misread_fill_gets_one_caution_on_the_step_that_was_written(policy):
    step = {"op": policy, "id": "mine", "fill": 114}
    (caution,) = misread_values(pipeline_of({"op": "one_of", "branches": [step]}).steps)
    assert (caution.step_id, caution.message) == ("mine", f"{OPS[policy].title} has the fill 114, and white is 1.")
    assert not list(misread_values(pipeline_of({"op": "one_of", "p": 0, "branches": [step]}).steps))


def test_the_eval_steps_keep_a_scaling_that_stands_in_a_random_order():
    pipeline = pipeline_of({"op": "random_order", "branches": [{"op": "standardize"}, {"op": "flip_up_down"}]})
    assert [step.op for step in pipeline.for_eval().steps] == ["standardize"]


def test_a_masks_ids_change_places_only_where_there_is_no_other_class(tf):
    pipeline = pipeline_of({"op": "flip_left_right", "swap_classes": [[1, 2]]})
    augment, sample = (
        load_module(generate(pipeline))["augment"],
        {"image": np.zeros((1, 3, 1)), "mask": np.uint8([[1, 0, 0]])},
    )
    assert pipeline(Sample(**sample)).mask.tolist() == augment(sample, 0)["mask"].numpy().tolist() == [[0, 0, 2]]
    with pytest.warns(UserWarning, match="the ids in the mask do not"):
        assert pipeline(Sample(**sample, label=0)).mask.tolist() == [[0, 0, 1]]
    assert augment(sample | {"label": 0}, 0)["mask"].numpy().tolist() == [[0, 0, 1]]


def test_an_id_that_the_mask_cannot_hold_is_refused(tf):
    pipeline = pipeline_of({"op": "flip_left_right", "swap_classes": [[1, 300]]})
    sample = {"image": np.zeros((1, 3, 1)), "mask": np.uint8([[1, 0, 0]])}
    with pytest.raises(AugscopeError, match="300, which a mask of uint8 cannot hold"):
        pipeline(Sample(**sample))
    with pytest.raises(ValueError, match="cannot hold"):
        load_module(generate(pipeline))["augment"](sample, 0)


def test_an_id_is_refused_where_the_files_count_from_zero(tmp_path):
    files = {
        "data.yaml": "names: [stop, left, right]",
        "images/a.jpg": encoded(photo()),
        "labels/a.txt": "1 .5 .5 .2 .2",
    }
    dataset = open_dataset(str(folder_of(tmp_path, files)))
    by_id, by_name = (
        pipeline_of({"op": "flip_left_right", "swap_classes": [pair]}).bind(dataset)
        for pair in ([1, 2], ["left", "right"])
    )
    with pytest.raises(AugscopeError, match='In the files, 1 is "left"'):
        by_id(dataset[0])
    assert list(by_name(dataset[0]).box_names) == ["right"]


def test_a_class_that_is_not_there_is_named():
    pipeline = pipeline_of({"op": "invert", "except_classes": ["rihgt"], "p": 0.001})
    for attempt in (lambda: pipeline.bind(SIGNS)(SIGNS[0]), lambda: generate(pipeline.bind(SIGNS))):
        with pytest.raises(AugscopeError, match=r'step 1 \(invert\): there is no class "rihgt". Did you mean "right"'):
            attempt()
    with pytest.raises(AugscopeError, match="no labels"):
        pipeline.bind([BLACK])(BLACK)
    with pytest.raises(AugscopeError, match='Give the id of "rihgt", or name a source'):
        generate(pipeline)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"op": "rotate", "degrees": 1, "fill": [114, 114, 114]}, r"Write \[0.447, 0.447, 0.447\]"),
        ({"op": "one_of", "weights": [1], "branches": adding(0, 1)}, "1 numbers for 2 branches"),
        ({"op": "one_of", "weights": [0, 0], "branches": adding(0, 1)}, "all 0"),
        ({"op": "random_order", "branches": adding(*range(9))}, "9 branches, over the limit of 8"),
        ({"op": "transpose", "swap_classes": ["left", "right"]}, "lists pairs"),
        ({"op": "transpose", "swap_classes": [[1, 2], ["2", 3]]}, "names a class twice"),
        ({"op": "hue", "delta": 0.1, "swap_classes": [[1, 2]]}, "mirrors or turns"),
        ({"op": "zoom_out", "fill": "red"}, r"takes a grey level or \[red, green, blue\]"),
        ({"op": "invert", "only_classes": [False]}, "Put it in quotes"),
        ({"op": "invert", "only_class": ["a"]}, 'Did you mean "only_classes"'),
    ],
)
def test_a_wrong_option_is_refused(step, message):
    with pytest.raises(AugscopeError, match=message):
        pipeline_of(step)


def test_the_options_are_saved_and_read_again(tmp_path):
    flip = {"op": "flip_up_down", "swap_classes": [["no", 6]], "only_classes": ["6"]}
    order = {"op": "random_order", "branches": [flip, {"op": "zoom_out", "fill": [0, 0.5, 1]}]}
    pipeline = pipeline_of({"op": "one_of", "weights": [1, 2], "branches": [[], order], "except_classes": [1]})
    pipeline.save(tmp_path / "p.yaml")
    assert Pipeline.load(tmp_path / "p.yaml") == pipeline


def test_boxes_under_a_size_are_dropped():
    boxes = np.float32([[0, 0, 3, 50], [0, 0, 50, 2.9], [7, 7, 10, 10]]) / 70
    sample = Sample(np.zeros((70, 70, 1)), boxes, box_names=tuple("abc"))
    assert pipeline_of({"op": "drop_small_boxes", "min_side": 3})(sample).box_names == ("a", "c")


@pytest.mark.parametrize(
    ("shape", "known", "side"),
    [
        (None, "polygons", 40 * math.sqrt(2)),
        ("ellipse", "polygons", 40),
        ("outline", "polygons", 40 / math.sqrt(2)),
        ("outline", "instance_masks", 40 / math.sqrt(2)),
        ("outline", "name", 40 * math.sqrt(2)),
    ],
)
def test_a_turned_box_is_refitted_on_request(shape, known, side):
    """The object is a diamond in a box of 40 pixels, and is turned twice."""
    rows, columns = np.mgrid[:100, :100] - 49.5
    outlines = {"polygons": [[[[0.3, 0.5], [0.5, 0.7], [0.7, 0.5], [0.5, 0.3]]]], "name": "bare"}
    outlines["instance_masks"] = (abs(rows) + abs(columns) < 20)[None].astype(np.uint8)
    sample = Sample(np.zeros((100, 100, 1)), [[0.3, 0.3, 0.7, 0.7]], **{known: outlines[known]})
    steps = [
        {"op": "rotate", "degrees": 45},
        {"op": "quarter_turn"},
        *[{"op": "refit_boxes", "shape": shape}] * bool(shape),
    ]
    (box,) = pipeline_of(*steps)(sample).boxes * 100
    np.testing.assert_allclose(box[2:] - box[:2], side, atol=2 if known == "instance_masks" else 1e-3)


def test_a_refit_drops_a_box_whose_object_was_cropped_away():
    sample = Sample(np.zeros((10, 10, 1)), [[0, 0, 1, 1]], polygons=[[[[0, 1], [1, 0], [1, 1]]]])
    crop = {"op": "crop", "height": 4, "width": 4}
    assert [len(pipeline_of(crop, *more)(sample).boxes) for more in ([], [{"op": "refit_boxes"}])] == [1, 0]


@pytest.mark.parametrize(
    ("step", "settings", "expected"),
    [
        ({"op": "resize"}, {}, ("bilinear", False)),
        ({"op": "resize"}, {"eval_keeps_method": True}, ("bicubic", True)),
        ({"op": "random_resized_crop"}, {}, ("bicubic", True)),
    ],
)
def test_the_default_eval_steps_keep_the_method_except_in_a_config_of_release_1(step, settings, expected):
    pipeline = pipeline_of(step | {"height": 8, "width": 9, "method": "bicubic", "antialias": True}, **settings)
    (resize,) = pipeline.for_eval().steps
    assert (resize.values["height"], resize.values["method"], resize.values["antialias"]) == (8, *expected)


@pytest.mark.parametrize(
    ("preset", "training", "held_out"),
    [
        ("imagenet", 176, 224),
        ("deit", 224, 224),
        ("yolo", 640, 640),
        ("ssd", 300, 300),
        ("large_scale_jitter", 1024, 1024),
    ],
)
def test_a_preset_has_its_sizes_at_any_strength(preset, training, held_out):
    sample = Sample(photo(), [[0.2, 0.2, 0.7, 0.8]], label=1)
    pipeline = Pipeline.load(preset).bind([sample])
    assert output_size(pipeline.steps, None) == (training, training)
    assert {at_strength(pipeline, strength)(sample).image.shape for strength in (0, 1, 2)} == {(training, training, 3)}
    assert pipeline.for_eval()(sample).image.shape == (held_out, held_out, 3)


@pytest.mark.parametrize("kind", [op.name for op in other_kinds(pipeline_of())])
def test_every_kind_of_crop_is_sampled_where_it_lies_on_the_original(kind):
    rows, columns = (np.mgrid[:300, :400] + 0.5) / [[[300]], [[400]]]
    sample = Sample(np.dstack([rows, columns]), [[0.3, 0.3, 0.7, 0.7]])
    pipeline = pipeline_of({"op": "resize", "height": 280, "width": 260}, crop_step(pipeline_of(), kind).entry())
    assert lead_in(pipeline, crop_step(pipeline)) == (pipeline.steps[:1], False)
    assert Window in OPS[kind].returns
    for copy, crop in enumerate(sample_crops(pipeline, sample, 4, draws=4)["shown"]):
        image, (top, left, height, width) = pipeline(sample, copy).image, crop["window"]
        shown = image[image.any(axis=2)]
        expected = np.clip([top, left, top + height, left + width], 0, 1)
        np.testing.assert_allclose([*shown.min(axis=0), *shown.max(axis=0)], expected, atol=0.01)
