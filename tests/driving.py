"""Starting the app and a browser, for the tests, the benchmarks and the screenshots."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.making import command, free_port

HEADLESS_SHELL = shutil.which("chromium-headless-shell")
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), HEADLESS_SHELL)
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


class Server:
    """The app in a process of its own. It can be started again on the same port."""

    def __init__(self, folder, arguments, variables):
        self.folder = folder
        self._words = command("open", *arguments, "--port", free_port(), "--no-browser")
        self._variables = os.environ | variables
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            self._words, stdout=subprocess.PIPE, text=True, cwd=self.folder, env=self._variables
        )
        self.url = self.process.stdout.readline().split()[-1]

    def stop(self):
        self.process.terminate()
        self.process.communicate()


@contextmanager
def serving(*arguments, **variables):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as state:
        server = Server(folder, arguments, {"AUGSCOPE_STATE": state} | variables)
        try:
            yield server
        finally:
            server.stop()


@contextmanager
def serving_with_streamlit_run():
    port = free_port()
    words = [sys.executable, "-u", "-m", "streamlit", "run", "app.py", "--server.port", str(port)]
    process = subprocess.Popen(words, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[1])
    try:
        yield next(line for line in process.stdout if "URL:" in line).split()[-1]
    finally:
        process.terminate()
        process.communicate()


@contextmanager
def chromium(program=CHROMIUM):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        yield browser
        browser.close()


def thumb_position(slider):
    box = slider.bounding_box()
    share = slider.evaluate("s => (s.value - s.min) / (s.max - s.min)")
    return box["x"] + 8 + share * (box["width"] - 16), box["y"] + box["height"] / 2


def drag(page, start, by, release=True):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(start[0] + by[0], start[1] + by[1], steps=6)
    if release:
        page.mouse.up()
