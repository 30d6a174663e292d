"""Every result says what made it, and says when it is stale."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect

from augment import open_dataset
from tests.analysis.test_models import brightness_model, greys
from tests.making import augscope, detection_record, encoded, folder_of, photo, pipeline_of, write_records
from tests.ui.actions import (
    RESULT,
    button,
    downloaded,
    draw_a_box,
    drop,
    link_to,
    open_path,
    second_tab,
    type_and_click,
    type_into,
)

SMALL = pipeline_of({"op": "resize", "height": 20, "width": 30}, {"op": "invert"}, channels=3)


def export_copies(page, copies):
    type_and_click(page.get_by_label("Copies of each record", exact=True), copies, button(page, "Export"))
    expect(page.get_by_text(f"Wrote {8 * copies} records")).to_be_visible()


def test_each_tab_shows_and_downloads_its_own_export(visit, server):
    first = visit(link_to(server, pipeline=SMALL, page="export"))
    export_copies(first, 2)
    export_copies(second_tab(first, link_to(server, page="export")), 3)
    first.reload()
    expect(first.get_by_text("Made on")).to_contain_text("Steps: resize, invert; seed 0. With 2 copies of each record.")
    with first.expect_download() as download:
        first.get_by_role("link", name="Download as a zip").click()
    assert json.loads(zipfile.ZipFile(download.value.path()).read("manifest.json"))["records"] == 16


def test_an_export_whose_folder_has_been_replaced_says_so_and_gives_no_zip(visit, server, export, tmp_path):
    page = visit(link_to(server, pipeline=SMALL, page="export"))
    type_into(page.get_by_role("textbox", name="Folder"), tmp_path / "out")
    export_copies(page, 2)
    link = page.get_by_role("link", name="Download as a zip").get_attribute("href")
    shutil.rmtree(tmp_path / "out")
    export("sample:photos")
    assert page.request.get(server.url + link.lstrip("/")).status == 404
    page.reload()
    expect(page.get_by_text("Those files have since been changed")).to_be_visible()


def test_a_repair_leaves_with_its_source(visit, server, tmp_path):
    paths = [write_records(tmp_path / name / "a.record", [detection_record(boxes=[5, 7, 30, 45])]) for name in "ab"]
    page = visit(link_to(server, paths[0], page="browse"))
    page.get_by_role("button", name="1 fault").click()
    button(page, "Write repaired copies").click()
    expect(page.get_by_text("Wrote 1 record")).to_be_visible()
    open_path(page, paths[1])
    expect(page.get_by_text(f"from {paths[1]}.")).to_be_visible()
    expect(page.get_by_text("Wrote 1 record")).to_be_hidden()


def test_a_models_result_names_its_file_and_is_stale_once_that_is_written_again(visit, server, tmp_path):
    model = brightness_model(tmp_path / "m.onnx")
    page = visit(link_to(server, greys(tmp_path / "a", count=10), SMALL, "tune"))
    page.get_by_role("tab", name="Your model").click()
    type_and_click(page.get_by_role("textbox", name="Or its path"), model, button(page, "Test it"))
    expect(page.locator("img.plot").first).to_be_visible()
    expect(page.get_by_text("Made on")).to_contain_text(f"the model {model}")
    os.utime(model, (1, 1))
    page.reload()
    expect(page.get_by_text("Changed since the result below was made: the model.")).to_be_visible()


def test_tracing_refuses_once_the_source_has_another_picture(visit, server, export, tmp_path):
    path = write_records(tmp_path / "in/a.record", [detection_record(0)])
    page = visit(link_to(server, export(path, SMALL), page="browse"))
    expect(page.get_by_text("Copy 0 of source record 0")).to_be_visible()
    write_records(path, [detection_record(1, **{"image/filename": "0.jpg"})])
    page.reload()
    expect(page.get_by_text("the source has changed since the export")).to_be_visible()
    expect(button(page, "Open this draw on Build")).to_be_hidden()


def test_code_and_share_say_that_they_leave_edited_boxes_out(visit, server):
    page = visit(link_to(server, pipeline=SMALL))
    draw_a_box(page, "crumb")
    page.get_by_role("tab", name="Code").click()
    expect(page.get_by_text("not those that you edited on 1 record")).to_be_visible()
    button(page, "Share").click()
    expect(page.get_by_text("The link does not hold the boxes that you edited on 1 record.")).to_be_visible()


def test_a_link_to_an_upload_or_a_missing_record_says_that_another_picture_is_shown(visit, server):
    page = visit(server.url)
    drop(page, {"mine.png": encoded(photo(), "PNG")})
    expect(page.get_by_text("64×48 · mine.png")).to_be_visible()
    button(page, "Share").click()
    other = visit(page.get_by_label("Share link").input_value())
    expect(other.locator(RESULT)).to_be_visible()
    expect(other.get_by_text("This link holds steps but no picture")).to_be_visible()
    other.goto(f"{server.url}?source=sample:photos&record=0.99")
    expect(other.get_by_role("alert")).to_contain_text("not among the 8 records")


def code_in(page, form):
    page.get_by_role("tab", name="Code").click()
    page.get_by_text(form, exact=True).click()
    # The earlier form's code stays on the page until the run ends.
    code = page.get_by_test_id("stCode").filter(has_text="DataLoader" if form == "PyTorch" else "augscope export")
    return code.locator("code").inner_text()


@pytest.fixture
def split_set(tmp_path):
    sizes = {"test": 1, "train": 3, "val": 2}
    files = {f"{split}/cat/{n}.jpg": encoded(photo(number=n)) for split, size in sizes.items() for n in range(size)}
    return folder_of(tmp_path / "it's a set", files)


def test_the_pytorch_lines_run_and_train_on_the_training_split_alone(visit, server, split_set, tmp_path):
    pytest.importorskip("torch", reason="The lines need PyTorch.")
    page = visit(link_to(server, split_set, SMALL))
    lines = code_in(page, "PyTorch")
    shutil.copy(downloaded(page, "Download config"), tmp_path / "pipeline.yaml")
    script = f"{lines}\nprint(len(data), len(held_out), *images.shape)"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["3", "2", "3", "3", "20", "30"]


def test_the_commands_run_and_hold_out_validation_and_test(visit, server, split_set, tmp_path):
    page = visit(link_to(server, split_set, SMALL))
    lines = code_in(page, "Command line").splitlines()
    shutil.copy(downloaded(page, "Download config"), tmp_path / "pipeline.yaml")
    for line in lines:
        augscope(*shlex.split(line)[1:], cwd=tmp_path)
    assert json.loads((tmp_path / "OUT/manifest.json").read_text())["held_out"] == ["test", "val"]
    assert open_dataset(tmp_path / "OUT", split="train")[0].image.shape == (20, 30, 3)
    assert "def augment(" in (tmp_path / "augment_pipeline.py").read_text()
