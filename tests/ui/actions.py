"""What the browser tests do on the pages."""

import base64
import time
from urllib.parse import parse_qsl, urlsplit

import numpy as np
from playwright.sync_api import expect

from augment.core.codecs import decode
from augment.core.pixels import as_uint8
from augment.datasets.record_set import FIRST
from augment.storage.source import Source
from augment.ui.state.links import Link, read_link
from tests.making import open_records

RESULT = "img[alt=Result][src]"


def link_to(server, source="sample:photos", pipeline=None, page=""):
    base, _, token = server.url.partition("?")
    return f"{base}{page}?{Link(Source(str(source)), FIRST, 0, pipeline).query()}&{token}"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True).locator("visible=true")


def go(page, name):
    page.get_by_role("link", name=name).click()


def state(page):
    return read_link(dict(parse_qsl(urlsplit(page.evaluate("location.href")).query)))


def until(page, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        page.wait_for_timeout(100)


def result(page):
    return decode(base64.b64decode(page.locator(RESULT).get_attribute("src").partition(",")[2]))


def assert_shows_the_librarys_result(page):
    def is_equal():
        link = state(page)
        expected = link.pipeline(open_records(link.source.path).sample(link.address), link.copy).image
        return np.array_equal(result(page), as_uint8(expected))

    expect(page.locator(RESULT)).to_be_visible()
    until(page, is_equal)
    expect(page.locator("canvas")).to_be_hidden()


def type_into(field, text):
    field.fill(str(text))
    field.press("Enter")


def open_path(page, path):
    page.get_by_title("Open other pictures or records.").click()
    type_into(page.get_by_role("textbox", name="Path", exact=True), path)


def type_and_click(field, text, target):
    """With no Enter and no pause between them."""
    expect(target).to_be_visible()
    field.fill(str(text))
    target.click()


def choose(page, label, option):
    page.get_by_role("combobox", name=label).first.click()
    page.get_by_role("option", name=option).click()


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).locator("visible=true").click()
    return download.value.path()


def block_the_socket(page):
    page.route_web_socket("**/augscope/live", lambda socket: socket.close())


def second_tab(page, url):
    """In the same browser, so with the same cookies."""
    tab = page.context.new_page()
    tab.goto(url)
    return tab


def restart(server, *pages):
    """Returns when each page has begun again by itself."""
    for page in pages:
        page.evaluate("window.isFromBefore = true")
    server.stop()
    server.start()
    for page in pages:
        page.wait_for_function("!window.isFromBefore")
        expect(page.get_by_role("toolbar", name="Source and history")).to_be_visible()


def draw_a_box(page, name):
    button(page, "Box").click()
    type_into(page.get_by_label("Box class"), name)
    expect(page.locator(".stage").nth(1).get_by_text(name)).to_be_visible()


def drop(page, files):
    """`files` maps names to their bytes."""
    carried = page.evaluate_handle(
        """(files) => {
          const carried = new DataTransfer();
          for (const [name, bytes] of files) carried.items.add(new File([new Uint8Array(bytes)], name));
          return carried;
        }""",
        [[name, list(data)] for name, data in files.items()],
    )
    expect(page.get_by_role("toolbar", name="Source and history")).to_be_visible()
    for kind in ("dragover", "drop"):
        page.dispatch_event("[data-testid=stMain]", kind, {"dataTransfer": carried})
