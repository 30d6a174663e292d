import json
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from augment import open_dataset
from augment.core.pixels import as_uint8
from augment.export.job import load_job
from tests.driving import drag, serving, thumb_position
from tests.export.formats.painting import moving, painted_poses
from tests.making import detection_record, encoded, photo, write_records
from tests.ui.actions import (
    RESULT,
    assert_shows_the_librarys_result,
    button,
    choose,
    go,
    link_to,
    open_path,
    result,
    state,
    type_and_click,
    type_into,
    until,
)
from tfrecord_io import read_records


def test_the_main_job_from_opening_to_reading_the_export_back(visit, server, corpus, tf, tmp_path):
    page = visit(server.url)
    open_path(page, corpus / "tfrecords/tfmodels-pets")
    expect(page.locator(".stage").first.get_by_text("chihuahua", exact=True)).to_be_visible()
    assert_shows_the_librarys_result(page)
    before = result(page)
    drag(page, thumb_position(page.locator(".track input:visible").first), (-50, 0))
    until(page, lambda: not np.array_equal(result(page), before))
    go(page, "Crops")
    expect(page.locator("polygon.window")).to_have_count(24)
    type_into(page.get_by_label("Distorted crop area range low value"), 0.999)
    type_into(page.get_by_label("Distorted crop aspect ratio range high value"), 0.8)
    expect(page.get_by_text("fell back", exact=True)).to_have_count(24)
    go(page, "Export")
    type_into(page.get_by_label("Copies of each record", exact=True), 3)
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("30")
    page.get_by_role("combobox", name="Encoding").click()
    page.get_by_role("option", name="png").click()
    expect(page.get_by_text("from JPEG to PNG")).to_be_visible()
    button(page, "Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as a zip").click()
    zipfile.ZipFile(download.value.path()).extractall(tmp_path)
    assert len(list(tf.data.TFRecordDataset(str(tmp_path / "data.tfrecords-00000-of-00001")))) == 30
    button(page, "Open in Browse").click()
    page.locator('button.card[data-number="5"]').click()
    expect(page.get_by_text("Copy 2 of source record 1")).to_be_visible()
    button(page, "Open this draw on Build").click()
    assert_shows_the_librarys_result(page)
    np.testing.assert_array_equal(result(page), as_uint8(open_dataset(tmp_path)[5].image))


def test_a_filter_selects_what_is_exported(visit, server, tmp_path):
    page = visit(link_to(server, "sample:digits", page="browse"))
    page.get_by_role("button", name="Next page").click()
    expect(page.get_by_label("Record", exact=True)).to_have_value("24")
    type_into(page.get_by_label("Record", exact=True), 4999)
    expect(page.locator("button.card")).to_have_count(5000 % 24)
    page.get_by_role("button", name="Filter").locator("visible=true").click()
    page.get_by_role("combobox", name="Class").click()
    page.get_by_role("option", name="7", exact=True).click()
    page.keyboard.press("Escape")
    expect(page.get_by_text("500 records of 5,000")).to_be_visible()
    go(page, "Export")
    page.get_by_text("Only the 500 records filtered").click()
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("500")
    type_into(page.get_by_role("textbox", name="Folder"), tmp_path / "out")
    button(page, "Export").click()
    expect(page.get_by_text("Wrote 500 records")).to_be_visible()
    assert {sample.label for sample in open_dataset(tmp_path / "out")} == {7}


@pytest.mark.long
def test_an_export_survives_a_reload_and_is_cancelled_and_resumed(visit, server, tmp_path):
    page = visit(link_to(server, page="export"))
    type_into(page.get_by_label("Copies of each record", exact=True), 400)
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("3,200")
    type_into(page.get_by_role("textbox", name="Folder"), tmp_path / "out")
    button(page, "Export").click()
    expect(page.get_by_text("Exporting")).to_be_visible()
    page.reload()
    button(page, "Cancel").click()
    expect(page.get_by_text("Cancelled.")).to_be_visible()
    assert not (tmp_path / "out/manifest.json").exists()
    button(page, "Resume").click()
    expect(page.get_by_text("Wrote 3,200 records")).to_be_visible(timeout=180_000)
    assert sum(1 for _ in read_records(tmp_path / "out/data*")) == 3200


def test_visitors_of_a_shared_server_cannot_see_each_others_uploads(visit, browser, tmp_path):
    (tmp_path / "root").mkdir()
    (tmp_path / "mine.png").write_bytes(encoded(photo(), "PNG"))
    with serving("--data-root", tmp_path / "root", AUGSCOPE_MAX_VISITOR_BYTES="200000") as server:
        owner = visit(server.url)
        button(owner, "Open").click()
        owner.locator("input[type=file]:not([webkitdirectory])").set_input_files(tmp_path / "mine.png")
        expect(owner.get_by_text("64×48 · mine.png")).to_be_visible()
        owner.reload()
        expect(owner.get_by_text("64×48 · mine.png")).to_be_visible()
        button(owner, "Share").click()
        assert "mine" not in owner.get_by_label("Share link").input_value()
        for path in (state(owner).source.path, tmp_path / "mine.png"):
            other = visit(link_to(server, path))
            expect(other.get_by_role("alert")).to_contain_text("outside this server's data folder")
            expect(other.locator(RESULT)).to_be_visible()
        go(owner, "Export")
        button(owner, "Export").click()
        expect(owner.get_by_text("Wrote 1 record")).to_be_visible()
        expect(owner.get_by_text("visitor-")).to_have_count(0)
        download = server.url.partition("?")[0] + "augscope/download/export.zip"
        assert [page.request.get(download).status for page in (owner, other)] == [200, 404]
        go(other, "Export")
        button(other, "Export").click()
        expect(other.get_by_role("alert")).to_contain_text("left on this server")
        expect(visit(server.url.partition("?")[0]).get_by_text("needs a token")).to_be_visible()


def test_faults_show_on_every_page_and_a_stopped_export_goes_on_without_them(visit, server, tmp_path):
    records = [detection_record(0, boxes=[5, 7, 30, 45]), detection_record(1)]
    page = visit(link_to(server, write_records(tmp_path / "in/a.record", records)))
    expect(page.get_by_text("Faulty boxes, left out or cut: 1 of 1 (in pixels)")).to_be_visible()
    go(page, "Browse")
    page.get_by_role("button", name="1 fault").click()
    expect(page.get_by_test_id("stCode")).to_contain_text("augscope check")
    go(page, "Export")
    expect(page.get_by_text("The check found 1 fault")).to_be_visible()
    type_into(page.get_by_role("textbox", name="Folder"), tmp_path / "out")
    button(page, "Export").click()
    expect(page.get_by_role("alert")).to_contain_text('tick "Skip bad records"')
    expect(page.get_by_role("alert")).not_to_contain_text("--")
    page.get_by_text("Skip bad records", exact=True).click()
    expect(page.get_by_text("The check found")).to_be_hidden()
    expect(page.get_by_text(f"Resume writes to {tmp_path / 'out'}.")).to_be_visible()
    button(page, "Resume").click()
    expect(page.get_by_text("Wrote 1 record")).to_be_visible()


def test_a_value_typed_just_before_the_click_is_exported(visit, server, tmp_path):
    page = visit(link_to(server, page="export"))
    expect(button(page, "Export")).to_be_visible()
    type_and_click(page.get_by_label("Copies of each record", exact=True), 3, button(page, "Export"))
    expect(page.get_by_text("Wrote 24 records")).to_be_visible()
    type_and_click(page.get_by_role("textbox", name="Folder"), tmp_path / "out", button(page, "Export"))
    expect(page.get_by_text(f"to {tmp_path / 'out'}.")).to_be_visible()
    assert json.loads((tmp_path / "out/manifest.json").read_text())["job"]["copies"] == 3


def test_a_result_says_when_it_is_stale_and_leaves_with_its_source(visit, server):
    page = visit(link_to(server, page="export"))
    button(page, "Export").click()
    expect(page.get_by_text("Wrote 8 records")).to_be_visible()
    expect(page.get_by_text("Changed since")).to_be_hidden()
    button(page, "Re-roll").click()
    expect(page.get_by_text("Changed since the result below was made: the pipeline.")).to_be_visible()
    open_path(page, "sample:digits")
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("5,000")
    expect(page.get_by_text("Wrote 8 records")).to_be_hidden()


def test_a_value_typed_just_before_the_click_is_in_the_downloaded_job(visit, server):
    page = visit(link_to(server, page="export"))
    field, target = (
        page.get_by_label("Copies of each record", exact=True),
        page.get_by_role("button", name="Download job"),
    )
    for copies in (2, 3, 4):
        with page.expect_download() as download:
            type_and_click(field, copies, target)
        assert (download.value.suggested_filename, load_job(str(download.value.path())).copies) == ("job.json", copies)


def test_a_yolo_set_is_offered_as_yolo_first_and_the_page_ends_with_the_lines_that_load_it(visit, server, tmp_path):
    page = visit(link_to(server, painted_poses(tmp_path / "in"), moving(), page="export"))
    expect(page.get_by_role("cell", name="images/train/, labels/train/")).to_be_visible()
    expect(page.get_by_label("Shards", exact=True)).to_be_disabled()
    choose(page, "Task", "segment")
    expect(page.get_by_role("alert")).to_contain_text("To write what it has, choose the task pose.")
    choose(page, "Task", "detect")
    expect(page.get_by_text("left out: keypoints.")).to_be_visible()
    choose(page, "Format", "Parquet")
    expect(page.get_by_role("cell", name="data/train-00000-of-00001.parquet")).to_be_visible()
    choose(page, "Format", "YOLO")
    type_and_click(page.get_by_role("textbox", name="Folder"), tmp_path / "out", button(page, "Export"))
    expect(page.get_by_test_id("stCode")).to_contain_text(f"folder = '{tmp_path}/out'")
    assert len((tmp_path / "out/labels/train/000000_0.txt").read_text().split()) == 5
    button(page, "Open in Browse").click()
    page.locator('button.card[data-number="2"]').click()
    expect(page.get_by_text("Copy 0 of source record 2")).to_be_visible()
