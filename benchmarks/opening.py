"""Opening a COCO set like train2017 beside pycocotools, and handing it to a worker. An argument sets its size."""

import json
import multiprocessing
import pickle
import statistics
import sys
import tempfile
import time
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

import augment
from benchmarks.harness import in_own_process, jpegs, peak_megabytes, report, timed

_PICTURES, _ROUNDS = 118_000, 3
_WIDTH, _HEIGHT, _CLASSES, _OBJECTS_A_PICTURE = 640, 480, 80, 7.29
_CROWDS, _IN_TWO_PIECES, _USUAL_VERTICES, _RUNS = 0.01, 0.1, 19, 600
_ANNOTATIONS = "annotations/instances_train2017.json"


def write_set(folder: Path, pictures: int) -> Path:
    """The annotations are in no order, as COCO's are. The pictures are hard links to a few."""
    rng, photos = np.random.default_rng(0), jpegs(_WIDTH, _HEIGHT, 8)
    (folder / "train2017").mkdir(parents=True)
    (folder / "annotations").mkdir()
    ids = rng.permutation(5 * pictures)[:pictures].tolist()
    paths = [folder / f"train2017/{number:012}.jpg" for number in ids]
    for place, path in enumerate(paths):
        if place < len(photos):
            path.write_bytes(photos[place])
        else:
            path.hardlink_to(paths[place % len(photos)])
    owners = rng.choice(ids, round(pictures * _OBJECTS_A_PICTURE)).tolist()
    categories = [{"supercategory": "thing", "id": n, "name": f"class {n}"} for n in range(1, _CLASSES + 1)]
    with (folder / _ANNOTATIONS).open("w") as file:
        file.write(f'{{"images": {_as_json(list(map(_image, ids)))},"annotations": [')
        file.writelines("," * bool(n) + _as_json(_annotation(n, owner, rng)) for n, owner in enumerate(owners))
        file.write(f'],"categories": {_as_json(categories)}}}')
    return folder


def _as_json(value: object) -> str:
    return json.dumps(value, separators=(",", ": "))


def _image(number: int) -> dict[str, Any]:
    return {
        "license": 1 + number % 7,
        "file_name": f"{number:012}.jpg",
        "coco_url": f"http://images.example.org/train2017/{number:012}.jpg",
        "height": _HEIGHT,
        "width": _WIDTH,
        "date_captured": "2013-11-14 16:28:13",
        "flickr_url": f"http://farm4.photos.example.org/3153/{number:010}_164f0c0b83_z.jpg",
        "id": number,
    }


def _annotation(number: int, image_id: int, rng: np.random.Generator) -> dict[str, Any]:
    radius, centre, is_crowd = rng.uniform(5, 100), rng.uniform(100, 380, 2), rng.random() < _CROWDS

    def piece() -> list[float]:
        angles = np.sort(rng.uniform(0, 2 * np.pi, 3 + rng.geometric(1 / _USUAL_VERTICES)))
        return (centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])).round(2).ravel().tolist()

    if is_crowd:
        ends = [0, *np.sort(rng.integers(0, _WIDTH * _HEIGHT, _RUNS)), _WIDTH * _HEIGHT]
        shape: object = {"counts": np.diff(ends).tolist(), "size": [_HEIGHT, _WIDTH]}
    else:
        shape = [piece() for _ in range(1 + (rng.random() < _IN_TWO_PIECES))]
    return {
        "segmentation": shape,
        "area": np.pi * radius**2,
        "iscrowd": int(is_crowd),
        "image_id": image_id,
        "bbox": np.round([*(centre - radius), 2 * radius, 2 * radius], 2).tolist(),
        "category_id": int(rng.integers(1, _CLASSES + 1)),
        "id": number + 1,
    }


def _read_both_ends(dataset: Any) -> None:
    _ = dataset[0], dataset[len(dataset) - 1]


def with_pycocotools(folder: str) -> dict[str, float]:
    from pycocotools.coco import COCO

    kept = []  # Freeing it is no part of opening it.
    return timed(lambda: kept.append(COCO(f"{folder}/{_ANNOTATIONS}"))) | {"memory": peak_megabytes()}


def with_augscope(folder: str) -> dict[str, float]:
    kept = []

    def open_it() -> None:
        kept.append(augment.open_dataset(folder))
        _read_both_ends(kept[0])

    return timed(open_it) | {"memory": peak_megabytes()}


def _work(parent: Connection) -> None:
    """A worker pays for its imports and its kernels whatever the dataset, so a small one goes first."""
    _read_both_ends(augment.Augmented(augment.open_dataset("sample:photos"), augment.Pipeline([])))
    kept, start = [], time.process_time()
    with open(parent.fileno(), "rb", closefd=False) as pipe:
        kept.append(pickle.load(pipe))
    _read_both_ends(kept[0])
    parent.send({"cpu": time.process_time() - start, "memory": peak_megabytes()})


def with_spawned_worker(folder: str) -> dict[str, float]:
    """The dataset is pickled through a pipe, as `multiprocessing` does it for a DataLoader."""
    dataset = augment.Augmented(augment.open_dataset(folder), augment.Pipeline([]))
    ours, theirs = multiprocessing.Pipe()
    worker = multiprocessing.get_context("spawn").Process(target=_work, args=(theirs,))
    worker.start()
    with open(ours.fileno(), "wb", closefd=False) as pipe:
        sending = timed(lambda: pipe.write(pickle.dumps(dataset)))
    found: dict[str, float] = ours.recv()
    worker.join()
    return found | {"sending": sending["cpu"]}


def _spread(values: list[float], digits: int) -> str:
    return f"{statistics.median(values):,.{digits}f} ({min(values):,.{digits}f} to {max(values):,.{digits}f})"


def main() -> None:
    pictures = int(sys.argv[1]) if len(sys.argv) > 1 else _PICTURES
    with tempfile.TemporaryDirectory() as name:
        folder = write_set(Path(name), pictures)
        megabytes = (folder / _ANNOTATIONS).stat().st_size / 1e6
        contenders = {
            "pycocotools": partial(in_own_process, with_pycocotools, folder),
            "open_dataset": partial(in_own_process, with_augscope, folder),
            "A spawned worker": partial(in_own_process, with_spawned_worker, folder),
        }
        rounds = [{name: run() for name, run in contenders.items()} for _ in range(_ROUNDS)]

    def cells(name: str, key: str, peer_key: str, digits: int) -> tuple[str, str]:
        ratios = [found[name][key] / found["pycocotools"][peer_key] for found in rounds]
        return _spread([found[name][key] for found in rounds], digits), _spread(ratios, 2)

    rows = [(name, *cells(name, "cpu", "cpu", 2), *cells(name, "memory", "memory", 0)) for name in contenders]
    rows.append(("Its parent, sending", *cells("A spawned worker", "sending", "cpu", 2), "", ""))
    report(
        f"Opening {pictures:,} COCO pictures, with {megabytes:,.0f} MB of JSON: median and range of {_ROUNDS} rounds",
        ["", "CPU seconds", "Over pycocotools'", "Peak MB", "Over pycocotools'"],
        rows,
    )


if __name__ == "__main__":
    main()
