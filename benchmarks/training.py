"""One training sample for each recipe, beside the recipe's own library, on one thread."""

from pathlib import Path
from typing import Any

from augment import Augmented, Pipeline, open_dataset
from benchmarks import training_peers as peers
from benchmarks.harness import ROOT, CannotRunError, Contender, Race, Target, Work, jpegs, run_jobs, run_race

_CROP_AND_FLIP = [
    {"op": "random_resized_crop", "height": 224, "width": 224, "antialias": False},
    {"op": "flip_left_right", "p": 0.5},
]
_JITTER = {
    "op": "color_jitter",
    "brightness": [0.6, 1.4],
    "contrast": [0.6, 1.4],
    "saturation": [0.6, 1.4],
    "hue": [-0.1, 0.1],
}
_NORMALIZE = {"op": "normalize", "mean": peers.MEAN, "std": peers.STD}
_WITH_NUMPY = "Albumentations, normalised by NumPy"
_TURNS = 40


def in_a_loader(folder: str, config: dict[str, Any], options: dict[str, Any]) -> Work:
    data = Augmented(open_dataset(folder), Pipeline.from_config(config), **options)
    size = len(data)

    def sample(number: int) -> object:
        epoch, index = divmod(number, size)
        if index == 0:
            data.set_epoch(epoch)
        return data[index]

    return sample


def as_a_transform(folder: str, config: dict[str, Any]) -> Work:
    pictures, transform = [sample.image for sample in open_dataset(folder)], Pipeline.from_config(config).transform()
    return lambda number: transform(pictures[number % len(pictures)])


def write_classes(folder: Path, images: list[bytes]) -> Path:
    for number, image in enumerate(images):
        place = folder / f"class_{number % 4}"
        place.mkdir(parents=True, exist_ok=True)
        (place / f"{number}.jpg").write_bytes(image)
    return folder


def write_yolo(folder: Path, images: list[bytes]) -> Path:
    rows = "".join(f"0 {0.14 + 0.12 * place:.2f} {0.2 + 0.1 * place:.2f} 0.1875 0.25\n" for place in range(7))
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    for number, image in enumerate(images):
        (folder / f"images/{number}.jpg").write_bytes(image)
        (folder / f"labels/{number}.txt").write_text(rows)
    (folder / "data.yaml").write_text("names: [thing]\ntrain: images\n")
    return folder


def judges_python() -> Path:
    if not (ROOT / ".judges/installed").exists():
        raise CannotRunError("torchvision and Ultralytics are not installed in .judges. Run .ci/judges.")
    return ROOT / ".judges/bin/python"


def crop(folder: Path) -> None:
    write_classes(folder, jpegs(500, 375, 64))
    contenders = {
        "Augscope": Contender(in_a_loader, [folder, {"steps": [*_CROP_AND_FLIP, _NORMALIZE]}, {}]),
        "Albumentations": Contender(peers.with_albumentations, [folder, False, False]),
        _WITH_NUMPY: Contender(peers.with_albumentations, [folder, False, True]),
        "Decoding alone": Contender(peers.decoding_alone, [folder]),
    }
    targets = [Target("Albumentations", least=0.95), Target(_WITH_NUMPY), Target("Decoding alone", aim=1 / 1.15)]
    run_race(Race("Crop, flip and normalise, 500×375 to 224×224", contenders, targets, _TURNS, calls=64, images=64))


def jitter(folder: Path) -> None:
    write_classes(folder, jpegs(500, 375, 64))
    contenders = {
        "Augscope": Contender(in_a_loader, [folder, {"steps": [*_CROP_AND_FLIP, _JITTER, _NORMALIZE]}, {}]),
        "Albumentations": Contender(peers.with_albumentations, [folder, True, False]),
        _WITH_NUMPY: Contender(peers.with_albumentations, [folder, True, True]),
    }
    targets = [Target("Albumentations", least=1.2, aim=1.5), Target(_WITH_NUMPY)]
    run_race(Race("With colour jitter, 500×375 to 224×224", contenders, targets, _TURNS, calls=64, images=64))


def imagenet(folder: Path) -> None:
    write_classes(folder, jpegs(500, 375, 64))
    config = Pipeline.load("imagenet").to_config()
    config["steps"] = [step for step in config["steps"] if step["id"] != "mix"]
    contenders = {
        "Augscope": Contender(in_a_loader, [folder, config, {}]),
        "torchvision": Contender(peers.with_torchvision, [folder], judges_python()),
    }
    targets = [Target("torchvision", least=1.5, aim=2)]
    run_race(Race("imagenet without mixing, 500×375 to 176×176", contenders, targets, _TURNS, calls=64, images=64))


def yolo(folder: Path) -> None:
    # Ultralytics writes an index beside the labels, so each contender has a copy of its own.
    photos = jpegs(640, 480, 64)
    ours, theirs, theirs_too = (write_yolo(folder / name, photos) for name in "abc")
    contenders = {
        "Augscope, float32": Contender(in_a_loader, [ours, Pipeline.load("yolo").to_config(), {"cache": True}]),
        "Ultralytics, uint8": Contender(peers.with_ultralytics, [theirs, False], judges_python()),
        "Ultralytics, then float32": Contender(peers.with_ultralytics, [theirs_too, True], judges_python()),
    }
    targets = [Target("Ultralytics, uint8", least=1.1, aim=1.5), Target("Ultralytics, then float32")]
    run_race(Race("yolo from memory, 640×480 to 640×640", contenders, targets, _TURNS, calls=32, images=32))


def rotation(folder: Path) -> None:
    write_classes(folder, jpegs(640, 640, 16))
    config = {"steps": [{"op": "rotate", "degrees": [-peers.DEGREES, peers.DEGREES]}]}
    contenders = {
        "Augscope, uint8 to float32": Contender(as_a_transform, [folder, config]),
        "OpenCV, float32": Contender(peers.with_opencv, [folder, "float32"]),
        "OpenCV, uint8": Contender(peers.with_opencv, [folder, "uint8"]),
    }
    targets = [Target("OpenCV, float32", least=1), Target("OpenCV, uint8", aim=1)]
    run_race(Race("A bilinear rotation of 640×640", contenders, targets, _TURNS, calls=32, images=32))


if __name__ == "__main__":
    run_jobs({job.__name__: job for job in (crop, jitter, imagenet, yolo, rotation)}, __doc__)
