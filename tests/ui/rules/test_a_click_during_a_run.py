"""Streamlit disables a tab for a moment in every run. This test holds the page in that moment."""

from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg


class Gate:
    """Once armed, it holds back all that the server sends after a row of tabs, and so the tabs themselves."""

    def __init__(self):
        self.is_armed, self._held = False, None

    def stand_before(self, page):
        page.route_web_socket("**/_stcore/stream", self._connect)

    def _connect(self, browser):
        self._browser = browser
        browser.connect_to_server().on_message(self._pass_on)

    def _pass_on(self, message):
        if self._held is not None:
            self._held.append(message)
            return
        self._browser.send(message)
        if self.is_armed and ForwardMsg.FromString(message).delta.add_block.HasField("tab_container"):
            self._held = []

    def open(self):
        held, self.is_armed, self._held = self._held, False, None
        for message in held:
            self._browser.send(message)


def test_a_click_on_a_tab_that_is_being_redrawn_opens_it(visit, server):
    gate = Gate()
    page = visit(server.url, gate.stand_before)
    expect(page.locator(".card").first).to_be_visible()
    gate.is_armed = True
    page.get_by_role("button", name="Re-roll").click()
    expect(tab := page.get_by_role("tab", name="Step by step")).to_be_disabled()
    tab.click(force=True)
    gate.open()
    expect(page.locator(".card", has_text="Original")).to_be_visible()
