import pytest
from playwright.sync_api import expect

from augment import Pipeline
from augment.pipeline.steps import walk
from tests.analysis.test_models import brightness_model, greys
from tests.making import detection_record, pipeline_of, write_records
from tests.ui.actions import button, choose, go, link_to, state, type_and_click, type_into, until


def test_from_a_warning_to_its_worst_case_to_a_better_statistic(visit, server, tmp_path):
    source = write_records(tmp_path / "a.record", [detection_record(size=(375, 1242))])
    page = visit(link_to(server, source, pipeline_of({"op": "distorted_crop", "area_range": [0.5, 1]}), "tune"))
    page.get_by_role("tab", name="Statistics").click()
    expect(page.get_by_text("100% of crops fall back")).to_be_visible()
    page.get_by_role("button", name="fell back").nth(2).click()
    expect(page.get_by_role("region", name="Distorted crop")).to_contain_text("No crop met the limits")
    until(page, lambda: state(page).copy == 2)
    type_into(page.get_by_label("Distorted crop area range low value"), 0.1)
    until(page, lambda: state(page).pipeline.steps[0].values["area_range"][0] == 0.1)
    go(page, "Tune")
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("0.0%")
    with page.expect_download() as download:
        page.get_by_role("button", name="Report").click()
    assert "area_range: [0.1, 1.0]" in download.value.path().read_text("utf-8")
    button(page, "Fill normalize from these").click()
    until(page, lambda: state(page).pipeline.steps[-1].op == "normalize")


def test_a_warning_names_its_step_and_follows_the_size_that_counts_as_tiny(visit, server, tmp_path):
    source = write_records(tmp_path / "a.record", [detection_record(boxes=[0, 0, 0.25, 0.25])])
    page = visit(link_to(server, source, pipeline_of({"op": "resize", "height": 16, "width": 16}), "tune"))
    page.get_by_role("tab", name="Statistics").click()
    expect(page.get_by_text("Nothing here calls for a warning")).to_be_visible()
    type_into(page.get_by_role("textbox", name="Tiny under"), 5)
    expect(page.get_by_text("end with a side under 5 px")).to_contain_text('The step "resize"')


def test_a_swept_value_is_adopted_and_compared_with_the_pinned_one(visit, server):
    page = visit(link_to(server, pipeline=pipeline_of({"op": "distorted_crop"}), page="tune"))
    page.get_by_role("tab", name="Compare").click()
    expect(page.get_by_text("The two are the same so far")).to_be_visible()
    page.get_by_role("tab", name="Sweep").click()
    page.get_by_role("combobox", name="Parameter", exact=True).click()
    page.get_by_role("option", name="Distorted crop: min object covered").click()
    # The sweep that was there before has a 0.8 too, but no 0.4.
    expect(page.locator("button.card").get_by_text("0.4", exact=True)).to_be_visible()
    page.get_by_role("button", name="0.8", exact=False).filter(has=page.get_by_text("0.8", exact=True)).click()
    until(page, lambda: state(page).pipeline.steps[0].values["min_object_covered"] == 0.8)
    page.get_by_role("combobox", name="Second parameter").click()
    page.get_by_role("option", name="area range, low").click()
    expect(page.locator("button.card")).to_have_count(18)
    page.get_by_role("tab", name="Compare").click()
    expect(page.get_by_test_id("stCode")).to_contain_text("min_object_covered: 0.8")


def test_a_sweep_moves_a_shared_step_in_every_branch_and_stops_at_the_other_end(visit, server):
    page = visit(link_to(server, pipeline=Pipeline.load("inception"), page="tune"))
    page.get_by_role("tab", name="Sweep").click()
    choose(page, "Parameter", "Saturation: factor, low")
    expect(page.get_by_text("It moves in all 3 branches")).to_be_visible()
    type_into(page.get_by_role("textbox", name="To", exact=True), 3)
    expect(page.get_by_text("It stops at the range's other end, 1.5.")).to_be_visible()
    page.locator("button.card").filter(has=page.get_by_text("1.5", exact=True)).click()

    def factors():
        return [step.entry()["factor"] for step in walk(state(page).pipeline.steps) if step.op == "saturation"]

    until(page, lambda: factors() == [[1.5, 1.5]] * 3)


@pytest.mark.long
def test_a_model_and_a_trial_run_in_the_background(visit, server, tmp_path):
    page = visit(link_to(server, greys(tmp_path / "a", count=60), Pipeline.load("cifar"), "tune"))
    page.get_by_role("tab", name="Your model").click()
    # Until the tab has changed, the page still has Advice's field for a backbone.
    field = page.get_by_role("region", name="An ONNX classifier").locator("input[type=file]")
    field.set_input_files(brightness_model(tmp_path / "m.onnx"))
    expect(button(page, "Remove")).to_be_visible()
    type_and_click(page.get_by_role("textbox", name="Records"), 30, button(page, "Test it"))
    expect(page.get_by_text("Accuracy is 100% on 30 plain pictures")).to_be_visible()
    expect(page.get_by_role("row", name="Flip left right")).to_contain_text("100% (+0.0 ±")
    expect(page.get_by_text("suffers most from brightness")).to_be_visible()
    button(page, "Remove").click()
    expect(page.get_by_text("Changed since the result below was made: the model.")).to_be_visible()
    type_and_click(page.get_by_role("textbox", name="Or its path"), tmp_path / "absent.onnx", button(page, "Test it"))
    expect(page.get_by_role("alert")).to_contain_text("absent.onnx")
    page.get_by_role("tab", name="Trial").click()
    page.get_by_text("Other strengths too").click()
    type_into(page.get_by_role("textbox", name="Epochs"), 2)
    type_and_click(page.get_by_role("textbox", name="Seeds"), 2, button(page, "Run the trial"))
    expect(page.get_by_text("Held-out accuracy is")).to_contain_text("over 2 seeds")
    expect(page.locator("img.plot")).to_have_count(2)


def test_a_table_is_told_that_it_has_no_picture_to_tune_on(visit, server):
    expect(
        visit(link_to(server, "sample:iris", page="tune")).get_by_text("These records hold no picture")
    ).to_be_visible()


def test_large_photos_are_decoded_smaller_on_a_click_and_in_full_again(visit, server, tmp_path):
    source = write_records(tmp_path / "a.record", [detection_record(size=(1000, 1200))])
    page = visit(link_to(server, source, pipeline_of({"op": "resize", "height": 200, "width": 200}), "tune"))
    page.get_by_role("tab", name="Statistics").click()
    button(page, "Decode them smaller").click()
    until(page, lambda: state(page).pipeline.settings.decode_min_side == 200)
    go(page, "Build")
    expect(page.get_by_text("the steps get this picture at 300×250")).to_be_visible()
    button(page, "Decode in full").click()
    until(page, lambda: state(page).pipeline.settings.decode_min_side == 0)
