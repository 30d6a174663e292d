import re

import numpy as np
import pytest
from playwright.sync_api import expect

from augment import Pipeline
from tests.making import annotated_record, detection_record, encoded, folder_of, photo, pipeline_of, write_records
from tests.ui.actions import assert_shows_the_librarys_result, button, downloaded, drop, go, link_to, state, until

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}


def test_the_first_screen_has_the_starter_with_one_step_open_and_no_warning(visit, server):
    page = visit(server.url)
    assert_shows_the_librarys_result(page)
    assert state(page).pipeline == Pipeline.load("starter")
    expect(page.locator("[data-step] [aria-expanded=true]")).to_have_text([re.compile("^Rotate")])
    expect(page.get_by_text("Drag a slider")).to_be_visible()
    expect(page.locator(".message, .augscope-notice").locator("visible=true")).to_have_count(0)


def test_what_is_dropped_opens_at_once_and_a_config_is_loaded(visit, server):
    page = visit(link_to(server, page="browse"))
    drop(page, {"notes.txt": b"no picture"})
    expect(page.get_by_role("alert")).to_contain_text("notes.txt")
    drop(page, {f"{n}.jpg": encoded(photo(number=n)) for n in range(3)})
    expect(page.get_by_text("3 in all")).to_be_visible()
    drop(page, {"mine.yaml": b"steps: [{op: invert}]"})
    until(page, lambda: state(page).pipeline == pipeline_of({"op": "invert"}))
    expect(page.get_by_text("3 in all")).to_be_visible()


def test_a_chosen_folder_opens_with_its_classes(visit, server, tmp_path):
    folder = folder_of(tmp_path / "pets", {f"{name}/a.jpg": encoded(photo()) for name in ("cat", "dog")})
    page = visit(link_to(server, page="browse"))
    button(page, "Open").click()
    page.locator("input[webkitdirectory]").set_input_files(folder)
    expect(page.locator(".card .title")).to_have_text(["#0  cat", "#1  dog"])


def test_a_pasted_path_opens_by_its_button_and_is_offered_again(visit, server, tmp_path):
    folder = folder_of(tmp_path / "my pets", {"cat/a.jpg": encoded(photo())})
    page = visit(link_to(server, page="browse"))
    path = page.get_by_role("textbox", name="Path", exact=True)
    button(page, "Open").click()
    path.fill(f' "{folder}" ')
    page.get_by_title("Open this path.").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.get_by_role("toolbar", name="Source and history")).to_contain_text("my pets")
    button(page, "Open").click()
    expect(path).to_have_value(f' "{folder}" ')


def test_a_path_typed_at_once_opens(visit, server, tmp_path):
    folder = folder_of(tmp_path / "my pets", {"cat/a.jpg": encoded(photo())})
    page = visit(link_to(server, page="browse"))
    button(page, "Open").click()
    page.keyboard.type(f"{folder}\n")
    expect(page.get_by_role("toolbar", name="Source and history")).to_contain_text("my pets")


def test_a_path_pasted_before_its_field_is_there_opens_and_is_not_taken_for_a_pipeline(visit, server, tmp_path):
    folder = folder_of(tmp_path / "my pets", {"cat/a.jpg": encoded(photo())})
    page = visit(link_to(server, page="browse"))
    # In one task of the browser, so that the dialog cannot come between.
    click_and_paste = """(button, text) => {
      button.click();
      const clipboardData = new DataTransfer();
      clipboardData.setData("text", text);
      document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    }"""
    button(page, "Open").evaluate(click_and_paste, str(folder))
    page.keyboard.press("Enter")
    expect(page.get_by_role("toolbar", name="Source and history")).to_contain_text("my pets")
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_tab_reaches_the_open_dialogs_components(visit, server):
    page = visit(server.url)
    button(page, "Open").click()
    expect(page.get_by_role("textbox", name="Path", exact=True)).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.get_by_title("Open this path.")).to_be_focused()
    button(page, "Sample iris").focus()
    expect(button(page, "Upload files")).to_be_visible()
    page.keyboard.press("Tab")
    expect(button(page, "Upload files")).to_be_focused()


def test_a_double_click_leaves_the_dialog_open_and_a_single_one_closes_it(visit, server):
    page = visit(server.url)
    button(page, "Open").click()
    expect(page.get_by_role("textbox", name="Path", exact=True)).to_be_focused()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.wait_for_timeout(500)
    assert page.get_by_role("dialog").is_visible()
    page.mouse.click(5, 400)
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_search_knows_other_names_and_spellings(visit, server):
    page = visit(server.url)
    button(page, "Add step").click()
    meant = {
        "rotation": "Rotate",
        "horizontal flip": "Flip left right",
        "greyscale": "Grayscale",
        "letterbox": "Resize with pad",
        "Normalise": "Normalize",
        "brigthness": "Brightness",
        "flip vertical": "Flip up down",
    }
    for typed, title in meant.items():
        page.get_by_role("searchbox").fill(typed)
        expect(page.get_by_role("dialog").locator(".card .title").first).to_have_text(title)


def test_the_toolbar_has_only_what_the_page_uses(visit, server):
    page = visit(server.url)
    for name, record, seed in (("Browse", True, False), ("Export", False, True), ("Crops", True, True)):
        go(page, name)
        expect(page.get_by_label("Record", exact=True)).to_be_visible(visible=record)
        expect(page.get_by_label("Seed")).to_be_visible(visible=seed)
        expect(page.get_by_label("Copy", exact=True)).to_be_hidden()


def test_browse_opens_a_feature_in_full_links_objects_to_the_picture_and_zooms(visit, server, tmp_path):
    record = detection_record(embedding=np.arange(300), story="word " * 60 + "end")
    page = visit(link_to(server, write_records(tmp_path / "a.record", [record]), page="browse"))
    button(page, "embedding").click()
    expect(page.locator("pre")).to_have_text(", ".join(map(str, range(300))))
    assert downloaded(page, "Download").read_text().split(", ")[-1] == "299\n"
    button(page, "story").click()
    expect(page.locator("pre").last).to_contain_text("word end")
    picture, row = page.locator(".single"), page.get_by_role("table", name="Objects").get_by_role("row").last
    expect(row.get_by_role("cell")).to_have_text(["1", "dog", "2", "30, 17", "6×7"])
    row.hover()
    expect(picture.locator(".label.lit")).to_have_text("dog")
    picture.locator(".edge").first.click(position={"x": 20, "y": 60})
    expect(page.get_by_role("row", selected=True)).to_contain_text("cat")
    width = picture.locator(".sheet").bounding_box()["width"]
    button(page, "Zoom in").click()
    assert picture.locator(".sheet").bounding_box()["width"] == pytest.approx(2 * width, rel=0.1)


def test_export_lists_the_very_files_that_it_writes(visit, server, tmp_path):
    page = visit(link_to(server, page="export"))
    page.get_by_role("textbox", name="Validation share").fill("25")
    page.get_by_role("textbox", name="Folder").fill(str(tmp_path / "out"))
    expect(page.locator(".card .title").last).to_have_text(re.compile(r"validation: record \d,\seval steps"))
    listed = ", ".join(page.locator(".augscope-table td:first-child").all_inner_texts()).split(", ")
    button(page, "Export").click()
    expect(page.get_by_text("Wrote 8 records")).to_be_visible()
    assert sorted(listed) == sorted(path.name for path in (tmp_path / "out").glob("[!.]*"))


def test_the_count_of_faults_appears_without_a_click_and_tune_warns_of_faulty_boxes(visit, server, tmp_path):
    page = visit(
        link_to(server, write_records(tmp_path / "a.record", [detection_record(boxes=[5, 7, 30, 45])]), page="tune")
    )
    expect(page.get_by_role("button", name="1 fault")).to_be_visible()
    page.get_by_role("tab", name="Statistics").click()
    expect(page.get_by_text("The check found faulty boxes in 1 record")).to_be_visible()


def test_on_a_phone_trials_fields_a_lessons_controls_and_browses_record_are_in_reach(visit, server, tmp_path):
    source = write_records(tmp_path / "a.record", [annotated_record(n) for n in range(30)])
    page = visit(link_to(server, source, page="browse"), **PHONE)
    expect(page.locator(".single")).to_be_in_viewport(ratio=0.7)
    page.get_by_role("navigation", name="Pages").get_by_role("button", name="Tune").tap()
    page.get_by_role("tab", name="Trial").click()
    for name in ("Records, at most", "Epochs", "Seeds"):
        assert page.get_by_role("textbox", name=name).bounding_box()["width"] > 60
    page.goto(f"{server.url}learn?lesson=colour")
    button(page, "Just show me").click()
    for frame in (page.locator(".blocks .frame").first, page.locator(".blocks .frame").last):
        frame.scroll_into_view_if_needed()
        expect(page.get_by_role("slider").first).to_be_in_viewport()
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


def test_a_refresh_that_crosses_a_change_of_page_does_not_lead_back(visit, server):
    held = []

    def relay(browser):
        """While `held` has an entry, the browser hears nothing."""
        upstream = browser.connect_to_server()
        upstream.on_message(lambda message: held.append((browser, message)) if held else browser.send(message))

    page = visit(server.url, lambda page: page.route_web_socket("**/_stcore/stream", relay), **PHONE)
    assert_shows_the_librarys_result(page)
    held.append(None)
    page.get_by_role("navigation", name="Pages").get_by_role("button", name="Tune").tap()
    until(page, lambda: any(b"Statistics" in message for _, message in held[1:]))
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    page.wait_for_timeout(2000)
    while len(held) > 1:
        browser, message = held.pop(1)
        browser.send(message)
    held.clear()
    page.wait_for_timeout(1000)
    expect(page.get_by_role("tab", name="Trial")).to_be_visible()


def test_escape_closes_a_dialog_that_has_lost_the_focus(visit, server):
    page = visit(server.url)
    page.get_by_title("Open other pictures or records.").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.dispatch_event("body", "keydown", {"key": "Escape"})
    expect(page.get_by_role("dialog")).to_be_hidden()
