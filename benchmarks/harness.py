"""What the benchmarks share: their inputs, ways to run each contender in a process of its own, and the report.

Peers import this where Augscope is not installed, so only the functions that need Augscope import it.
"""

import argparse
import importlib
import io
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[1]
SIDES = ("ymin", "xmin", "ymax", "xmax")
BOX = (0.2, 0.25, 0.8, 0.7)
_WIDTH, _HEIGHT, _OBJECTS, _VERTICES = 640, 480, 7, 24
"""As in COCO's average picture."""


def jpegs(width: int, height: int, count: int = 32) -> list[bytes]:
    """Different cuts of the sample photos. A little grain stands in for the detail that enlarging cannot add."""
    import augment

    photos, rng, made = list(augment.open_dataset("sample:photos")), np.random.default_rng(0), []
    for number in range(count):
        picture = Image.fromarray(photos[number % len(photos)].image[number:, number:]).resize((width, height))
        grainy = (np.asarray(picture) + rng.normal(0, 2, (height, width, 1))).clip(0, 255).astype(np.uint8)
        Image.fromarray(grainy).save(buffer := io.BytesIO(), "JPEG", quality=90)
        made.append(buffer.getvalue())
    return made


def write_source(folder: Path, images: list[bytes], records: int, shards: int = 1) -> Path:
    from tfrecord_io import Example, RecordWriter, shard_name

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


def keep_freed_memory() -> None:
    """Gives a peer the allocator setting that `augment.core.pixels` gives Augscope."""
    np.empty(31_000_000, np.uint8)


def timed(work: Callable[[], object]) -> dict[str, float]:
    wall, cpu = time.perf_counter(), _cpu_seconds()
    work()
    return {"wall": time.perf_counter() - wall, "cpu": _cpu_seconds() - cpu}


def _cpu_seconds() -> float:
    """With those of the worker processes that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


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


Work = Callable[[int], object]
"""One call's work, given the call's number."""


@dataclass(frozen=True)
class Contender:
    """`prepare` is a function of a benchmark module. It runs in the contender's process, with `arguments` as JSON."""

    prepare: Callable[..., Work]
    arguments: Sequence[object]
    python: str | Path = sys.executable


@dataclass(frozen=True)
class Target:
    """Augscope's rate over a peer's. Missing `least` is a failure, and `aim` is a hope."""

    peer: str
    least: float | None = None
    aim: float | None = None
    clock: Literal["cpu", "wall"] = "cpu"


@dataclass(frozen=True)
class Race:
    """The first contender is Augscope. In each of its `turns`, a contender makes `images` pictures in `calls` calls."""

    title: str
    contenders: dict[str, Contender]
    targets: Sequence[Target]
    turns: int
    calls: int
    images: int


class CannotRunError(Exception):
    """A race cannot be run. The others still can."""


Turns = dict[str, dict[str, np.ndarray]]
"""By contender, then by "cpu", "wall" or "faults": the seconds or page faults for an image, in each turn."""


def serve(module: str, function: str, arguments: list[object], calls: int) -> None:
    """A contender's process: takes a turn for each line of input, and answers with what it cost."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints must not pass for an answer.
    work = getattr(importlib.import_module(f"benchmarks.{module}"), function)(*arguments)

    def take(turn: int) -> None:
        for number in range(turn * calls, (turn + 1) * calls):
            work(number)

    for line in sys.stdin:
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        cost = timed(partial(take, int(line)))
        faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before
        print(json.dumps(cost | {"faults": faults}), file=answers, flush=True)


def _start(name: str, contender: Contender, calls: int, stack: ExitStack) -> Callable[[int], dict[str, float]]:
    """Gives a function that has the contender take a turn. Its process ends with the stack."""
    request = [
        Path(contender.prepare.__code__.co_filename).stem,
        contender.prepare.__name__,
        contender.arguments,
        calls,
    ]
    code = "import json, sys; from benchmarks.harness import serve; serve(*json.loads(sys.argv[1]))"
    words = [contender.python, "-c", code, json.dumps(request, default=str)]
    log = stack.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
    process = stack.enter_context(subprocess.Popen(words, cwd=ROOT, bufsize=0, **pipes))

    def take(turn: int) -> dict[str, float]:
        with suppress(BrokenPipeError):
            process.stdin.write(b"%d\n" % turn)
        if answer := process.stdout.readline():
            return json.loads(answer)
        process.wait()
        log.seek(0)
        raise CannotRunError(f"{name} failed.\n{log.read()}")

    return take


def take_turns(race: Race) -> Turns:
    """Many short turns in long-lived processes, so that the machine's drift falls on all alike.

    One more turn comes first and is not counted: it compiles kernels and fills caches.
    """
    with ExitStack() as stack:
        takers = {name: _start(name, contender, race.calls, stack) for name, contender in race.contenders.items()}
        costs: dict[str, list[dict[str, float]]] = {name: [] for name in takers}
        for turn in range(1 + race.turns):
            for name in reversed(takers) if turn % 2 else takers:
                costs[name].append(takers[name](turn))
    return {
        name: {key: np.array([cost[key] for cost in each[1:]]) / race.images for key in each[0]}
        for name, each in costs.items()
    }


def _spread(values: np.ndarray) -> str:
    low, median, high = (f"{value:#.3g}".rstrip(".") for value in np.percentile(values, (10, 50, 90)))
    return f"{median} ({low} to {high})"


def _verdict(ratio: float, bar: float | None) -> str:
    return "–" if bar is None else f"{bar:.2g}, {'met' if ratio >= bar else 'MISSED'}"


def run_race(race: Race) -> Turns:
    """Prints each contender's costs, then Augscope's ratios. A ratio is taken within each turn."""
    turns = take_turns(race)
    costs = [
        (name, _spread(1000 * cost["cpu"]), _spread(1000 * cost["wall"]), round(np.median(cost["faults"])))
        for name, cost in turns.items()
    ]
    title = f"{race.title}: {race.turns} turns of {race.images:,} images"
    report(title, ["For an image", "CPU ms", "Wall ms", "Page faults"], costs)
    ours, rows = next(iter(turns.values())), []
    for target in race.targets:
        ratios = turns[target.peer][target.clock] / ours[target.clock]
        verdicts = (_verdict(np.median(ratios), bar) for bar in (target.least, target.aim))
        rows.append((target.peer, {"cpu": "CPU", "wall": "Wall"}[target.clock], _spread(ratios), *verdicts))
    report("Augscope's rate over theirs", ["Peer", "Time", "Ratio", "Target", "Aim"], rows)
    return turns


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), os.uname().machine)
    return f"{model}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"


def run_jobs(jobs: dict[str, Callable[[Path], object]], description: str | None) -> None:
    """Runs the jobs that the command line names, or else all, each with a scratch folder."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("jobs", nargs="*", metavar="job", help=", ".join(jobs))
    chosen, failed = parser.parse_args().jobs or list(jobs), []
    if unknown := [name for name in chosen if name not in jobs]:
        parser.error(f'"{unknown[0]}" is not a job. Choose from {", ".join(jobs)}.')
    print(f"Processor: {processor()}. Figures are medians, with the 10th to the 90th percentile.", flush=True)
    for name in chosen:
        with tempfile.TemporaryDirectory() as folder:
            try:
                jobs[name](Path(folder))
            except CannotRunError as error:
                print(f"\n{name} cannot run: {error}", file=sys.stderr)
                failed.append(name)
    if failed:
        sys.exit(f"\nNot measured: {', '.join(failed)}.")
