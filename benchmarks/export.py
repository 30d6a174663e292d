"""The inception export beside its peers, then how it scales with workers and with records."""

import tempfile
from functools import partial
from pathlib import Path

from augment import Pipeline
from augment.export.job import Job
from augment.export.plan import plan_export
from augment.export.run import run_export
from augment.storage.source import Source
from benchmarks import export_peers as peers
from benchmarks.harness import in_own_process, interleaved, jpegs, peak_megabytes, report, timed, write_source


def with_augscope(
    source: str, out: str, side: int, workers: int | None = None, shuffle: bool = False
) -> dict[str, float]:
    config = Pipeline.load("inception").to_config()
    config["steps"][1] |= {"height": side, "width": side}

    def export(selection: range | None) -> None:
        job = Job(source=Source(source), out=out, pipeline=config, selection=selection, shuffle=shuffle)
        run_export(plan_export(job), workers=workers, overwrite=True)

    export(range(peers.WARM_UP))
    return timed(partial(export, None)) | {"memory": peak_megabytes()}


def beside_peers(folder: Path, title: str, source: Path, records: int, side: int, rounds: int) -> float:
    """Returns Augscope's CPU seconds an image."""
    contenders = {
        "Augscope": with_augscope,
        "tf.data": peers.with_tf_data,
        "Albumentations": peers.with_albumentations,
        "Codecs alone": peers.with_codecs_alone,
    }
    runs = {name: partial(in_own_process, run, source, folder / name, side) for name, run in contenders.items()}
    found = interleaved(runs, rounds)
    rows = [
        (name, 1000 * r["cpu"] / records, records / r["wall"], found["Augscope"]["cpu"] / r["cpu"])
        for name, r in found.items()
    ]
    report(
        f"{title}, {records:,} records",
        ["", "CPU ms an image", "Images a second", "Augscope's CPU over theirs"],
        rows,
    )
    return found["Augscope"]["cpu"] / records


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, photos = Path(name), jpegs(500, 375)
        small, large = (write_source(folder / str(count), photos, count) for count in (2000, 20_000))
        seconds = beside_peers(folder, "500×375 to 299×299", small, 2000, 299, 3)
        size = sum(path.stat().st_size for path in (folder / "Augscope").iterdir()) / 2000
        report("A billion such images", ["Core-hours", "Terabytes"], [(seconds * 1e9 / 3600, size * 1e9 / 1e12)])
        beside_peers(folder, "28×28 to 28×28", write_source(folder / "tiny", jpegs(28, 28), 10_000), 10_000, 28, 1)
        beside_peers(
            folder,
            "4000×3000 to 299×299",
            write_source(folder / "huge", jpegs(4000, 3000, 8), 120),
            120,
            299,
            1,
        )
        ours = partial(in_own_process, with_augscope)
        found = interleaved({str(n): partial(ours, small, folder / "out", 299, n) for n in (1, 2)})
        report(
            "Workers",
            ["Workers", "Images a second", "Over one worker's"],
            [(n, 2000 / r["wall"], found["1"]["wall"] / r["wall"]) for n, r in found.items()],
        )
        rows = []
        for shuffle in (False, True):
            few, many = (ours(source, folder / "out", 299, None, shuffle) for source in (small, large))
            rows.append(
                (
                    "Shuffled" if shuffle else "In order",
                    many["wall"] / few["wall"] / 10,
                    few["memory"],
                    many["memory"] / few["memory"],
                )
            )
        report(
            "20,000 records against 2,000",
            ["", "Time a record, ratio", "Peak MB at 2,000", "Peak memory, ratio"],
            rows,
        )


if __name__ == "__main__":
    main()
