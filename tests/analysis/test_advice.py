"""Advice on sets in which it is known what each step destroys."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from augment import Pipeline
from augment.analysis.advice import summary
from augment.analysis.advice.advising import advise, diagnose
from augment.analysis.advice.budgets import Budgets
from augment.analysis.advice.evidence import Evidence
from augment.analysis.probe.probing import Probe
from augment.analysis.statistics.measuring import sample_records
from augment.jobs.probe import ProbeRequest
from augment.pipeline.sizes import output_size
from augment.storage.source import Source
from tests.analysis import planted
from tests.making import augscope, detection_record, encoded, open_records, pipeline_of, write_records

HUE, FLIP = {"op": "hue", "delta": [-0.5, 0.5]}, {"op": "flip_left_right", "p": 0.5}
GENTLE = {"op": "brightness", "delta": [-0.05, 0.05]}
NORMALIZE = {"op": "normalize", "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}


def quiet(done, total):
    pass


def evidence_on(source, backbone=None, **budgets):
    dataset = open_records(source)
    return Evidence(
        dataset, sample_records(dataset), Budgets(**budgets), backbone and Probe(dataset, backbone, 300, quiet)
    )


def verdicts(advice):
    steps = summary.as_json(advice, [])["steps"]
    return {step["id"]: (step["verdict"], *sorted(step["classes"])) for step in steps}


def assert_is_cured(advice):
    again = diagnose(advice.evidence, replace(advice.cured, seed=77))
    assert not any(step.judgement.guilty for step in again.steps)
    for step in again.steps:
        for loss in step.judgement.losses:
            assert all(rate.value - rate.error / 2 <= loss.budget for rate in (loss.overall, *loss.by_class.values()))


@pytest.fixture(scope="module")
def on_signs(signs, backbone):
    return evidence_on(signs, backbone)


def test_hue_is_named_where_colour_is_the_class_and_a_flip_where_direction_is(on_signs):
    advice = advise(on_signs, pipeline_of(HUE, FLIP, GENTLE, NORMALIZE))
    assert verdicts(advice) == {
        "hue": ("too_strong", "green", "red"),
        "flip_left_right": ("too_strong", "left", "right"),
        "brightness": ("fine",),
        "normalize": ("fine",),
    }
    hue, flip, brightness, _ = advice.cured.steps
    # Red and green are a third of the circle apart, so they meet at a sixth.
    assert 1 / 8 <= hue.values["delta"].high == -hue.values["delta"].low <= 1 / 5
    assert (flip.p, flip.rules.except_classes, brightness) == (0.5, ("left", "right"), advice.pipeline.steps[2])
    assert_is_cured(advice)


def test_a_half_turn_is_named_on_six_and_nine_and_is_not_made_a_smaller_turn(tmp_path, backbone):
    evidence = evidence_on(planted.figures(tmp_path, each=30), backbone)
    advice = advise(evidence, pipeline_of({"op": "rotate", "degrees": 180, "p": 0.5}, GENTLE))
    assert verdicts(advice) == {"rotate": ("too_strong", "6", "9"), "brightness": ("fine",)}
    assert (advice.cured.steps[0].values["degrees"], advice.cured.steps[0].rules.except_classes) == (180, ("6", "9"))
    assert_is_cured(advice)
    swapping = pipeline_of({"op": "rotate", "degrees": 180, "p": 0.5, "swap_classes": [[6, 9]]})
    assert verdicts(diagnose(evidence, swapping)) == {"rotate": ("fine",)}


@pytest.fixture(scope="module")
def on_marks(tmp_path_factory, backbone):
    return evidence_on(planted.marks(tmp_path_factory.mktemp("marks")), backbone)


@pytest.mark.parametrize(
    "steps",
    [
        [{"op": "random_resized_crop", "id": "tight", "height": 64, "width": 64, "area_range": [0.05, 0.3]}],
        [{"op": "random_crop", "id": "tight", "height": 40, "width": 40}],
        [
            {"op": "resize", "height": 128, "width": 128},
            {"op": "random_crop", "id": "tight", "height": 48, "width": 48},
        ],
        [{"op": "central_crop", "id": "tight", "fraction": 0.3}, {"op": "resize", "height": 64, "width": 64}],
    ],
    ids=lambda steps: "+".join(step["op"] for step in steps),
)
def test_a_tight_crop_is_named_where_a_small_mark_is_the_class(on_marks, steps):
    advice = advise(on_marks, pipeline_of(*steps, FLIP))
    verdict, *classes = verdicts(advice)["tight"]
    assert (verdict, "marked" in classes, "striped" in classes) == ("too_strong", True, False)
    assert output_size(advice.cured.steps, None) == output_size(advice.pipeline.steps, None)
    assert_is_cured(advice)
    # By the mark's own colour, and not by the probe.
    marked = [sample for sample in on_marks.dataset if sample.label_name == "marked"]
    shown = [(advice.cured(sample, copy).image[..., 0] > 0.7).any() for sample in marked for copy in range(100, 105)]
    assert np.mean(shown) >= 0.9


def test_a_resize_that_leaves_too_few_pixels_is_probed_against_the_stored_pictures(on_signs, signs):
    def resizing_to(side):
        return pipeline_of({"op": "resize", "height": side, "width": side})

    advice = advise(on_signs, resizing_to(1))
    verdict, *classes = verdicts(advice)["resize"]
    # One pixel has a colour, but no direction.
    assert verdict == "too_strong" and {"left", "right"} & set(classes) and "red" not in classes
    assert "larger size" in summary.other_remedy(advice, advice.steps[0])
    assert verdicts(diagnose(on_signs, resizing_to(40))) == {"resize": ("fine",)}
    assert verdicts(diagnose(evidence_on(signs), resizing_to(1))) == {"resize": ("unsure",)}
    assert verdicts(diagnose(evidence_on(signs), resizing_to(64))) == {"resize": ("fine",)}


@pytest.mark.long
def test_twenty_harmless_pipelines_raise_at_most_one_alarm(on_signs):
    harmless = [
        GENTLE,
        {"op": "hue", "delta": [-0.05, 0.05]},
        {"op": "flip_up_down", "p": 0.5},
        {"op": "rotate", "degrees": [-12, 12]},
        {"op": "contrast", "factor": [0.8, 1.2]},
        {"op": "gaussian_noise", "stddev": [0, 0.03]},
        {"op": "translate", "x": [-0.06, 0.06], "y": [-0.06, 0.06]},
        {"op": "random_resized_crop", "height": 64, "width": 64, "area_range": [0.8, 1]},
    ]
    found = []
    for seed in range(20):
        steps = [harmless[place] for place in np.random.default_rng(seed).choice(len(harmless), 2, replace=False)]
        found.append([step.judgement.verdict for step in diagnose(on_signs, pipeline_of(*steps, seed=seed)).steps])
    assert sum("too_strong" in own for own in found) <= 1
    assert np.mean(np.array(found) == "fine") > 0.8


def test_only_the_guilty_number_of_a_step_is_narrowed(on_signs):
    step = {"op": "color_jitter", "brightness": [0.9, 1.1], "hue": [-0.5, 0.5]}
    entry = advise(on_signs, pipeline_of(step)).cured.to_config()["steps"][0]
    assert entry["brightness"] == [0.9, 1.1]
    assert entry["hue"][1] <= 1 / 5


def test_a_step_that_branches_repeat_is_judged_and_changed_as_one(on_signs):
    choice = {"op": "one_of", "branches": [[HUE, GENTLE], [GENTLE, HUE], [HUE]]}
    advice = advise(on_signs, pipeline_of(choice, FLIP | {"enabled": False}), by_class=True)
    found = verdicts(advice)
    assert {found[name] for name in ("one_of", "hue", "hue_2", "hue_3")} == {("too_strong", "green", "red")}
    assert found["flip_left_right"] == found["brightness_2"] == ("fine",)
    hues = [step for branch in advice.cured.steps[0].branches for step in branch if step.op == "hue"]
    assert [(step.values["delta"].high, step.rules.except_classes) for step in hues] == 3 * [(0.5, ("green", "red"))]


def test_a_flip_that_always_runs_is_as_harmful_and_a_rare_one_is_within_the_budget(on_signs):
    assert verdicts(diagnose(on_signs, pipeline_of(FLIP | {"p": 1})))["flip_left_right"][0] == "too_strong"
    assert verdicts(diagnose(on_signs, pipeline_of(FLIP | {"p": 0.02})))["flip_left_right"][0] == "fine"


def test_the_objects_of_a_detection_set_are_probed(tmp_path, backbone):
    advice = advise(evidence_on(planted.scenes(tmp_path, 40), backbone), pipeline_of(HUE, FLIP))
    assert verdicts(advice) == {
        "hue": ("too_strong", "green", "red"),
        "flip_left_right": ("too_strong", "left", "right"),
    }
    assert "objects in 5 classes" in summary.basis(advice)


def test_a_backbone_that_cannot_see_a_class_leaves_the_step_unsure(signs, tmp_path):
    from onnx import helper

    means = [helper.make_node("GlobalAveragePool", ["pictures"], ["means"])]
    blind = planted.save_model(tmp_path / "means.onnx", means, ["batch", 3, 32, 32], "means")
    (step,) = diagnose(evidence_on(signs, str(blind)), pipeline_of(FLIP)).steps
    assert step.judgement.verdict == "unsure"
    assert '"left"' in step.judgement.reason


def test_mixing_is_not_judged_by_the_probe(on_signs):
    found = verdicts(diagnose(on_signs, pipeline_of(HUE, {"op": "mixup"})))
    assert found == {"hue": ("too_strong", "green", "red"), "mixup": ("unsure",)}


@pytest.fixture
def strip(tmp_path):
    """Its one box reaches from 0.4 to 0.6 across, so a shift of over 0.6 either way loses it."""
    return write_records(tmp_path / "a.record", [detection_record(n, boxes=[0.2, 0.4, 0.8, 0.6]) for n in range(8)])


@pytest.mark.parametrize("budget", [0.05, 0.2])
def test_geometry_alone_narrows_a_shift_to_the_widest_within_the_budget(strip, budget):
    shift = {"op": "translate", "x": [-1, 1]}
    advice = advise(
        evidence_on(strip, objects=budget, fill=1), pipeline_of({"op": "central_crop", "fraction": 1}, shift)
    )
    assert [step.judgement.verdict for step in advice.steps] == ["fine", "too_strong"]
    widest = 0.6 / (1 - budget)
    assert widest - 1.5 / 16 < advice.cured.steps[1].values["x"].high <= widest


def test_clipping_is_narrowed_and_with_no_classes_the_rest_is_fine(tmp_path):
    grey = encoded(np.full((16, 16, 3), 128, np.uint8), "PNG")
    source = write_records(tmp_path / "a.record", [{"image": grey} for _ in range(10)])
    advice = advise(evidence_on(source), pipeline_of(FLIP, {"op": "brightness", "delta": [-1, 1]}, {"op": "clip"}))
    assert verdicts(advice) == {"flip_left_right": ("fine",), "brightness": ("too_strong",), "clip": ("fine",)}
    assert 0.5 - 1 / 16 <= advice.cured.steps[1].values["delta"].high <= 0.5 / 0.9


def test_without_the_probe_only_what_geometry_can_tell_is_fine(tmp_path, signs):
    steps = pipeline_of({"op": "translate", "x": [-0.05, 0.05]}, FLIP, HUE)
    with_boxes = diagnose(evidence_on(planted.scenes(tmp_path, 10)), steps)
    assert [step.judgement.verdict for step in with_boxes.steps] == ["fine", "unsure", "unsure"]
    assert {step.judgement.verdict for step in diagnose(evidence_on(signs), steps).steps} == {"unsure"}


def test_boxes_that_a_mosaic_hides_are_told_and_condemn_no_step(strip):
    # The four meet in the middle, so the record lies wholly left of this crop.
    crop = {"op": "crop", "left": 64, "height": 128, "width": 64}
    advice = diagnose(evidence_on(strip), pipeline_of({"op": "mosaic", "centre_range": [0.5, 0.5]}, crop))
    for judgement in (advice.steps[1].judgement, advice.whole):
        assert (judgement.verdict, "puts 100% of the boxes out of sight" in judgement.reason) == ("fine", True)
    assert "out of sight" not in advice.steps[0].judgement.reason


def test_a_resize_that_makes_boxes_tiny_is_named_and_left_as_it_is(strip):
    advice = advise(evidence_on(strip), pipeline_of({"op": "resize", "height": 8, "width": 8}))
    assert (advice.steps[0].judgement.verdict, advice.cured) == ("too_strong", advice.pipeline)
    assert "larger size" in summary.other_remedy(advice, advice.steps[0])


def test_a_jobs_stored_results_give_the_same_advice_and_outlast_changes_to_other_steps(signs, backbone, on_signs):
    pipeline, seen = pipeline_of(HUE, GENTLE), []
    request = ProbeRequest(source=Source(str(signs)), pipeline=pipeline.to_config(), backbone=backbone)
    stored = json.dumps(request.dump_result(request.run(lambda *counts: seen.append(counts), print)))
    assert len(seen) > 10
    assert (seen, {total for _, total in seen}) == (sorted(seen), {100})
    assert 75 < seen[-1][0] <= 100
    replayed = Evidence(on_signs.dataset, on_signs.records, Budgets(), request.load_result(json.loads(stored)))
    advice = advise(replayed, pipeline)
    assert summary.as_json(advice, []) == summary.as_json(advise(on_signs, pipeline), [])
    assert set(verdicts(diagnose(replayed, advice.cured)).values()) == {("fine",)}
    changed = diagnose(replayed, pipeline_of(HUE, GENTLE | {"delta": [-0.06, 0.06]}))
    assert verdicts(changed) == {"hue": ("too_strong", "green", "red"), "brightness": ("unsure",)}
    assert "changed since" in changed.steps[1].judgement.reason


def test_the_command_says_the_advice_and_writes_the_config_and_the_pictures(signs, backbone, tmp_path):
    pipeline_of(HUE, GENTLE).save(tmp_path / "p.yaml")
    outputs = "--output", tmp_path / "new.yaml", "--pictures", tmp_path / "harm.png"
    said = augscope("advise", signs, "--pipeline", tmp_path / "p.yaml", "--backbone", backbone, *outputs).stdout
    assert said.startswith("Hue is too strong for this data.")
    assert "Fine: Brightness" in said
    assert Pipeline.load(tmp_path / "new.yaml").steps[0].values["delta"].high <= 1 / 5
    with Image.open(tmp_path / "harm.png") as sheet:
        assert sheet.height > 2 * 256


@pytest.mark.parametrize(
    ("labels", "given", "message"),
    [
        ([None] * 30, "small", "needs one class for each picture or box"),
        ([3] * 30, "small", 'there is only "3"'),
        ([0, 1] * 4, "small", "too few records"),
        ([0, 1] * 15, "missing.onnx", "missing.onnx does not exist"),
        ([0, 1] * 15, "p.yaml.onnx", "is not an ONNX model"),
        ([0, 1] * 15, "small", "the same features for every picture"),
    ],
)
def test_where_the_probe_cannot_run_it_says_why_and_the_rest_still_comes(tmp_path, backbone, labels, given, message):
    grey = encoded(np.full((16, 16, 3), 128, np.uint8), "PNG")
    records = [{"image": grey} | ({} if label is None else {"label": label}) for label in labels]
    pipeline_of({"op": "brightness", "delta": [-1, 1]}).save(tmp_path / "p.yaml")
    (tmp_path / "p.yaml.onnx").write_text("steps: []")
    words = "--pipeline", "p.yaml", "--backbone", backbone if given == "small" else given, "--json"
    done = augscope("advise", write_records(tmp_path / "a.record", records), *words, cwd=tmp_path)
    found = json.loads(done.stdout)
    assert message in done.stderr
    assert message in found["notes"][0]
    assert found["steps"][0]["verdict"] == "too_strong"


def test_a_rare_class_that_is_wiped_out_leaves_the_step_unsure_and_is_named(tmp_path):
    def record(name, box):
        return detection_record(
            boxes=box, **{"image/object/class/text": [name], "image/object/class/label": [len(name)]}
        )

    records = [record("cell", [0.4, 0.4, 0.6, 0.6])] * 96 + [record("tumour", [0, 0, 0.05, 0.05])] * 4
    crop = pipeline_of({"op": "central_crop", "fraction": 0.7})
    (step,) = diagnose(evidence_on(write_records(tmp_path / "a.record", records)), crop).steps
    assert (step.judgement.verdict, '"tumour"' in step.judgement.reason) == ("unsure", True)
    assert "Overall, that is within the budget of 10%" in step.judgement.reason  # Four boxes in 100 are lost.


def test_no_change_is_advised_that_saves_boxes_by_making_them_tiny(tmp_path):
    crop = pipeline_of({"op": "random_crop", "height": 24, "width": 24})
    advice = advise(evidence_on(planted.scenes(tmp_path, 10), tiny_side=8), crop)
    assert (advice.steps[0].judgement.verdict, advice.cured) == ("too_strong", crop)


def test_the_output_is_checked_first_and_never_replaces_the_pipelines_own_file(tmp_path):
    pipeline_of(HUE).save(own := tmp_path / "p.yaml")
    words, written = ("advise", "sample:photos", "--pipeline", own, "--output"), own.read_text()
    assert "would be lost" in augscope(*words, own, status=2).stderr
    assert own.read_text() == written
    assert "does not exist" in augscope(*words, tmp_path / "none" / "a.yaml", status=2).stderr
