"""Every picture shows every annotation."""

import base64

import numpy as np
import pytest
from playwright.sync_api import expect

from augment.core.codecs import decode
from tests.driving import drag, thumb_position
from tests.making import annotated_record, detection_record, pipeline_of, write_records
from tests.ui.actions import block_the_socket, button, go, link_to, until

MIRRORED = pipeline_of({"op": "flip_left_right"}, {"op": "brightness", "delta": [0, 0.1]})
SHAPES = {"img.mask": 2, ".edge": 2, ".piece": 2, ".oriented": 2, ".point": 4}


@pytest.fixture
def source(tmp_path):
    return write_records(tmp_path / "a.record", [annotated_record(n) for n in range(2)])


def assert_all_is_drawn(figure):
    for selector, count in SHAPES.items():
        expect(figure.locator(selector)).to_have_count(count)
        expect(figure.locator(selector).first).to_be_visible()


def quarters(figure):
    """The mask's colour in the middle of each: top left, top right, bottom left and bottom right."""
    pixels = decode(base64.b64decode(figure.locator("img.mask").last.get_attribute("src").partition(",")[2]))
    rows, columns = (np.array([1, 3]) * side // 4 for side in pixels.shape[:2])
    return [tuple(pixels[row, column]) if pixels[row, column, 3] else None for row in rows for column in columns]


def assert_is_mirrored(figure, original):
    assert_all_is_drawn(figure)
    assert quarters(figure) == [original[n] for n in (1, 0, 3, 2)]
    assert float(figure.locator(".point").first.get_attribute("cx")[:-1]) == pytest.approx(70, abs=0.1)


def test_annotations_follow_the_picture_on_every_page_and_during_a_drag(visit, server, source):
    page = visit(link_to(server, source, MIRRORED))
    before, after = (page.locator(".stage > .figure").nth(n) for n in (0, 1))
    assert_all_is_drawn(before)
    original = quarters(before)
    assert len(set(original)) == 3
    assert_is_mirrored(after, original)
    assert_is_mirrored(page.locator(".card").first, original)
    drag(page, thumb_position(page.get_by_role("slider", name="Brightness delta high")), (60, 0), release=False)
    expect(page.locator("canvas")).to_be_visible()
    assert_is_mirrored(after, original)
    page.mouse.up()
    page.get_by_role("tab", name="Step by step").click()
    assert_is_mirrored(page.locator(".card", has_text="Flip left right"), original)
    assert quarters(page.locator(".card", has_text="Original")) == original
    go(page, "Crops")
    assert_all_is_drawn(page.locator(".crop").first)
    go(page, "Export")
    assert_is_mirrored(page.locator(".card", has_text="Record 1, copy 0"), original)
    expect(page.get_by_role("slider", name="Opacity")).to_be_visible()
    go(page, "Browse")
    assert_all_is_drawn(page.locator(".single"))
    assert_all_is_drawn(page.locator(".card", has_text="#1"))
    go(page, "Tune")
    page.get_by_role("tab", name="Sweep").click()
    expect(page.get_by_text("Click a picture to adopt")).to_be_visible()
    assert_is_mirrored(page.locator("button.card").first, original)
    go(page, "Learn")
    page.get_by_role("navigation", name="Lessons").get_by_text("The whole training pipeline").click()
    expect(page.get_by_role("heading", name="The whole training pipeline")).to_be_visible()
    button(page, "Just show me").click()
    expect(page.locator(".frame img.mask")).to_have_count(2 * 7)


def test_the_legend_names_the_colours_and_its_controls_act_on_all_pictures(visit, server, source):
    page = visit(link_to(server, source, MIRRORED), before=block_the_socket)
    legend = page.get_by_role("group", name="Legend").locator("visible=true")
    expect(legend.locator(".entry")).to_have_text(["cat", "dog", "3", "1", "8"])
    legend.get_by_role("slider", name="Opacity").fill("80")
    legend.get_by_label("keypoints").uncheck()
    page.reload()
    expect(page.locator(".card img.mask").first).to_have_css("opacity", "0.8")
    expect(page.locator(".point").locator("visible=true")).to_have_count(0)
    legend.get_by_label("depth").uncheck()
    expect(page.locator(".card").first.locator("img.mask").locator("visible=true")).to_have_count(1)


def test_no_label_is_cut_at_a_thumbnails_edge(visit, server, tmp_path):
    corners = [[0, 0.9, 0.1, 1], [0.95, 0.6, 1, 0.7], [0.5, 0, 0.6, 0.1]]
    names = np.array(["traffic light", "fire hydrant", "a very long name of a class"], object)
    record = detection_record(boxes=corners, **{"image/object/class/text": names})
    page = visit(link_to(server, write_records(tmp_path / "a.record", [record]), page="browse"))
    sheet = page.locator(".card .sheet")
    expect(sheet.locator(".label span")).to_have_count(3)
    # In one go, since the card is drawn again when the check of the source ends.
    measure = "all => all.map(each => each.getBoundingClientRect().toJSON())"
    outer, *labels = sheet.or_(sheet.locator(".label span")).evaluate_all(measure)
    assert len(labels) == 3
    for box in labels:
        for start, length in (("x", "width"), ("y", "height")):
            assert outer[start] - 0.5 <= box[start] <= outer[start] + outer[length] - box[length] + 0.5


def test_the_crops_outline_is_labelled_and_a_zoom_out_leaves_it_where_it_is(visit, server):
    pipeline = pipeline_of({"op": "central_crop", "fraction": 0.5}, {"op": "scale", "factor": 0.5})
    page = visit(link_to(server, pipeline=pipeline))
    expect(page.locator(".stage").first.get_by_text("the crop", exact=True)).to_be_visible()
    outline = page.locator("polygon.window")
    until(
        page,
        lambda: set(outline.get_attribute("points").split()) == {"0.25,0.25", "0.75,0.25", "0.75,0.75", "0.25,0.75"},
    )
