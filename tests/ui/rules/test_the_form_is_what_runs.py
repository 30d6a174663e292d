"""What the form shows is what runs, and a refused value stays in its own field and changes nothing else."""

import json
import re

import pytest
from playwright.sync_api import expect

from augment import Pipeline
from tests.making import pipeline_of
from tests.ui.actions import (
    assert_shows_the_librarys_result,
    block_the_socket,
    button,
    downloaded,
    go,
    link_to,
    state,
    type_and_click,
    type_into,
    until,
)

CROPPED = pipeline_of({"op": "distorted_crop"}, {"op": "resize", "height": 90, "width": 90}, {"op": "clip"})
COVERED = "Distorted crop min object covered value"
with_and_without_the_socket = pytest.mark.parametrize(
    "before", [lambda page: None, block_the_socket], ids=["live", "blocked"]
)


def ops(page):
    return [step.op for step in state(page).pipeline.steps]


def test_a_refused_number_is_marked_until_it_is_corrected(visit, server):
    page = visit(server.url)
    for label, typed, message, corrected in [
        ("Record", "-1", "Record cannot be less than 0. Record 0 is still in use.", 3),
        ("Record", "8", "Record cannot be more than 7.", 4),
        ("Copy", "-5", "Copy cannot be less than 0. Copy 0 is still in use.", 5),
        ("Seed", "1e3", 'Seed takes a whole number, not "1e3".', 6),
    ]:
        assert_shows_the_librarys_result(page)
        before, field = state(page), page.get_by_label(label, exact=True)
        type_into(field, typed)
        expect(page.get_by_role("alert")).to_contain_text(message)
        expect(field).to_have_value(typed)
        assert state(page) == before
        type_into(field, f" 0{corrected}")
        expect(field).to_have_value(str(corrected))
        expect(page.get_by_role("alert")).to_have_count(0)
        until(page, lambda before=before: state(page) != before)


def test_export_does_not_start_with_another_number_than_the_one_typed(visit, server, tmp_path):
    page = visit(link_to(server, page="export"))
    type_into(page.get_by_role("textbox", name="Folder"), tmp_path / "out")
    copies = page.get_by_label("Copies of each record", exact=True)
    for typed, reason in [("0", "not 0."), ("2.5", "2.5"), ("", "number"), ("100001", "100001")]:
        type_and_click(copies, typed, button(page, "Export"))
        expect(page.locator(".notices").get_by_role("alert")).to_contain_text(
            re.compile(f"Copies of each record.*{reason}")
        )
        expect(copies).to_have_value(typed)
        assert not (tmp_path / "out").exists()
    type_and_click(copies, 2, button(page, "Export"))
    expect(page.get_by_text("Wrote 16 records")).to_be_visible()


def test_a_trial_does_not_start_with_a_refused_number(visit, server):
    page = visit(link_to(server, "sample:digits", page="tune"))
    page.get_by_role("tab", name="Trial").click()
    type_and_click(page.get_by_role("textbox", name="Epochs"), 900, button(page, "Run the trial"))
    expect(page.locator(".notices")).to_contain_text("Epochs must be between 1 and 200, not 900.")
    expect(button(page, "Cancel")).to_be_hidden()


def test_download_config_gives_the_text_above_it_unless_that_is_no_config(visit, server):
    page = visit(server.url)
    button(page, "Edit config").click()
    text = page.get_by_role("textbox", name="Or edit it here")
    type_and_click(text, "steps: [{op: letterbox}]", page.get_by_role("button", name="Download config"))
    expect(page.get_by_role("alert")).to_contain_text('Did you mean "resize_with_pad"?')
    text.fill("steps: [{op: invert}]")
    assert Pipeline.load(downloaded(page, "Download config")) == pipeline_of({"op": "invert"})


@with_and_without_the_socket
def test_a_step_value_typed_just_before_leaving_is_exported(visit, server, tmp_path, before):
    page = visit(link_to(server, pipeline=CROPPED), before=before)
    type_and_click(page.get_by_label(COVERED), 0.123456, page.get_by_role("link", name="Export"))
    type_and_click(page.get_by_role("textbox", name="Folder"), tmp_path / "out", button(page, "Export"))
    expect(page.get_by_text("Wrote 8 records")).to_be_visible()
    job = json.loads((tmp_path / "out/manifest.json").read_text())["job"]
    assert job["pipeline"]["steps"][0]["min_object_covered"] == 0.123456
    go(page, "Build")
    expect(page.get_by_label(COVERED)).to_have_value("0.123456")


@with_and_without_the_socket
def test_a_value_refused_on_crops_is_corrected_on_build_and_no_step_is_lost(visit, server, before):
    page = visit(link_to(server, pipeline=CROPPED, page="crops"), before=before)
    type_into(page.get_by_label(COVERED), 40)
    expect(page.get_by_role("alert")).to_contain_text("must be between 0 and 1, not 40. It is still 0.1.")
    go(page, "Export")
    expect(page.get_by_text("A value of Distorted crop was refused")).to_be_visible()
    go(page, "Build")
    expect(page.get_by_label(COVERED)).to_have_value("40")
    type_into(page.get_by_label(COVERED), 0.4)
    until(page, lambda: state(page).pipeline.steps[0].values["min_object_covered"] == 0.4)
    assert ops(page) == ["distorted_crop", "resize", "clip"]
    expect(page.get_by_role("alert")).to_have_count(0)


@with_and_without_the_socket
def test_while_a_size_is_refused_other_edits_act_and_crops_works(visit, server, before):
    page = visit(link_to(server, pipeline=CROPPED), before=before)
    page.get_by_role("button", name="Resize", exact=True).click()
    type_and_click(page.get_by_label("Resize height value"), 0, button(page, "Remove Clip"))
    until(page, lambda: ops(page) == ["distorted_crop", "resize"])
    type_into(page.get_by_label("Resize width value"), 70)
    until(page, lambda: state(page).pipeline.steps[1].values["width"] == 70)
    assert state(page).pipeline.steps[1].values["height"] == 90
    assert_shows_the_librarys_result(page)
    go(page, "Crops")
    expect(page.get_by_text("Of 200 draws")).to_be_visible()
    go(page, "Build")
    expect(page.get_by_label("Resize height value")).to_have_value("0")


def test_a_refused_end_of_a_range_leaves_the_other_end_alone(visit, server):
    page = visit(link_to(server, pipeline=CROPPED, page="crops"))
    type_into(page.get_by_label("Distorted crop area range low value"), 40)
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.get_by_label("Distorted crop area range high value")).to_have_value("1")
    button(page, "Undo").click()
    expect(page.get_by_label("Distorted crop area range low value")).to_have_value("0.05")


@with_and_without_the_socket
def test_a_lessons_other_control_works_while_one_is_refused(visit, server, before):
    page = visit(f"{server.url}learn?lesson=sampled-crops", before=before)
    button(page, "Just show me").click()
    button(page, "TensorFlow").click()
    type_into(page.get_by_label("Lesson height value"), 0)
    type_into(page.get_by_label("Lesson coverage value"), 0.65)
    expect(page.locator("pre")).to_contain_text("0.65")
    expect(page.get_by_role("alert")).to_contain_text("It is still 300.")


def test_a_refused_seed_holds_an_export_back(visit, server, tmp_path):
    page = visit(link_to(server, page="export"))
    type_into(page.get_by_role("textbox", name="Folder"), tmp_path / "out")
    type_and_click(page.get_by_label("Seed"), "x", button(page, "Export"))
    expect(page.locator(".notices")).to_contain_text("Seed takes a whole number")
    assert not (tmp_path / "out").exists()


def test_copied_code_has_the_value_typed_just_before(visit, server):
    page = visit(link_to(server, pipeline=CROPPED), permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("tab", name="Code").click()
    page.get_by_text("Config", exact=True).click()
    code = page.get_by_test_id("stCode")
    expect(code).to_contain_text(["min_object_covered: 0.1"])
    expect(code).to_have_count(1)
    code.hover()
    type_and_click(page.get_by_label(COVERED), 0.7, page.get_by_role("button", name="Copy to clipboard"))
    until(page, lambda: "min_object_covered: 0.7" in page.evaluate("navigator.clipboard.readText()"))
