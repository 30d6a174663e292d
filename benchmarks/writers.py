"""Each format's writer beside TFRecord's, on the same jobs."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from augment import Pipeline
from augment.export.job import Job
from augment.export.plan import open_for, plan_export
from augment.export.run import run_export
from augment.formats.registry import WRITABLE
from augment.storage.source import Source
from benchmarks.harness import jpegs, report, timed, write_coco, write_source

ROUNDS = 9
"""Many short ones, since the machine's speed drifts by more than the writers differ."""


def cpu_seconds(job: Job) -> float:
    """Of planning and writing. Opening the source is the same for every format."""
    dataset = open_for(job)
    cost = timed(lambda: run_export(plan_export(job, dataset)))["cpu"]
    shutil.rmtree(job.out)
    return cost


def compared(source: Path, side: int | None) -> list[float]:
    """TFRecord's milliseconds a record, and each other format's ratio to it in the same round. All are medians.

    `side` is that of the inception preset's result, or None for no pipeline.
    """
    config = side and Pipeline.load("inception").to_config()
    if config:
        config["steps"][1] |= {"height": side, "width": side}
    jobs = [Job(source=Source(str(source)), out=f"{source}-out", format=name, pipeline=config) for name in WRITABLE]
    _warm_up, *rounds = (list(map(cpu_seconds, jobs)) for _ in range(1 + ROUNDS))
    usual, *others = np.array(rounds).T
    return [1000 * float(np.median(usual)) / len(open_for(jobs[0])), *(float(np.median(o / usual)) for o in others)]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, photos = Path(name), jpegs(500, 375)
        jobs = {
            "TFRecord photos, augmented": (write_source(folder / "few shards", photos, 250), 299),
            "COCO boxes, augmented": (write_coco(folder / "few boxes", 200, False), 299),
            "COCO polygons, augmented": (write_coco(folder / "polygons", 100, True), 299),
            "28×28 pictures, augmented": (write_source(folder / "tiny", jpegs(28, 28), 1200), 28),
            "COCO boxes, no pipeline": (write_coco(folder / "boxes", 1000, False), None),
            "TFRecord photos, no pipeline": (write_source(folder / "shards", photos, 1000), None),
        }
        rows = [(title, *compared(*job)) for title, job in jobs.items()]
    report("CPU over the TFRecord writer's", ["Job", "TFRecord, ms a record", *WRITABLE[1:]], rows)


if __name__ == "__main__":
    main()
