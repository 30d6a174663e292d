"""What is set on one page is still there after a visit to another."""

import re

from playwright.sync_api import expect

from tests.making import detection_record, pipeline_of, write_records
from tests.ui.actions import button, choose, go, link_to, state, type_into, until


def visit_crops_and_return(page, name):
    go(page, "Crops")
    expect(page.get_by_text("Of 200 draws")).to_be_visible()
    go(page, name)
    expect(page.get_by_text("Of 200 draws")).to_be_hidden()


def open_tab(page):
    return page.get_by_role("tab", selected=True)


def test_browses_filters_and_fixes_and_exports_options_are_kept(visit, server, tmp_path):
    records = [detection_record(0), detection_record(1), detection_record(2, boxes=[5, 7, 30, 45])]
    page = visit(link_to(server, write_records(tmp_path / "in/a.record", records), page="browse"))
    expect(page.get_by_role("button", name="1 fault")).to_be_visible()
    page.get_by_role("button", name="Filter").locator("visible=true").click()
    type_into(page.get_by_role("textbox", name="File name contains"), "1.jpg")
    expect(page.get_by_text("1 record of 3")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("tab", name="Check").click()
    page.get_by_text("Divide boxes that are in pixels").click()
    expect(page.get_by_role("img", name="After")).to_be_visible()
    type_into(page.get_by_role("textbox", name="Folder"), tmp_path / "repaired")
    go(page, "Export")
    page.get_by_text("Only the 1 record filtered").click()
    choose(page, "Encoding", "png")
    expect(page.get_by_text("from JPEG to PNG")).to_be_visible()
    type_into(page.get_by_role("textbox", name="Folder"), tmp_path / "out")
    type_into(page.get_by_role("spinbutton", name="Shards"), 2)
    page.get_by_label("Copies of each record", exact=True).fill("5")
    go(page, "Browse")
    expect(open_tab(page)).to_have_text("Check")
    expect(page.get_by_role("checkbox", name="Divide boxes that are in pixels")).to_be_checked()
    expect(page.get_by_role("textbox", name="Folder")).to_have_value(str(tmp_path / "repaired"))
    go(page, "Export")
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("5")
    expect(page.get_by_text("from JPEG to PNG")).to_be_visible()
    expect(page.get_by_role("textbox", name="Folder")).to_have_value(str(tmp_path / "out"))
    expect(page.get_by_role("spinbutton", name="Shards")).to_have_value("2")


def test_tunes_tab_settings_and_pinned_pipeline_are_kept(visit, server):
    page = visit(link_to(server, pipeline=pipeline_of({"op": "flip_left_right"}), page="tune"))
    page.get_by_role("tab", name="Compare").click()
    expect(page.get_by_text("The two are the same so far")).to_be_visible()
    page.get_by_role("switch").click()
    expect(page.get_by_test_id("stCode")).to_contain_text("enabled: false")
    page.get_by_role("tab", name="Trial").click()
    type_into(page.get_by_role("spinbutton", name="Epochs"), 7)
    visit_crops_and_return(page, "Tune")
    expect(page.get_by_role("spinbutton", name="Epochs")).to_have_value("7")
    page.get_by_role("tab", name="Compare").click()
    expect(page.get_by_test_id("stCode")).to_contain_text("enabled: false")


def test_builds_views_are_kept(visit, server):
    page = visit(server.url)
    button(page, "Wipe").click()
    expect(page.get_by_alt_text("Before the colour steps")).to_be_visible()
    page.get_by_text("24", exact=True).click()
    expect(page.get_by_role("button", name=re.compile(r"Copy \d"))).to_have_count(24)
    page.get_by_role("tab", name="Histogram").click()
    expect(page.locator(".charts .histogram")).to_have_count(2)
    visit_crops_and_return(page, "Build")
    expect(open_tab(page)).to_have_text("Histogram")
    expect(page.get_by_alt_text("Before the colour steps")).to_be_visible()
    page.get_by_role("tab", name="Samples").click()
    expect(page.get_by_role("button", name=re.compile(r"Copy \d"))).to_have_count(24)


def test_a_value_refused_on_crops_leaves_builds_steps_alone(visit, server):
    page = visit(link_to(server, pipeline=pipeline_of({"op": "distorted_crop"}, {"op": "clip"}), page="crops"))
    type_into(page.get_by_label("Distorted crop min object covered value"), 40)
    expect(page.get_by_role("alert")).to_contain_text("must be between")
    go(page, "Build")
    page.get_by_role("switch", name="Clip on").click()
    until(page, lambda: (pipeline := state(page).pipeline) and not pipeline.steps[1].enabled)
