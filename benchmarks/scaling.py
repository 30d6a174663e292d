"""The time for ten times an input, over the time for the input. Anything that grows faster shows as well over ten."""

import json
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from augment import Pipeline, Sample
from augment.checks.scan import check
from augment.interop.tensorflow.codegen import generate
from benchmarks.harness import interleaved, jpegs, report, timed
from tests.making import coco, detection_record, encoded, folder_of, open_records, photo, voc, write_records

Work = Callable[[], object]
SMALL = encoded(photo(16, 16))
RECORD = detection_record(size=(16, 16))


def reading(source: Path) -> Work:
    def work() -> None:
        dataset = open_records(source)
        check(dataset, workers=1)
        list(dataset)

    return work


def images(count: int, name: str = "{}.jpg") -> dict[str, bytes]:
    return {name.format(n): SMALL + b"%d" % n for n in range(count)}


def records(folder: Path, count: int, compression: str = "none") -> Work:
    return reading(write_records(folder / "a.record", [RECORD] * count, compression))


def shards(folder: Path, count: int) -> Work:
    for number in range(count):
        write_records(folder / f"a-{number:05d}-of-{count:05d}", [RECORD])
    return reading(folder)


def features(folder: Path, count: int) -> Work:
    rng = np.random.default_rng(0)
    rows = [RECORD | {f"f{n}": rng.random(32 if n % 2 else 1) for n in range(count)} for _ in range(8)]
    return reading(write_records(folder / "a.record", rows))


def boxes(folder: Path, count: int) -> Work:
    return reading(write_records(folder / "a.record", [detection_record(boxes=[[0.1, 0.1, 0.5, 0.5]] * count)] * 50))


def classes(folder: Path, count: int) -> Work:
    """As many boxes as classes, so that any search through the classes shows."""
    document = json.loads(coco()) | {"categories": [{"id": n + 1, "name": f"c{n}"} for n in range(count)]}
    document["annotations"] = [document["annotations"][0] | {"category_id": n + 1} for n in range(count)]
    return reading(folder_of(folder, {"a.jpg": encoded(photo()), "a.json": json.dumps(document)}))


def coco_images(folder: Path, count: int) -> Work:
    document = json.loads(coco()) | {"images": [{"id": n, "file_name": f"{n}.jpg"} for n in range(count)]}
    document["annotations"] = [{"image_id": n, "category_id": 5, "bbox": [1, 1, 8, 8]} for n in range(count)]
    return reading(folder_of(folder, images(count) | {"a.json": json.dumps(document)}))


def voc_files(folder: Path, count: int) -> Work:
    return reading(folder_of(folder, images(count) | {f"{n}.xml": voc(16, 16, (1, 1, 8, 8)) for n in range(count)}))


def yolo_videos(folder: Path, count: int) -> Work:
    labels = {f"labels/{n}/frame.txt": "0 0.5 0.5 0.2 0.2" for n in range(count)}
    return reading(folder_of(folder, images(count, "images/{}/frame.jpg") | labels))


def csv_rows(folder: Path, count: int) -> Work:
    return reading(folder_of(folder, images(count) | {"a.csv": "".join(f"{n}.jpg,1,1,8,8,c\n" for n in range(count))}))


def zip_members(folder: Path, count: int) -> Work:
    return reading(Path(shutil.make_archive(str(folder / "a"), "zip", folder_of(folder / "in", images(count)))))


def pixels(folder: Path, count: int) -> Work:
    side = round(count**0.5)
    source = write_records(folder / "a.record", [{"image": data} for data in jpegs(side, side, 8)])
    return lambda: list(map(Pipeline.load("inception"), open_records(source)))


def steps(folder: Path, count: int) -> Work:
    (folder / "p.yaml").write_text("steps:\n" + "  - {op: hue, delta: [-0.1, 0.1], p: 0.5}\n" * count)

    def work() -> None:
        pipeline = Pipeline.load(folder / "p.yaml")
        pipeline(Sample(photo()))
        generate(pipeline)

    return work


INPUTS: dict[str, tuple[Callable[[Path, int], Work], int]] = {
    "Records": (records, 1000),
    "Records in gzip": (partial(records, compression="gzip"), 1000),
    "Shards": (shards, 300),
    "Features in a record": (features, 100),
    "Boxes in a record": (boxes, 100),
    "Classes": (classes, 2000),
    "COCO images": (coco_images, 500),
    "Pascal VOC files": (voc_files, 500),
    "YOLO folders with one frame name": (yolo_videos, 500),
    "CSV rows": (csv_rows, 500),
    "Zip members": (zip_members, 500),
    "Pixels": (pixels, 1_000_000),
    "Steps": (steps, 100),
}


def main() -> None:
    rows = []
    for name, (prepare, usual) in INPUTS.items():
        with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
            works = {"usual": prepare(Path(small), usual), "tenfold": prepare(Path(large), 10 * usual)}
            works["usual"]()
            found = interleaved({size: partial(timed, work) for size, work in works.items()})
        rows.append((name, f"{usual:,}", found["usual"]["cpu"], found["tenfold"]["cpu"] / found["usual"]["cpu"]))
    report("Ten times the input", ["Input", "Usual", "CPU seconds", "Tenfold over usual"], rows)


if __name__ == "__main__":
    main()
