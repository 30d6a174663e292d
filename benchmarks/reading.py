"""Reading a COCO record with seven polygons, beside the same record with none."""

import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from augment import open_dataset
from benchmarks.harness import interleaved, jpegs, report, timed

_WIDTH, _HEIGHT, _RECORDS, _OBJECTS, _VERTICES = 640, 480, 200, 7, 24


def write_coco(folder: Path, with_polygons: bool) -> Path:
    folder.mkdir()
    photos, angles = jpegs(_WIDTH, _HEIGHT), np.linspace(0, 2 * np.pi, _VERTICES, endpoint=False)
    images, annotations = [], []
    for number in range(_RECORDS):
        (folder / f"{number}.jpg").write_bytes(photos[number % len(photos)])
        images.append({"id": number, "file_name": f"{number}.jpg", "height": _HEIGHT, "width": _WIDTH})
        for x, y in ((80 + 70 * place, 80 + 45 * place) for place in range(_OBJECTS)):
            outline = np.column_stack([x + 60 * np.cos(angles), y + 60 * np.sin(angles)]).ravel().tolist()
            box = {"image_id": number, "category_id": 1, "bbox": [x - 60, y - 60, 120, 120]}
            annotations.append(box | {"segmentation": [outline] if with_polygons else []})
    document = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "disc"}]}
    (folder / "instances.json").write_text(json.dumps(document))
    return folder


def read_all(folder: Path, with_masks: bool = False) -> dict[str, float]:
    dataset = open_dataset(folder)
    return timed(lambda: [len(sample.instance_masks if with_masks else sample.boxes) for sample in dataset])


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        plain, outlined = write_coco(Path(name, "plain"), False), write_coco(Path(name, "outlined"), True)
        found = interleaved(
            {
                "Boxes alone": partial(read_all, plain),
                "With polygons": partial(read_all, outlined),
                "With their masks drawn": partial(read_all, outlined, with_masks=True),
            }
        )
    rows = [(name, 1000 * r["wall"] / _RECORDS, r["wall"] / found["Boxes alone"]["wall"]) for name, r in found.items()]
    report(f"Reading COCO records of {_WIDTH}×{_HEIGHT} with {_OBJECTS} objects", ["", "ms a record", "Ratio"], rows)


if __name__ == "__main__":
    main()
