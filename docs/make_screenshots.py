"""Drives the app in Chromium for the README's animation and the manual's pictures."""

import io
import math
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page

from augment import Pipeline
from tests.driving import Server, chromium, serving, thumb_position
from tests.ui.actions import button, drop, go, link_to

FOLDER = Path(__file__).parent / "images"
EXAMPLES = FOLDER.parents[1] / "examples"
_FRAMES = 30
_SETTLING = 4000
"""Milliseconds in which a page's pictures arrive."""


def _screen(page: Page) -> Image.Image:
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def _save(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    page.wait_for_timeout(_SETTLING)
    _screen(page).save(FOLDER / f"{name}.jpg", quality=85)


def _open_build(page: Page, url: str) -> None:
    page.goto(url)
    page.wait_for_selector("img[alt=Result][src]")


def _drag(page: Page, server: Server) -> None:
    _open_build(page, f"{server.url}?record=0.2")
    page.get_by_role("button", name="Draw Rotate degrees from a range").click()
    page.get_by_label("Rotate degrees value").fill("5")
    page.keyboard.press("Enter")
    page.wait_for_timeout(1500)
    x, y = thumb_position(page.get_by_role("slider", name="Rotate degrees"))
    page.mouse.move(x, y)
    page.mouse.down()
    frames = []
    for number in range(_FRAMES):
        page.mouse.move(x + 40 * math.sin(2 * math.pi * number / _FRAMES), y)
        page.wait_for_timeout(80)
        frames.append(_screen(page))
    page.mouse.up()
    frames[0].save(FOLDER / "drag.webp", save_all=True, append_images=frames[1:], duration=70, loop=0, quality=80)


def _tutorial(page: Page, server: Server) -> None:
    _open_build(page, link_to(server, "sample:signs", Pipeline.load(EXAMPLES / "signs.yaml")))
    _save(page, "tutorial-build")
    go(page, "Browse")
    _save(page, "tutorial-browse")
    go(page, "Tune")
    button(page, "Use the model that comes with these signs").click()
    button(page, "Run the probe").click()
    button(page, "Make all the changes").wait_for()
    _save(page, "tutorial-advice")


def _boxes(page: Page, server: Server) -> None:
    page.goto(link_to(server, "sample:faulty", page="browse"))
    page.get_by_text("6 faults").first.wait_for()
    _save(page, "browse")


def _crops(page: Page, server: Server) -> None:
    _open_build(page, f"{server.url}?record=0.2")
    go(page, "Crops")
    _save(page, "crops")


def _yolo(page: Page, server: Server) -> None:
    _open_build(page, link_to(server, "sample:scenes"))
    for name in ("oriented boxes", "keypoints", "image/depth", "mask", "polygons"):
        page.get_by_role("checkbox", name=name, exact=True).uncheck()
    drop(page, {"args.yaml": (EXAMPLES / "args.yaml").read_bytes()})
    _save(page, "import")
    page.keyboard.press("Escape")
    _save(page, "mixing")


def _learn(page: Page, server: Server) -> None:
    page.goto(link_to(server, page="learn"))
    button(page, "Clearly worse").click()
    _save(page, "learn")


def main() -> None:
    with serving() as server, chromium() as browser:
        for take in (_drag, _tutorial, _boxes, _crops, _yolo, _learn):
            with browser.new_context(viewport={"width": 1280, "height": 720}) as visitor:
                visitor.set_default_timeout(120_000)
                take(visitor.new_page(), server)


if __name__ == "__main__":
    main()
