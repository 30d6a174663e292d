"""Small inputs for the tests."""

import io
import json
import re
import socket
import sys
import warnings
from functools import cache

import numpy as np
from PIL import Image

from augment import Pipeline, open_dataset
from augment.export.job import Job
from augment.jobs.export import ExportRequest
from tests.commanding import run_command
from tfrecord_io import Example, RecordWriter

TUTORIAL_BOXES = np.array([[0.05, 0.05, 0.9, 0.7], [0.35, 0.47, 0.5, 0.56]], np.float32)
SIDES = ("ymin", "xmin", "ymax", "xmax")


def open_records(source, **options):
    """With what the app and the commands see of it."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return open_dataset(source, **options)._records


@cache
def _photos():
    return [sample.image for sample in open_dataset("sample:photos")]


def photo(height=48, width=64, number=0, channels=3):
    """A real picture. Each number gives another."""
    source = _photos()[number % 4]
    picture = Image.fromarray(source[number // 4 % 100 :]).resize((width, height))
    return np.atleast_3d(np.array(picture.convert({1: "L", 3: "RGB", 4: "RGBA"}[channels])))


def saved(picture, format, **options):
    picture.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def indexed(ids):
    picture = Image.fromarray(ids)
    picture.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    return picture


def encoded(pixels, format="JPEG", **options):
    return saved(Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels), format, **options)


def detection_record(number=0, boxes=TUTORIAL_BOXES, size=(48, 64), **changes):
    boxes = np.reshape(boxes, (-1, 4)).astype(np.float32)
    features = {
        "image/encoded": encoded(photo(*size, number)),
        "image/format": "jpeg",
        "image/height": size[0],
        "image/width": size[1],
        "image/filename": f"{number}.jpg",
        "image/object/class/label": np.arange(len(boxes)) % 2 + 1,
        "image/object/class/text": np.array([("cat", "dog")[n % 2] for n in range(len(boxes))], object),
        **{f"image/object/bbox/{side}": boxes[:, n] for n, side in enumerate(SIDES)},
    }
    return {key: values for key, values in (features | changes).items() if values is not None}


def annotated_record(number=0, size=(120, 160)):
    """With every kind of annotation. The mask has id 1 in its left half, and id 8 in its top right quarter."""
    height, width = size
    mask = np.zeros((height, width, 1), np.uint8)
    mask[:, : width // 2], mask[: height // 2, width // 2 :] = 1, 8
    depth = np.zeros((height, width, 1), np.uint8)
    depth[-height // 4 :, -width // 4 :] = 3
    triangles = [[[0.05, 0.05, 1], [0.05, 0.7, 0], [0.9, 0.3, 0]], [[0.35, 0.47, 1], [0.35, 0.56, 0], [0.5, 0.5, 0]]]
    diamond = [0.05, 0.3, 0.4, 0.7, 0.9, 0.4, 0.5, 0.05]
    more = {
        "image/segmentation/class/encoded": encoded(mask, "PNG"),
        "depth": encoded(depth, "PNG"),
        "augscope/object/polygons": np.array([np.array(rows, "<f4").tobytes() for rows in triangles], object),
        "augscope/object/oriented_box": np.array([*diamond, 0.35, 0.5, 0.4, 0.56, 0.5, 0.52, 0.45, 0.47], np.float32),
        "image/object/keypoint/y": np.array([0.3, 0.6, 0.4, 0.45], np.float32),
        "image/object/keypoint/x": np.array([0.3, 0.35, 0.5, 0.52], np.float32),
    }
    return detection_record(number, size=size, **more)


def write_records(path, records, compression="none"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with RecordWriter(path, compression) as writer:
        for record in records:
            writer.write(record if isinstance(record, bytes) else Example(record).serialize())
    return path


def pipeline_of(*steps, **settings):
    return Pipeline.from_config({"steps": list(steps), **settings})


def export_request(source, out, **options):
    flip = pipeline_of({"op": "flip_left_right"}).to_config()
    return ExportRequest(source=source, out=str(out), job=Job(source=source, pipeline=flip, **options))


def doc_blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def load_module(code):
    names = {}
    exec(compile(code, "generated", "exec"), names)
    return names


def command(*arguments):
    return [sys.executable, "-m", "augment.cli", *map(str, arguments)]


def augscope(*arguments, status=0, **options):
    done = run_command(list(map(str, arguments)), **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    assert "unexpectedly" not in done.stderr
    return done


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def folder_of(tmp_path, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path


def contents(folder):
    """The bytes of every file, by its path in the folder."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def coco(**annotation):
    images = [{"id": 1, "file_name": "a.jpg", "height": 48, "width": 64}]
    boxes = [{"image_id": 1, "category_id": 5, "bbox": [8, 12, 24.5, 24], **annotation}]
    return json.dumps({"images": images, "categories": [{"id": 5, "name": "cat"}], "annotations": boxes})


def voc(width=64, height=48, box=(8, 12, 32.5, 36)):
    corners = "".join(f"<{k}>{v}</{k}>" for k, v in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True))
    size = f"<size><width>{width}</width><height>{height}</height></size>"
    return f"<annotation>{size}<object><name>cat</name><bndbox>{corners}</bndbox></object></annotation>"


OWN_OPS_FILE = '''from typing import Annotated

import augment


@augment.op
def exposure(image, gain: Annotated[float, augment.Number("1 changes nothing.", slider=(0, 4))] = 1.5):
    """Multiply every value."""
    return image * gain
'''
