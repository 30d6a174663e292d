"""A small valid dataset in each layout of image files. Pictures are 64 wide and 48 high, and each has the box BOX."""

import base64
import json

import numpy as np

from tests.making import encoded, photo, voc

BOX = [0.25, 0.125, 0.75, 0.5]
"""x from 8 to 32, and y from 12 to 36."""
YOLO_ROW = "0 0.3125 0.5 0.375 0.5"
KITTI_ROW = "cat 0.00 1 -1.5 8.0 12.0 32.0 36.0 1.5 1.6 3.9 1.0 1.7 20.0 -1.55"
NAMES = ("a", "b", "c")


def jpeg(number=0):
    return encoded(photo(number=number))


def png(number=0):
    return encoded(photo(number=number), "PNG")


def ids(value=1, left=8, dtype=np.uint8):
    mask = np.zeros((48, 64), dtype)
    mask[12:36, left:32] = value
    return mask


def as_file(values, format="PNG"):
    return encoded(np.atleast_3d(values), format)


def pictures(folder=""):
    return {f"{folder}{name}.jpg": jpeg(number) for number, name in enumerate(NAMES)}


def for_each(pattern, content):
    return {pattern.format(name): content(name) if callable(content) else content for name in NAMES}


def coco_file(names=NAMES, **annotation):
    return {
        "images": [{"id": n, "file_name": f"{name}.jpg", "height": 48, "width": 64} for n, name in enumerate(names)],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [
            {"id": n + 1, "image_id": n, "category_id": 1, "bbox": [8, 12, 24, 24], **annotation}
            for n in range(len(names))
        ],
    }


def cvat_file(shapes='<box label="cat" occluded="0" xtl="8" ytl="12" xbr="32" ybr="36"/>', names=NAMES):
    images = "".join(f'<image name="{name}.jpg" width="64" height="48">{shapes}</image>\n' for name in names)
    return f'<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n{images}</annotations>'


def labelme_file(name, shapes=None, picture=None, **more):
    shapes = [{"label": "cat", "points": [[32, 36], [8, 12]], "shape_type": "rectangle"}] if shapes is None else shapes
    data = picture and base64.b64encode(picture).decode()
    sizes = {"imageHeight": 48, "imageWidth": 64}
    return json.dumps({"shapes": shapes, "imagePath": f"..\\{name}.jpg", "imageData": data, **sizes, **more})


def studio_result(kind="rectanglelabels", **value):
    value = value or {"x": 12.5, "y": 25, "width": 37.5, "height": 50, "rotation": 0}
    return {"type": kind, "original_width": 64, "original_height": 48, "value": {kind: ["cat"], **value}}


def studio_file(*results, names=NAMES):
    done = [{"result": list(results or [studio_result()])}]
    return json.dumps(
        [{"data": {"image": f"/data/upload/3/0a1b2c3d-{name}.jpg"}, "annotations": done} for name in names]
    )


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


WITH_BOXES = {
    "COCO": pictures("images/") | {"annotations/instances.json": json.dumps(coco_file())},
    "Pascal VOC": pictures("JPEGImages/") | for_each("Annotations/{}.xml", voc(box=(8, 12, 32, 36))),
    "YOLO": pictures("images/train/")
    | for_each("labels/train/{}.txt", YOLO_ROW)
    | {"data.yaml": "train: images/train\nnames: [cat]"},
    "CSV": pictures()
    | {"boxes.csv": "file,class,xmin,ymin,xmax,ymax\n" + "".join(f"{name}.jpg,cat,8,12,32,36\n" for name in NAMES)},
    "KITTI": pictures("image_2/") | for_each("label_2/{}.txt", KITTI_ROW),
    "DOTA": pictures("images/") | for_each("labelTxt/{}.txt", "gsd:0.5\n16 12 32 18 24 36 8 30 cat 1"),
    "CVAT XML": pictures("images/") | {"annotations.xml": cvat_file()},
    "LabelMe": pictures() | for_each("{}.json", labelme_file),
    "Label Studio": pictures("images/") | {"project.json": studio_file()},
    "Hugging Face image folder": pictures("train/")
    | {
        "train/metadata.jsonl": json_lines(
            {"file_name": f"{name}.jpg", "objects": {"bbox": [[8, 12, 24, 24]], "category": ["cat"]}} for name in NAMES
        )
    },
}
LAYOUTS = WITH_BOXES | {
    "class folders": pictures("cat/") | {"dog/d.jpg": jpeg(3), "dog/e.jpg": jpeg(4)},
    "images with masks": pictures("images/")
    | {f"masks/{name}.png": as_file(ids(left=number)) for number, name in enumerate(NAMES)},
}
