"""Pictures for the health notes: some that all differ, and some that are alike by nature."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from augment import open_dataset
from tests.making import SIDES, encoded, saved


@cache
def scenes():
    """Twenty different photos, cut from five."""
    images = [sample.image for sample in open_dataset("sample:photos")][:6]
    pictures = [Image.fromarray(image.squeeze()).convert("RGB").resize((320, 240)) for image in images]
    del pictures[3]  # Its sky is bare.
    return [picture.crop((x, y, x + 160, y + 120)) for picture in pictures for x in (0, 160) for y in (0, 120)]


def jpeg(picture, quality=90):
    return saved(picture, "JPEG", quality=quality)


def record(picture, box=None, **more):
    data = picture if isinstance(picture, bytes) else encoded(np.asarray(picture), "PNG", compress_level=1)
    corners = {f"image/object/bbox/{side}": float(edge) for side, edge in zip(SIDES, box or (), strict=False)}
    return {"image/encoded": data, **corners, **{key.replace("_", "/"): value for key, value in more.items()}}


def members(report, kind):
    return [sorted(numbers) for note, numbers in report.members.items() if note.kind == kind]


def sign(rng):
    picture = Image.new("RGB", (96, 96), tuple(rng.integers(150, 220, 3).tolist()))
    (x, y), radius = rng.uniform(40, 56, 2), rng.uniform(22, 35)
    ImageDraw.Draw(picture).ellipse((x - radius, y - radius, x + radius, y + radius), "white", "red", 6)
    return record(jpeg(picture.resize((48, 48))))


def page(rng):
    picture = Image.new("L", (140, 200), 250)
    pen = ImageDraw.Draw(picture)
    pen.rectangle((10, 8, 130, 20), 60)
    for y in range(28, 190, 8):
        for x in np.sort(rng.uniform(10, 120, 8)):
            pen.rectangle((x, y, x + 8, y + 3), 40)
    return record(jpeg(picture))


def board(rng):
    """A fixed camera, and one small piece."""
    picture, (y, x) = scenes()[0].copy(), rng.uniform(0, 0.9, 2)
    ImageDraw.Draw(picture).ellipse((160 * x, 120 * y, 160 * x + 5, 120 * y + 5), "grey")
    return record(jpeg(picture), (y, x, y + 0.05, x + 0.05), image_object_class_label=int(rng.integers(1, 13)))
