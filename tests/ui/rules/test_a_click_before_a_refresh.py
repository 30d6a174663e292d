"""Streamlit may drop a run, and the click in it, if a second follows at once. In these tests it always does."""

import pytest
from playwright.sync_api import expect

from augment import Pipeline
from tests.ui.actions import button, downloaded, go

REFRESH_AT_THE_NEXT_RUN = """() => {
  const send = WebSocket.prototype.send;
  let held;
  WebSocket.prototype.send = function (message) {
    if (!this.url.includes("_stcore")) return send.call(this, message);
    if (held) clearTimeout(held);
    else setTimeout(() => document.dispatchEvent(new Event("visibilitychange")));
    held = setTimeout(() => {
      WebSocket.prototype.send = send;
      send.call(this, message);
    }, 150);
  };
}"""


@pytest.mark.parametrize("slowdown", [1, 12])
def test_a_closed_dialog_does_not_come_back(visit, server, slowdown):
    page = visit(server.url)
    button(page, "Edit config").click()
    expect(page.get_by_role("button", name="Download config")).to_be_visible()
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": slowdown})
    page.evaluate(REFRESH_AT_THE_NEXT_RUN)
    page.keyboard.press("Escape")
    page.wait_for_timeout(4000)
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_a_button_acts(visit, server):
    page = visit(server.url)
    go(page, "Export")
    expect(page.get_by_text("What Export will write")).to_be_visible()
    page.evaluate(REFRESH_AT_THE_NEXT_RUN)
    assert Pipeline.load(downloaded(page, "Download config")) == Pipeline.load("starter")
