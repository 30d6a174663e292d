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
