"""Small made-up datasets, one for each way that version 1.0 reads annotations. Arithmetic gives every pixel."""

import json

import numpy as np

from tests.making import SIDES, encoded, folder_of, voc, write_records

HEIGHT, WIDTH, COUNT = 48, 64, 3
BOXES = np.float32([[0.125, 0.0625, 0.875, 0.625], [0.375, 0.75, 0.5, 0.9375], [0, 0, 0.125, 0.125]])


def picture(number):
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    return np.stack([4 * y + 20 * number, 3 * x + y, (y // 8 + x // 8 + number) % 2 * 200], 2).astype(np.uint8)


def mask(number):
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    return ((y // 16 + x // 24 + number) % 4).astype(np.uint8)[..., None]


def pictures(folder=""):
    return {f"{folder}{number}.png": encoded(picture(number), "PNG") for number in range(COUNT)}


def coco(folder):
    objects = [
        {"bbox": [4, 6, 36, 36], "segmentation": [[4, 6, 40, 10, 22, 24, 36, 42, 6, 38]], "category_id": 3},
        {"bbox": [44, 4, 18, 40], "segmentation": [[44, 4, 60, 4, 52, 16], [46, 30, 62, 30, 54, 44]], "category_id": 7},
        {"bbox": [2, 0, 1, 48], "segmentation": {"counts": [96, 48, 2928], "size": [48, 64]}, "category_id": 3},
    ]
    points = ([10, 10, 2, 30, 20, 1], [50, 8, 2, 0, 0, 0], [2, 5, 2, 2, 40, 2])
    document = {
        "images": [{"id": n, "file_name": f"{n}.png", "height": HEIGHT, "width": WIDTH} for n in range(COUNT)],
        "categories": [{"id": 3, "name": "cat"}, {"id": 7, "name": "dog"}],
        "annotations": [
            found | {"image_id": n, "keypoints": points[place], "iscrowd": int(place == 2)}
            for n in range(COUNT)
            for place, found in enumerate(objects[: 3 - n])
        ],
    }
    return folder_of(folder, pictures() | {"instances.json": json.dumps(document)})


def yolo(folder):
    rows = ["0 0.5 0.5 0.5 0.25\n1 0.2 0.3 0.1 0.2", "1 0.1 0.1 0.6 0.2 0.4 0.9", ""]
    labels = {f"labels/{number}.txt": text for number, text in enumerate(rows)}
    return folder_of(folder, pictures("images/") | labels | {"data.yaml": "names: [cat, dog]"})


def pascal_voc(folder):
    return folder_of(folder, pictures() | {f"{n}.xml": voc(box=(8 + n, 12, 32.5, 36 + n)) for n in range(COUNT)})


def class_folders(folder):
    return folder_of(folder, pictures("cat/") | {"dog/0.bmp": encoded(picture(5), "BMP")})


def masks(folder):
    return folder_of(folder, pictures("images/") | {f"masks/{n}.png": encoded(mask(n), "PNG") for n in range(COUNT)})


def detection_records(folder):
    records = [
        {
            "image/encoded": encoded(picture(number), "PNG"),
            "image/format": "png",
            "image/height": HEIGHT,
            "image/width": WIDTH,
            "image/source_id": str(number),
            "image/object/class/label": [1, 2, 1],
            "image/object/class/text": ["cat", "dog", "cat"],
            "image/object/area": [0.5, 0.25, 0.125],
            "image/object/mask": [encoded((mask(number) == n).astype(np.uint8), "PNG") for n in range(3)],
            "image/object/keypoint/y": BOXES[:, 0] + 0.01,
            "image/object/keypoint/x": BOXES[:, 1] + 0.01,
            **{f"image/object/bbox/{side}": BOXES[:, n] for n, side in enumerate(SIDES)},
        }
        for number in range(COUNT)
    ]
    return write_records(folder / "train.record", records)


def raw_records(folder):
    records = [
        {"pixels": picture(n).tobytes(), "mask": mask(n).tobytes(), "height": HEIGHT, "width": WIDTH, "label": n % 2}
        for n in range(COUNT)
    ]
    return write_records(folder / "raw.tfrecord", records, "gzip")


SOURCES = {
    "photos": lambda _: "sample:photos",
    "digits": lambda _: "sample:digits",
    **{make.__name__: make for make in (coco, yolo, pascal_voc, class_folders, masks, detection_records, raw_records)},
}
