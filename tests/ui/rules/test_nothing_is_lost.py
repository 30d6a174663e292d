"""Nothing that was set is lost to another page, a reload, a second tab or a restart of the server."""

import json
import re

import pytest
from playwright.sync_api import expect

from augment import Pipeline
from tests.making import detection_record, encoded, photo, pipeline_of, write_records
from tests.ui.actions import (
    assert_shows_the_librarys_result,
    button,
    choose,
    downloaded,
    draw_a_box,
    drop,
    go,
    link_to,
    restart,
    second_tab,
    state,
    type_and_click,
    type_into,
    until,
)

FLIP = pipeline_of({"op": "flip_left_right"}, {"op": "clip"})


def open_tab(page):
    return page.get_by_role("tab", selected=True)


def leave_and_reload(page, name):
    go(page, "Crops")
    expect(page.get_by_text("Of 200 draws")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Of 200 draws")).to_be_visible()
    go(page, name)
    expect(page.get_by_text("Of 200 draws")).to_be_hidden()


@pytest.mark.long
def test_filters_fixes_and_exports_options_outlast_pages_a_reload_and_a_restart(visit, server, tmp_path):
    records = [detection_record(0), detection_record(1), detection_record(2, boxes=[5, 7, 30, 45])]
    page = visit(link_to(server, write_records(tmp_path / "in/a.record", records), page="browse"))
    page.get_by_role("button", name="1 fault").click()
    page.get_by_text("Divide boxes that are in pixels").click()
    expect(page.get_by_role("img", name="After")).to_be_visible()
    type_and_click(
        page.get_by_role("textbox", name="Folder"), tmp_path / "repaired", page.get_by_role("tab", name="Records")
    )
    page.get_by_role("button", name="Filter").locator("visible=true").click()
    type_and_click(
        page.get_by_role("textbox", name="File name contains"), "1.jpg", page.get_by_role("link", name="Export")
    )
    page.get_by_text("Only the 1 record filtered").click()
    choose(page, "Encoding", "png")
    type_into(page.get_by_role("textbox", name="Shards"), 2)
    page.get_by_label("Copies of each record", exact=True).fill("5")
    type_and_click(page.get_by_role("textbox", name="Folder"), tmp_path / "out", button(page, "Export"))
    expect(page.get_by_text("Wrote 5 records in 2 shards")).to_be_visible()
    leave_and_reload(page, "Browse")
    expect(page.get_by_text("1 record of 3")).to_be_visible()
    restart(server, page)
    page.get_by_role("tab", name="Check").click()
    expect(page.get_by_role("checkbox", name="Divide boxes that are in pixels")).to_be_checked()
    expect(page.get_by_role("textbox", name="Folder")).to_have_value(str(tmp_path / "repaired"))
    go(page, "Export")
    expect(page.get_by_text("Wrote 5 records in 2 shards")).to_be_visible()
    expect(page.get_by_text("Changed since")).to_be_hidden()
    expect(page.get_by_role("textbox", name="Folder")).to_have_value(str(tmp_path / "out"))
    ran = json.loads((tmp_path / "out/manifest.json").read_text())["job"]
    assert json.loads(downloaded(page, "Download job").read_text()) == ran | {"out": ""}


def test_tune_keeps_its_tab_its_settings_and_the_pinned_pipeline(visit, server):
    page = visit(link_to(server, pipeline=pipeline_of({"op": "flip_left_right"}), page="tune"))
    page.get_by_role("tab", name="Compare").click()
    expect(page.get_by_text("The two are the same so far")).to_be_visible()
    page.get_by_role("switch").click()
    expect(page.get_by_test_id("stCode")).to_contain_text("enabled: false")
    page.get_by_role("tab", name="Trial").click()
    page.get_by_role("textbox", name="Epochs").fill("7")
    leave_and_reload(page, "Tune")
    expect(page.get_by_role("textbox", name="Epochs")).to_have_value("7")
    page.get_by_role("tab", name="Compare").click()
    expect(page.get_by_test_id("stCode")).to_contain_text("enabled: false")


def test_build_keeps_its_views_and_config_text_that_was_not_applied(visit, server):
    page = visit(server.url)
    button(page, "Wipe").click()
    expect(page.get_by_alt_text("Before the colour steps")).to_be_visible()
    page.get_by_text("24", exact=True).click()
    expect(page.get_by_role("button", name=re.compile(r"Copy \d"))).to_have_count(24)
    page.get_by_role("tab", name="Histogram").click()
    expect(page.locator(".charts .histogram")).to_have_count(2)
    button(page, "Edit config").click()
    page.get_by_role("textbox", name="Or edit it here").fill("steps: [half")
    page.keyboard.press("Escape")
    leave_and_reload(page, "Build")
    expect(open_tab(page)).to_have_text("Histogram")
    expect(page.get_by_alt_text("Before the colour steps")).to_be_visible()
    page.get_by_role("tab", name="Samples").click()
    expect(page.get_by_role("button", name=re.compile(r"Copy \d"))).to_have_count(24)
    button(page, "Edit config").click()
    expect(page.get_by_role("textbox", name="Or edit it here")).to_have_value("steps: [half")


def test_a_preset_keeps_the_seed_and_shows_its_name(visit, server):
    page = visit(server.url)
    presets = page.get_by_label("Preset", exact=True)
    expect(presets).to_have_value("starter")
    type_into(page.get_by_label("Seed"), 41)
    presets.select_option("cifar")
    until(page, lambda: state(page).pipeline.steps == Pipeline.load("cifar").steps)
    assert state(page).pipeline.seed == 41
    page.get_by_role("switch").first.click()
    expect(presets.locator("option:checked")).to_have_text("cifar, edited")
    page.reload()
    expect(presets.locator("option:checked")).to_have_text("cifar, edited")


def test_tabs_share_boxes_and_neither_an_edit_nor_an_undo_in_one_takes_the_others(visit, server):
    first = visit(link_to(server, pipeline=FLIP))
    assert_shows_the_librarys_result(first)
    second = second_tab(first, link_to(server, pipeline=FLIP))
    button(second, "Next record").click()
    until(second, lambda: state(second).address.position == 1)
    draw_a_box(first, "crumb")
    second.get_by_role("switch", name="Clip on").click()
    draw_a_box(second, "whisker")
    for _ in range(3):
        button(second, "Undo").click()
    expect(button(second, "Undo")).to_be_disabled()
    first.reload()
    expect(first.locator(".stage").first.get_by_text("crumb")).to_be_visible()
    button(second, "Previous record").click()
    expect(second.locator(".stage").first.get_by_text("crumb")).to_be_visible()


def test_each_tab_keeps_its_own_options_and_a_new_one_begins_with_the_latest(visit, server):
    def copies(page):
        return page.get_by_label("Copies of each record", exact=True)

    first = visit(link_to(server, page="export"))
    type_into(copies(first), 3)
    expect(first.get_by_test_id("stMetricValue").first).to_have_text("24")
    second = second_tab(first, f"{server.url}export")
    expect(copies(second)).to_have_value("3")
    type_into(copies(second), 5)
    expect(second.get_by_test_id("stMetricValue").first).to_have_text("40")
    first.reload()
    expect(copies(first)).to_have_value("3")


def test_after_a_restart_an_open_tab_has_its_upload_boxes_and_steps_and_follows_edits(visit, server):
    page = visit(link_to(server, pipeline=FLIP))
    drop(page, {"mine.png": encoded(photo(), "PNG")})
    expect(page.get_by_text("64×48 · mine.png")).to_be_visible()
    draw_a_box(page, "crumb")
    page.get_by_role("switch", name="Clip on").click()
    until(page, lambda: not state(page).pipeline.steps[1].enabled)
    restart(server, page)
    expect(page.locator(".stage").first.get_by_text("crumb")).to_be_visible()
    expect(page.get_by_role("switch", name="Clip on")).not_to_be_checked()
    page.get_by_label("Preset", exact=True).select_option("cifar")
    expect(page.get_by_role("region", name="Random crop")).to_be_visible()
    assert_shows_the_librarys_result(page)


@pytest.mark.long
def test_an_export_that_a_restart_cut_short_is_resumed(visit, server, tmp_path):
    page = visit(link_to(server, pipeline=FLIP, page="export"))
    type_into(page.get_by_label("Copies of each record", exact=True), 150)
    type_and_click(page.get_by_role("textbox", name="Folder"), tmp_path / "out", button(page, "Export"))
    expect(button(page, "Cancel")).to_be_visible()
    restart(server, page)
    button(page, "Resume").click()
    expect(page.get_by_text("Wrote 1,200 records")).to_be_visible(timeout=180_000)


@pytest.mark.parametrize("lesson", ["files-to-batches", "inside-a-tfrecord", "train-from-records"])
def test_a_lesson_says_that_it_goes_on_with_the_digits_and_undo_brings_the_photo_back(visit, server, lesson):
    page = visit(f"{link_to(server, pipeline=FLIP, page='learn')}&lesson={lesson}")
    button(page, "Just show me").click()
    button(page, "Continue on Build with the sample digits").click()
    expect(page.get_by_text("goes on with sample:digits, in place of sample:photos")).to_be_visible()
    button(page, "Undo").click()
    until(page, lambda: (state(page).source.path, state(page).pipeline) == ("sample:photos", FLIP))


def test_two_tabs_that_edit_one_record_keep_both_changes(visit, server):
    first = visit(link_to(server, pipeline=FLIP))
    assert_shows_the_librarys_result(first)
    second = second_tab(first, link_to(server, pipeline=FLIP))
    assert_shows_the_librarys_result(second)
    draw_a_box(first, "crumb")
    draw_a_box(second, "saucer")
    first.reload()
    expect(first.locator(".stage").first.locator(".label")).to_have_text(["cup", "spoon", "crumb", "saucer"])


def test_a_pause_in_typing_sets_a_value_and_leaves_its_text_alone(visit, server):
    page = visit(server.url)
    degrees = page.get_by_label("Rotate degrees high value")
    degrees.fill("30.0")
    until(page, lambda: state(page).pipeline.steps[2].values["degrees"].high == 30)
    degrees.press_sequentially("5")
    until(page, lambda: state(page).pipeline.steps[2].values["degrees"].high == 30.05)
    page.get_by_label("Seed").fill("9")
    until(page, lambda: state(page).pipeline.seed == 9)
    go(page, "Export")
    page.get_by_label("Copies of each record", exact=True).fill("4")
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("32")
