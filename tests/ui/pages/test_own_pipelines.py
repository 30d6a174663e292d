"""Bringing a pipeline or an op to the page, and taking the result back."""

import numpy as np
import pytest
import yaml
from playwright.sync_api import expect

import augment
from augment.ops.added import wrapped
from tests.driving import serving
from tests.making import OWN_OPS_FILE, encoded, folder_of, photo, pipeline_of
from tests.ui.actions import (
    RESULT,
    assert_shows_the_librarys_result,
    button,
    downloaded,
    drop,
    link_to,
    result,
    state,
    type_into,
    until,
)

ARGS = b"task: detect\nimgsz: 128\ndegrees: 10.0\nerasing: 0.4\n"


def paste(page, text):
    expect(page.locator(RESULT)).to_be_visible()
    page.evaluate(
        """(text) => {
          const clipboardData = new DataTransfer();
          clipboardData.setData("text", text);
          document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
        }""",
        text,
    )


def test_a_dropped_args_file_is_reported_tuned_and_written_back(server, visit):
    page = visit(server.url)
    drop(page, {"args.yaml": ARGS, "mine.jpg": encoded(photo())})
    expect(page.get_by_role("row", name="erasing")).to_contain_text("It never runs")
    button(page, "Done").click()
    until(page, lambda: "mosaic" in [step.op for step in state(page).pipeline.steps])
    assert state(page).source.path.endswith("mine.jpg")
    page.reload()
    page.get_by_role("button", name="From Ultralytics").click()
    expect(page.get_by_role("row", name="MedianBlur")).to_contain_text("You did not write it")
    button(page, "Done").click()
    page.get_by_role("tab", name="Code").click()
    expect(page.get_by_test_id("stCode")).to_contain_text("degrees: 10.0")
    assert yaml.safe_load(downloaded(page, "Download settings").read_text())["imgsz"] == 128


def test_printed_text_is_pasted_anywhere_and_other_text_changes_nothing(server, visit):
    page = visit(server.url)
    paste(page, "Compose(\n    Resize(size=(40, 50))\n    <__main__.Mine object at 0x7f>\n    ToTensor()\n)")
    expect(page.get_by_role("row", name="Mine")).to_contain_text("dropped")
    button(page, "Done").click()
    until(page, lambda: result(page).shape == (40, 50, 3))
    paste(page, "train.py:transform")
    expect(page.get_by_role("alert")).to_contain_text("is no pipeline of")
    assert_shows_the_librarys_result(page)


@pytest.mark.skipif(not wrapped.is_installed(), reason='Install the extra "albumentations".')
def test_add_step_lists_albumentations_and_its_numbers_have_sliders(server, visit):
    page = visit(link_to(server, pipeline=pipeline_of()))
    button(page, "Add step").click()
    type_into(page.get_by_role("searchbox"), "RandomSnow")
    type_into(page.get_by_label("RandomSnow brightness coeff value"), 4)
    until(page, lambda: state(page).pipeline.steps[0].values["brightness_coeff"] == 4)
    assert_shows_the_librarys_result(page)
    page.get_by_role("tab", name="Code").click()
    expect(page.get_by_text("no TensorFlow form")).to_be_visible()


def test_a_saved_ops_file_shows_at_once_and_a_fault_in_it_leaves_the_page_working(visit, tmp_path):
    def shows(level):
        until(page, lambda: abs(result(page).mean() - level) < 1)

    folder_of(tmp_path, {"ops.py": OWN_OPS_FILE, "p.yaml": "steps: [{op: exposure, gain: 0}]"})
    with serving("--ops", tmp_path / "ops.py", "--pipeline", tmp_path / "p.yaml") as server:
        page = visit(server.url)
        shows(0)
        changed = OWN_OPS_FILE.replace("1.5)", "1.5, lift=0.2)").replace("* gain", "* gain + lift")
        (tmp_path / "ops.py").write_text(changed)
        shows(51)
        (tmp_path / "ops.py").write_text(changed + "def")
        expect(page.get_by_role("alert")).to_contain_text("ops.py, line 10: SyntaxError")
        type_into(page.get_by_label("Exposure lift value"), 0.4)
        shows(102)
        (tmp_path / "ops.py").write_text(changed.replace("+ lift", "+ lfit"))
        expect(page.get_by_role("region", name="Exposure")).to_contain_text("ops.py, line 9: NameError")
        (tmp_path / "ops.py").write_text(changed.replace("+ lift", "+ 2 * lift"))
        shows(204)


@pytest.mark.usefixtures("own_ops")
def test_a_notebook_opens_the_app_on_its_pictures_and_gets_the_tuned_pipeline_back(visit):
    level = np.float32(0.25)

    @augment.op
    def flat(image, times=1.0):
        return image * 0 + level * times

    with augment.explore([photo(30, 40), photo()], pipeline_of({"op": "flat"})) as app:
        page = visit(app.url)
        until(page, lambda: result(page).shape == (30, 40, 3) and result(page).max() == 63)
        type_into(page.get_by_label("Flat times value"), 2)
        until(page, lambda: app.pipeline.steps[0].values["times"] == 2)
        expect(visit(app.url).get_by_label("Flat times value")).to_have_value("2")
    assert app.pipeline(augment.Sample(photo())).image.max() == 0.5
