"""The data.yaml of a YOLO dataset: its classes and its keypoints."""

import re
from collections import Counter
from typing import Any, NamedTuple

import yaml

from augment.core.errors import AugscopeError
from augment.formats.documents import read_yaml
from augment.formats.image_files.collector import Collector
from augment.formats.image_files.label_files import NAME_LIST
from augment.formats.label_maps import Names, name_list
from augment.storage.files import File

SPLITS = ("train", "val", "valid", "validation", "minival", "test")
_MARKS = {"names", "kpt_shape"}
TAKEN_KEYS = {"train", "val", "test", *_MARKS, "path", "nc", "flip_idx", "task", "channels", "download", "roboflow"}


class Settings(NamedTuple):
    file: File | None
    entries: dict[str, Any]


class Header(NamedTuple):
    """What is kept for when the dataset is written as YOLO again."""

    names: Names
    keypoint_values: int


def settings_in(file: File) -> Settings | None:
    """None for any other YAML file, or one that cannot be read."""
    try:
        entries = read_yaml(file) if file.suffix in (".yaml", ".yml") else None
    except (yaml.YAMLError, AugscopeError):
        return None
    entries = {str(key).lower(): value for key, value in entries.items()} if isinstance(entries, dict) else {}
    is_datasets = entries.keys() & _MARKS or entries.keys() >= {"nc", "train"}
    return Settings(file, entries) if is_datasets else None


def own_splits(settings: Settings) -> list[str]:
    """Those that have a key of their own, which an export gives them as in "night: images/night"."""
    paths = {key: path for key, path in settings.entries.items() if key not in TAKEN_KEYS and isinstance(path, str)}
    return [path.removeprefix("images/") for key, path in paths.items() if path.lower() == f"images/{key}"]


def find_settings(collector: Collector, asked: Settings | None) -> Settings:
    """From the YAML file that was opened, or else the likeliest one."""
    files = sorted(collector.listing.ending(".yaml", ".yml"), key=lambda file: not file.path.name.startswith("data"))
    found = asked or next(filter(None, map(settings_in, files)), None)
    if found and found.file:
        collector.use(found.file)
        for key in sorted(found.entries.keys() - {*TAKEN_KEYS, *SPLITS, *map(str.lower, own_splits(found))}):
            collector.pass_over(found.file, f'the setting "{key}"')
        return found
    for file in files:
        marks: list[str] = []
        with collector.reading(file):
            marks = re.findall(r"(?m)^\W*(names|kpt_shape)\W*:", file.text())
        if "kpt_shape" in marks:
            raise AugscopeError(f"{file.shown}: {_unreadable(file)}, so poses cannot be told from polygons. Mend it.")
        if marks:
            collector.report(file, None, f"{_unreadable(file)}, so classes have no names. Mend it.")
    return Settings(None, {})


def _unreadable(file: File) -> str:
    """With the line at which the parser stops, if it names one."""
    try:
        read_yaml(file)
    except (yaml.YAMLError, AugscopeError) as error:
        if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
            return f"line {error.problem_mark.line + 1}: this YAML cannot be read ({error.problem})"
    return "this YAML cannot be read"


def class_names(collector: Collector, settings: Settings) -> Names:
    given, names = settings.entries.get("names"), Names()
    if isinstance(given, list | dict):
        pairs = given.items() if isinstance(given, dict) else enumerate(given)
        names = {int(n): name for n, name in pairs if re.fullmatch(r"\d{1,9}", str(n)) and isinstance(name, str)}
    elif file := next((file for file in collector.listing.files if NAME_LIST.fullmatch(file.path.name)), None):
        with collector.reading(file):
            names = dict(enumerate(name_list(file.text())))
        collector.use(file)
    return names


def told_apart(names: Names) -> Names:
    """Classes are told apart by name, so two that share one get their numbers added."""
    uses = Counter(names.values())
    return {number: f"{name} ({number})" if uses[name] > 1 else name for number, name in names.items()}


def pose_shape(settings: Settings) -> tuple[int, int] | None:
    """The number of keypoints, and of values for each."""
    shape = settings.entries.get("kpt_shape")
    match = re.fullmatch(r"(\d{1,6}) ([23])", " ".join(map(str, shape))) if isinstance(shape, list) else None
    return (int(match[1]), int(match[2])) if match else None


def flip_pairs(collector: Collector, settings: Settings) -> tuple[tuple[int, int], ...]:
    given, shape = settings.entries.get("flip_idx"), pose_shape(settings)
    if not (given and shape and settings.file):
        return ()
    order = [int(n) if re.fullmatch(r"\d{1,6}", str(n)) else -1 for n in given] if isinstance(given, list) else []
    if len(order) != shape[0] or any(not 0 <= other < len(order) or order[other] != n for n, other in enumerate(order)):
        reason = f'"flip_idx" must list, for each of the {shape[0]} keypoints, the one that it changes places with.'
        collector.report(settings.file, None, reason)
        return ()
    # A point that is paired with itself says that the dataset has no sides, and has not forgotten them.
    return tuple((number, other) for number, other in enumerate(order) if number < other) or ((0, 0),)
