"""Reading a COCO record with seven polygons, beside the same record with none."""

import tempfile
from functools import partial
from pathlib import Path

from augment import open_dataset
from benchmarks.harness import interleaved, report, timed, write_coco

_RECORDS = 200


def read_all(folder: Path, with_masks: bool = False) -> dict[str, float]:
    dataset = open_dataset(folder)
    return timed(lambda: [len(sample.instance_masks if with_masks else sample.boxes) for sample in dataset])


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        plain, outlined = (write_coco(Path(name, str(kind)), _RECORDS, kind) for kind in (False, True))
        found = interleaved(
            {
                "Boxes alone": partial(read_all, plain),
                "With polygons": partial(read_all, outlined),
                "With their masks drawn": partial(read_all, outlined, with_masks=True),
            }
        )
    rows = [(name, 1000 * r["wall"] / _RECORDS, r["wall"] / found["Boxes alone"]["wall"]) for name, r in found.items()]
    report("Reading COCO records", ["", "ms a record", "Ratio"], rows)


if __name__ == "__main__":
    main()
