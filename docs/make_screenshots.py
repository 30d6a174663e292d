"""Drives the app in Chromium for the README's animation and the manual's pictures."""

import io
import math
from pathlib import Path

from PIL import Image

from tests.driving import chromium, serving, thumb_position
from tests.ui.actions import drop

FOLDER = Path(__file__).parent / "images"
_FRAMES = 30


def main() -> None:
    with serving() as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(f"{server.url}?record=0.2")
        page.wait_for_selector("img[alt=Result][src]", timeout=120_000)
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
            frames.append(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
        page.mouse.up()
        frames[0].save(FOLDER / "drag.webp", save_all=True, append_images=frames[1:], duration=70, loop=0, quality=80)
        for name in ("Browse", "Crops"):
            page.get_by_role("link", name=name).click()
            page.wait_for_timeout(4000)
            Image.open(io.BytesIO(page.screenshot())).convert("RGB").save(FOLDER / f"{name.lower()}.jpg", quality=85)
        page.get_by_role("link", name="Build").click()
        page.get_by_label("Preset").select_option("yolo")
        page.wait_for_timeout(5000)
        Image.open(io.BytesIO(page.screenshot())).convert("RGB").save(FOLDER / "mixing.jpg", quality=85)
        drop(page, {"args.yaml": (FOLDER.parents[1] / "examples/args.yaml").read_bytes()})
        page.wait_for_timeout(4000)
        Image.open(io.BytesIO(page.screenshot())).convert("RGB").save(FOLDER / "import.jpg", quality=85)


if __name__ == "__main__":
    main()
