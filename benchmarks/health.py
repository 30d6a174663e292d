"""How often the health notes of `check` find what was planted, and how often they raise a false alarm."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from augment import open_dataset
from augment.checks.scan import check
from benchmarks.harness import report, run_jobs
from tests.checks.pictures import board, jpeg, members, page, record, scenes
from tests.making import open_records, write_records

CHANGES: dict[str, Callable[[Image.Image], bytes]] = {
    "Half the size": lambda picture: jpeg(picture.reduce(2)),
    "Resized to 224×224": lambda picture: jpeg(picture.resize((224, 224))),
    "JPEG quality 30": lambda picture: jpeg(picture, 30),
    "10% brighter": lambda picture: jpeg(ImageEnhance.Brightness(picture).enhance(1.1)),
    "20% brighter": lambda picture: jpeg(ImageEnhance.Brightness(picture).enhance(1.2)),
    "Mirrored": lambda picture: jpeg(ImageOps.mirror(picture)),
    "Cropped by a tenth on each side": lambda picture: jpeg(ImageOps.crop(picture, min(picture.size) // 10)),
}
_SPLITS, _FRAMES = 200, 40


@cache
def pictures_of(source: str, count: int) -> list[Image.Image]:
    dataset = open_dataset(source)
    numbers = np.random.default_rng(0).permutation(len(dataset))[:count]
    return [Image.fromarray(dataset[int(number)].image.squeeze()).convert("RGB") for number in numbers]


def noted(folder: Path, records: list[dict[str, object]], kind: str = "near_duplicate") -> list[list[int]]:
    return members(check(open_records(write_records(folder / "a.record", records))), kind)


def duplicates(folder: Path) -> None:
    sets = {
        "cuts of photos": scenes(),
        "drawn scenes": pictures_of("sample:scenes", 40),
        "drawn signs": pictures_of("sample:signs", 100),
        "digits (28×28)": pictures_of("sample:digits", 100),
    }

    def found(pictures: list[Image.Image], change: Callable[[Image.Image], bytes]) -> int:
        groups = noted(folder, [*map(record, map(jpeg, pictures)), *map(record, map(change, pictures))])
        return sum([number, number + len(pictures)] in groups for number in range(len(pictures)))

    rows = [(name, *(found(pictures, change) for pictures in sets.values())) for name, change in CHANGES.items()]
    report("Added duplicates that were found", ["Change", *(f"Of {len(p)} {n}" for n, p in sets.items())], rows)


def frames(folder: Path) -> None:
    """The camera pans by a fiftieth of its view between frames."""
    grouped, photos = 0, pictures_of("sample:photos", 8)
    for photo in photos:
        wide = photo.resize((450, 250))
        cuts = [wide.crop((5 * number, 0, 5 * number + 250, 250)) for number in range(_FRAMES)]
        grouped += sum(map(len, noted(folder, [record(jpeg(cut)) for cut in cuts])))
    report("Pans over the sample photos", ["Frames", "Grouped"], [(_FRAMES * len(photos), grouped)])


def blur(folder: Path) -> None:
    pictures, rows = scenes(), []
    for share in (0.005, 0.01, 0.02):
        blurred = [picture.filter(ImageFilter.GaussianBlur(share * min(picture.size))) for picture in pictures]
        each = ([*pictures[:n], blurred[n], *pictures[n + 1 :]] for n in range(len(pictures)))
        notes = [noted(folder, list(map(record, one)), "blurry_picture") for one in each]
        rows.append((f"{share:.1%}", sum(any(n in group for group in groups) for n, groups in enumerate(notes))))
    report("One blurred picture among sharp ones", ["Radius over the shorter side", f"Found of {len(pictures)}"], rows)


def false_duplicates(folder: Path) -> None:
    rng, rows = np.random.default_rng(0), []
    for name in ("photos", "scenes", "signs", "digits"):
        dataset = open_records(f"sample:{name}")
        rows.append((f"sample:{name}", len(dataset), sum(map(len, members(check(dataset), "near_duplicate")))))
    for name, make in (("Drawn pages", page), ("A fixed camera, with one box", board)):
        rows.append((name, 500, sum(map(len, noted(folder, [make(rng) for _ in range(500)])))))
    report("Different pictures", ["", "Pictures", "Grouped"], rows)


def false_differences(folder: Path) -> None:
    rng, rows = np.random.default_rng(0), []
    for name in ("scenes", "signs", "digits"):
        dataset, alarms = open_dataset(f"sample:{name}"), 0
        samples = [dataset[int(number)] for number in rng.permutation(len(dataset))[:260]]
        records = [
            record(jpeg(Image.fromarray(one.image.squeeze())), image_class_text=one.label_name or str(one.label))
            for one in samples
        ]
        for _ in range(_SPLITS):
            order = rng.permutation(len(records))
            for split, numbers in zip(("val", "train"), np.split(order, [len(order) // 5]), strict=True):
                write_records(folder / f"{split}.record", [records[number] for number in numbers])
            alarms += bool(members(check(open_records(folder)), "splits_differ"))
        rows.append((f"sample:{name}", _SPLITS, alarms))
    report("Random splits", ["", "Splits", "Said to differ"], rows)


if __name__ == "__main__":
    run_jobs({job.__name__: job for job in (duplicates, frames, blur, false_duplicates, false_differences)}, __doc__)
