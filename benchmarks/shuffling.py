"""Reading 64 gzip shards in a random order, as a DataLoader does, beside the same shards uncompressed."""

import statistics
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import augment
from benchmarks.harness import in_own_process, jpegs, peak_megabytes, report, timed, write_source
from tfrecord_io import RecordFile, RecordWriter

SHARDS, RECORDS, ROUNDS = 64, 12_800, 3
PASSES = ("First", "Later")
LEAST_RATIO = 0.5


def read_shuffled(folder: str) -> dict[str, float]:
    """CPU seconds for each pass. The first includes counting the records, and any unpacking."""
    dataset, rng = augment.open_dataset(folder), np.random.default_rng(0)

    def one_pass() -> None:
        for number in rng.permutation(len(dataset)).tolist():
            dataset[number]

    return {name: timed(one_pass)["cpu"] for name in PASSES} | {"memory": peak_megabytes()}


def compressed(plain: Path, folder: Path) -> Path:
    folder.mkdir()
    for shard in plain.iterdir():
        with RecordWriter(folder / shard.name, "gzip") as writer:
            for record in RecordFile(shard):
                writer.write(record)
    return folder


def median_and_range(values: list[float], digits: int) -> str:
    return f"{statistics.median(values):,.{digits}f} ({min(values):,.{digits}f} to {max(values):,.{digits}f})"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        plain = write_source(Path(name, "plain"), jpegs(500, 375), RECORDS, SHARDS)
        megabytes = sum(shard.stat().st_size for shard in plain.iterdir()) / SHARDS / 1e6
        contenders = [
            partial(in_own_process, read_shuffled, folder) for folder in (plain, compressed(plain, Path(name, "gzip")))
        ]
        rounds = [[run() for run in contenders] for _ in range(ROUNDS)]
    rows = [
        (
            f"{key} pass, records a CPU second",
            *(median_and_range([RECORDS / run[key] for run in runs], 0) for runs in zip(*rounds, strict=True)),
            median_and_range([of_plain[key] / of_gzip[key] for of_plain, of_gzip in rounds], 2),
        )
        for key in PASSES
    ]
    rows.append(
        (
            "Peak MB",
            *(median_and_range([run["memory"] for run in runs], 0) for runs in zip(*rounds, strict=True)),
            median_and_range([of_gzip["memory"] / of_plain["memory"] for of_plain, of_gzip in rounds], 2),
        )
    )
    title = f"{RECORDS:,} JPEG records of 500×375, shuffled, in {SHARDS} shards of {megabytes:.0f} MB"
    report(title, ["", "Plain", "Gzip", "Gzip over plain"], rows)
    worst = min(statistics.median(of_plain[key] / of_gzip[key] for of_plain, of_gzip in rounds) for key in PASSES)
    print(f"\nTarget for both passes: {LEAST_RATIO}, {'met' if worst >= LEAST_RATIO else 'MISSED'}.")


if __name__ == "__main__":
    main()
