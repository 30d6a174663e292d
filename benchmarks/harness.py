"""What the benchmarks share: their inputs, a way to run each contender in a fresh process, and the report."""

import io
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import augment
from tfrecord_io import Example, RecordWriter, shard_name

SIDES = ("ymin", "xmin", "ymax", "xmax")
BOX = (0.2, 0.25, 0.8, 0.7)
_WIDTH, _HEIGHT, _OBJECTS, _VERTICES = 640, 480, 7, 24
"""As in COCO's average picture."""


def jpegs(width: int, height: int, count: int = 32) -> list[bytes]:
    """Different cuts of the sample photos. A little grain stands in for the detail that enlarging cannot add."""
    photos, rng, made = list(augment.open_dataset("sample:photos")), np.random.default_rng(0), []
    for number in range(count):
        picture = Image.fromarray(photos[number % len(photos)].image[number:, number:]).resize((width, height))
        grainy = (np.asarray(picture) + rng.normal(0, 2, (height, width, 1))).clip(0, 255).astype(np.uint8)
        Image.fromarray(grainy).save(buffer := io.BytesIO(), "JPEG", quality=90)
        made.append(buffer.getvalue())
    return made


def write_source(folder: Path, images: list[bytes], records: int, shards: int = 1) -> Path:
    folder.mkdir(parents=True)
    width, height = Image.open(io.BytesIO(images[0])).size
    for shard in range(shards):
        with RecordWriter(folder / shard_name("train.tfrecord", shard, shards)) as writer:
            for number in range(shard, records, shards):
                # Bytes after a JPEG's end are ignored, and keep each image from being a duplicate.
                features = {
                    "image/encoded": images[number % len(images)] + b"%d" % number,
                    "image/format": "jpeg",
                    "image/height": height,
                    "image/width": width,
                    "image/object/class/label": 1,
                    **{f"image/object/bbox/{side}": value for side, value in zip(SIDES, BOX, strict=True)},
                }
                writer.write(Example(features).serialize())
    return folder


def write_coco(folder: Path, records: int, with_polygons: bool) -> Path:
    folder.mkdir()
    photos, angles = jpegs(_WIDTH, _HEIGHT), np.linspace(0, 2 * np.pi, _VERTICES, endpoint=False)
    images, annotations = [], []
    for number in range(records):
        (folder / f"{number}.jpg").write_bytes(photos[number % len(photos)])
        images.append({"id": number, "file_name": f"{number}.jpg", "height": _HEIGHT, "width": _WIDTH})
        for x, y in ((80 + 70 * place, 80 + 45 * place) for place in range(_OBJECTS)):
            outline = np.column_stack([x + 60 * np.cos(angles), y + 60 * np.sin(angles)]).ravel().tolist()
            box = {"image_id": number, "category_id": 1, "bbox": [x - 60, y - 60, 120, 120]}
            annotations.append(box | {"segmentation": [outline] if with_polygons else []})
    document = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "disc"}]}
    (folder / "instances.json").write_text(json.dumps(document))
    return folder


def timed(work: Callable[[], object]) -> dict[str, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}


def peak_megabytes(process: int | str = "self") -> float:
    """Linux only. Unlike getrusage, this does not inherit the parent's peak."""
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1000


def in_own_process(function: Callable[..., Any], *arguments: object) -> Any:
    """Calls a function of a benchmark module in a fresh interpreter. Its arguments and result pass as JSON."""
    module = Path(function.__code__.co_filename).stem
    code = (
        f"import json, sys; from benchmarks.{module} import {function.__name__} as f;"
        "print(json.dumps(f(*json.loads(sys.argv[1]))))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, json.dumps(arguments, default=str)], capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def interleaved(contenders: dict[str, Callable[[], dict[str, float]]], rounds: int = 3) -> dict[str, dict[str, float]]:
    """Medians, with the contenders taking turns so that a busy moment falls on all alike."""
    runs = [{name: run() for name, run in contenders.items()} for _ in range(rounds)]
    return {name: {key: statistics.median(r[name][key] for r in runs) for key in runs[0][name]} for name in contenders}


def report(title: str, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    def shown(cell: object) -> str:
        return str(cell) if not isinstance(cell, float) else f"{cell:.3g}" if cell < 999 else f"{cell:,.0f}"

    cells = [list(header), *(list(map(shown, row)) for row in rows)]
    cells.insert(1, ["---"] * len(cells[0]))
    print(f"\n{title}\n", *(f"| {' | '.join(row)} |" for row in cells), sep="\n", flush=True)
