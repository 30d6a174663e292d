"""Datasets whose annotations are painted on their pictures, so that a loader's result can be judged by its pixels."""

import json

import numpy as np
import yaml
from PIL import Image, ImageDraw
from pycocotools import mask as coco_masks

from tests.making import encoded, folder_of, pipeline_of

HEIGHT, WIDTH = 120, 160
PAINT = {"arch": (255, 0, 0), "twins": (0, 255, 0), "ring": (0, 0, 255)}
IDS = {"arch": 3, "twins": 7, "ring": 90}
DOTS = ((255, 255, 0), (255, 0, 255), (0, 255, 255))
"""The paint of a nose, a left eye and a right eye."""
SPLITS = {"train": 4, "val": 2}
MOVES = (
    {"op": "flip_left_right", "p": 0.5},
    {"op": "central_crop", "fraction": [0.8, 1.0]},
    {"op": "resize", "height": 128, "width": 192, "method": "nearest"},
)


def moving(*more, **settings):
    return pipeline_of(*more, *MOVES, **settings)


def paint_of(image, colour):
    return np.abs(np.asarray(image)[..., :3].astype(int) - colour).max(axis=2) < 60


def bounds(mask):
    """Left, top, right and bottom, in pixels."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return [columns[0], rows[0], columns[-1] + 1, rows[-1] + 1]


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def _filled(polygons):
    return coco_masks.decode(coco_masks.merge(coco_masks.frPyObjects(polygons, HEIGHT, WIDTH))).astype(bool)


def _rectangle(left, top, right, bottom):
    return [left, top, right, top, right, bottom, left, bottom]


def _shapes(shift):
    """One that is concave, one in two pieces, and one with a hole, which only a mask can describe."""
    arch = np.array([20, 20, 70, 20, 70, 60, 56, 60, 56, 34, 34, 34, 34, 60, 20, 60]) + shift
    twins = np.array([_rectangle(86, 20, 104, 50), _rectangle(114, 28, 134, 56)]) + shift
    ring = _filled([_rectangle(50 + shift, 70, 110, 102)]) & ~_filled([_rectangle(70 + shift, 80, 95, 92)])
    return {"arch": [arch.tolist()], "twins": twins.tolist(), "ring": ring}


def painted_coco(folder):
    """With polygons, run lengths and a crowd. The last picture of train has no object."""
    files = {}
    for split, count in SPLITS.items():
        images, annotations = [], []
        for number in range(count):
            picture, image_id = np.full((HEIGHT, WIDTH, 3), 110 + number, np.uint8), 100 * count + number
            for name, shape in _shapes(number).items() if number < 3 else ():
                mask = shape if name == "ring" else _filled(shape)
                picture[mask] = PAINT[name]
                runs = coco_masks.encode(np.asfortranarray(mask, np.uint8))
                left, top, right, bottom = map(int, bounds(mask))
                annotations.append(
                    {
                        "id": len(annotations),
                        "image_id": image_id,
                        "category_id": IDS[name],
                        "bbox": [left, top, right - left, bottom - top],
                        "area": int(mask.sum()),
                        "iscrowd": int(name == "ring"),
                        "segmentation": runs | {"counts": runs["counts"].decode()} if name == "ring" else shape,
                    }
                )
            images.append({"id": image_id, "file_name": f"p.{number}.png", "height": HEIGHT, "width": WIDTH})
            files[f"{split}/p.{number}.png"] = encoded(picture, "PNG")
        categories = [{"id": number, "name": name, "supercategory": "paint"} for name, number in IDS.items()]
        document = {"images": images, "annotations": annotations, "categories": categories}
        files[f"annotations/instances_{split}.json"] = json.dumps(document)
    return folder_of(folder, files)


def _yolo(folder, draw, **settings):
    files = {"data.yaml": yaml.safe_dump({"train": "images/train", "val": "images/val", **settings})}
    for split, count in SPLITS.items():
        for number in range(count):
            picture = Image.new("RGB", (WIDTH, HEIGHT), (110 + number,) * 3)
            row = draw(ImageDraw.Draw(picture), number)
            files[f"images/{split}/{number}.png"] = encoded(np.array(picture), "PNG")
            files[f"labels/{split}/{number}.txt"] = " ".join(map(str, row))
    return folder_of(folder, files)


def painted_poses(folder):
    def draw(canvas, number):
        canvas.rectangle([30, 30, 119, 89], PAINT["arch"])
        points = [(75, 70 + number), (50 + number, 45), (100, 45)]
        for (x, y), colour in zip(points, DOTS, strict=True):
            canvas.rectangle([x - 4, y - 4, x + 3, y + 3], colour)
        return [0, 75 / WIDTH, 0.5, 90 / WIDTH, 0.5, *(v for x, y in points for v in (x / WIDTH, y / HEIGHT, 2))]

    return _yolo(folder, draw, names=["arch"], kpt_shape=[3, 3], flip_idx=[0, 2, 1])


def painted_turned_boxes(folder):
    def draw(canvas, number):
        corners = np.array([(30, 60), (110, 20), (125, 50), (45, 90)]) + number
        canvas.polygon((corners - 0.5).ravel().tolist(), PAINT["twins"])
        return [1, *(corners / (WIDTH, HEIGHT)).ravel()]

    return _yolo(folder, draw, names=["arch", "twins"], task="obb")


def painted_classes(folder):
    """Each picture has the paint of its class all over."""
    files = {
        f"{split}/{name}/{number}.png": encoded(np.full((HEIGHT, WIDTH + number, 3), colour, np.uint8), "PNG")
        for split, count in SPLITS.items()
        for name, colour in PAINT.items()
        for number in range(count // 2)
    }
    return folder_of(folder, files)


def painted_masks(folder):
    """The ids of a mask are 1, 2 and 3, in the order of `PAINT`."""
    files = {}
    for split, count in SPLITS.items():
        for number in range(count):
            picture, ids = np.full((HEIGHT, WIDTH, 3), 110, np.uint8), np.zeros((HEIGHT, WIDTH, 1), np.uint8)
            for value, (name, shape) in enumerate(_shapes(number + count).items(), 1):
                mask = shape if name == "ring" else _filled(shape)
                picture[mask], ids[mask] = PAINT[name], value
            files[f"images/{split}/{number}.png"] = encoded(picture, "PNG")
            files[f"masks/{split}/{number}.png"] = encoded(ids, "PNG")
    return folder_of(folder, files)
