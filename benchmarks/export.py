"""The inception export beside its peers, then how it scales with workers and with records."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from augment import Pipeline
from augment.core.parallel import default_workers
from augment.export.job import Job
from augment.export.plan import plan_export
from augment.export.run import run_export
from augment.storage.source import Source
from benchmarks import export_peers
from benchmarks.harness import (
    Contender,
    Race,
    Target,
    Work,
    in_own_process,
    jpegs,
    peak_megabytes,
    report,
    run_jobs,
    run_race,
    timed,
    write_source,
)

_PEERS = {
    "tf.data": export_peers.with_tf_data,
    "Albumentations": export_peers.with_albumentations,
    "Codecs alone": export_peers.with_codecs_alone,
}
_PHOTOS, _TINY, _HUGE = 2000, 10_000, 48
"""Records in one turn, which is a whole export: enough that its start and its end count for little."""


def inception(side: int, **settings: object) -> dict[str, Any]:
    config = Pipeline.load("inception").to_config()
    config["steps"][1] |= {"height": side, "width": side}
    return config | settings


def export(job: Job, workers: int | None = None) -> None:
    run_export(plan_export(job), workers=workers, overwrite=True)


def with_augscope(source: str, out: str, config: dict[str, Any], workers: int) -> Work:
    return lambda _: export(Job(source=Source(source), out=out, pipeline=config), workers)


def with_augscope_planned(source: str, out: str, config: dict[str, Any], workers: int) -> Work:
    """Planning tries about 16 records in a job of any size, which would be a quarter of a turn of large pictures."""
    plan = plan_export(Job(source=Source(source), out=out, pipeline=config))
    return lambda _: run_export(plan, workers=workers, overwrite=True)


def time_and_memory(source: str, out: str, shuffle: bool) -> dict[str, float]:
    job = partial(Job, source=Source(source), out=out, pipeline=inception(299), shuffle=shuffle)
    export(job(selection=range(24)))
    return timed(partial(export, job())) | {"memory": peak_megabytes()}


def contenders_for(
    folder: Path,
    targets: Sequence[Target],
    side: int,
    workers: int = 1,
    ours: Callable[..., Work] = with_augscope,
    **settings: object,
) -> dict[str, Contender]:
    """Augscope, and the peers that the targets name. All read `folder / "source"`."""
    source, named = folder / "source", {target.peer for target in targets}
    first = Contender(ours, [source, folder / "Augscope", inception(side, **settings), workers])
    theirs = {name: Contender(peer, [source, folder / name, side, workers]) for name, peer in _PEERS.items()}
    return {"Augscope": first} | {name: peer for name, peer in theirs.items() if name in named}


def photos(folder: Path) -> None:
    write_source(folder / "source", jpegs(500, 375), _PHOTOS)
    targets = [Target("Codecs alone", 0.62, aim=0.8), Target("tf.data", 1.8), Target("Albumentations", 1.8)]
    contenders = contenders_for(folder, targets, 299)
    turns = run_race(Race("500×375 to 299×299, one thread", contenders, targets, turns=7, calls=1, images=_PHOTOS))
    seconds = float(np.median(turns["Augscope"]["cpu"]))
    size = sum(path.stat().st_size for path in (folder / "Augscope").iterdir()) / _PHOTOS
    report("A billion such images", ["Core-hours", "Terabytes"], [(seconds * 1e9 / 3600, size * 1e9 / 1e12)])


def tiny(folder: Path) -> None:
    write_source(folder / "source", jpegs(28, 28), _TINY)
    targets = [Target("tf.data", 1, aim=2), Target("tf.data", 1, aim=2, clock="wall")]
    targets += [Target("Albumentations"), Target("Codecs alone")]
    contenders = contenders_for(folder, targets, 28)
    run_race(Race("28×28 to 28×28, one thread", contenders, targets, turns=5, calls=1, images=_TINY))


def tiny_all_cores(folder: Path) -> None:
    write_source(folder / "source", jpegs(28, 28), _TINY)
    targets = [Target("tf.data", 1, aim=2, clock="wall")]
    contenders = contenders_for(folder, targets, 28, default_workers())
    run_race(Race("28×28 to 28×28, all cores", contenders, targets, turns=5, calls=1, images=_TINY))


def huge(folder: Path) -> None:
    write_source(folder / "source", jpegs(4000, 3000, 8), _HUGE)
    targets = [Target(name) for name in _PEERS]
    contenders = contenders_for(folder, targets, 299, ours=with_augscope_planned)
    title = "4000×3000 to 299×299, one thread, after planning"
    run_race(Race(title, contenders, targets, turns=5, calls=1, images=_HUGE))


def huge_reduced(folder: Path) -> None:
    write_source(folder / "source", jpegs(4000, 3000, 8), _HUGE)
    targets = [Target("tf.data", 1.3, aim=2), Target("Albumentations", 1.3, aim=2)]
    contenders = contenders_for(folder, targets, 299, ours=with_augscope_planned, decode_min_side=600)
    title = "4000×3000 to 299×299, one thread, after planning, with reduced decoding for Augscope alone"
    run_race(Race(title, contenders, targets, turns=5, calls=1, images=_HUGE))


def all_cores(folder: Path) -> None:
    source = write_source(folder / "source", jpegs(500, 375), _PHOTOS)
    targets = [Target(name, clock="wall") for name in ("tf.data", "Albumentations", "Augscope, one worker")]
    contenders = contenders_for(folder, targets, 299, default_workers())
    contenders["Augscope, one worker"] = Contender(with_augscope, [source, folder / "one", inception(299), 1])
    run_race(Race("500×375 to 299×299, all cores", contenders, targets, turns=5, calls=1, images=_PHOTOS))


def records(folder: Path) -> None:
    images, rows = jpegs(500, 375), []
    sources = [write_source(folder / str(count), images, count) for count in (2000, 20_000)]
    for name, shuffle in (("In order", False), ("Shuffled", True)):
        few, many = (in_own_process(time_and_memory, source, folder / "out", shuffle) for source in sources)
        rows.append((name, many["wall"] / few["wall"] / 10, few["memory"], many["memory"] / few["memory"]))
    report("20,000 records against 2,000", ["", "Time a record, ratio", "Peak MB at 2,000", "Peak memory, ratio"], rows)


if __name__ == "__main__":
    jobs = photos, tiny, tiny_all_cores, huge, huge_reduced, all_cores, records
    run_jobs({job.__name__: job for job in jobs}, __doc__)
