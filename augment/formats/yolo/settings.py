"""The data.yaml of a YOLO dataset: its classes, its keypoints, and the folders of its splits."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from augment.core.errors import AugscopeError
from augment.formats.documents import read_yaml
from augment.formats.image_files.collector import Collector
from augment.formats.image_files.label_files import NAME_LIST
from augment.formats.image_files.masks.names import folder_of, stem_of
from augment.formats.label_maps import Names, name_list
from augment.formats.split_names import same_split, split_of_folder, split_of_path
from augment.storage.files import File

_SPLITS = ("train", "val", "valid", "validation", "minival", "test")
_MARKS = {"names", "kpt_shape"}
_KNOWN = {*_SPLITS, *_MARKS, "path", "nc", "flip_idx", "task", "channels", "download", "roboflow"}


class Settings(NamedTuple):
    file: File | None
    entries: dict[str, Any]


def settings_in(file: File) -> Settings | None:
    """None for any other YAML file, or one that cannot be read."""
    try:
        entries = read_yaml(file) if file.suffix in (".yaml", ".yml") else None
    except (yaml.YAMLError, AugscopeError):
        return None
    entries = {str(key).lower(): value for key, value in entries.items()} if isinstance(entries, dict) else {}
    is_datasets = entries.keys() & _MARKS or entries.keys() >= {"nc", "train"}
    return Settings(file, entries) if is_datasets else None


def find_settings(collector: Collector, asked: Settings | None) -> Settings:
    """From the YAML file that was opened, or else the likeliest one."""
    files = sorted(collector.listing.ending(".yaml", ".yml"), key=lambda file: not file.path.name.startswith("data"))
    found = asked or next(filter(None, map(settings_in, files)), None)
    if found and found.file:
        collector.use(found.file)
        for key in sorted(found.entries.keys() - _KNOWN):
            collector.pass_over(found.file, f'the setting "{key}"')
        return found
    for file in files:
        with collector.reading(file):
            if re.search(r"(?m)^\W*(names|kpt_shape)\W*:", file.text()):
                collector.report(file, None, "this YAML cannot be read, so classes have no names. Mend it.")
    return Settings(None, {})


def class_names(collector: Collector, settings: Settings) -> Names:
    """Classes are told apart by name, so two that share one get their numbers added."""
    given, names = settings.entries.get("names"), Names()
    if isinstance(given, list | dict):
        pairs = given.items() if isinstance(given, dict) else enumerate(given)
        names = {int(n): name for n, name in pairs if re.fullmatch(r"\d{1,9}", str(n)) and isinstance(name, str)}
    elif file := next((file for file in collector.listing.files if NAME_LIST.fullmatch(file.path.name)), None):
        with collector.reading(file):
            names = dict(enumerate(name_list(file.text())))
        collector.use(file)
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
    return tuple((number, other) for number, other in enumerate(order) if number < other)


def declared_splits(collector: Collector, settings: Settings) -> dict[str, list[File]]:
    """The pictures of each split that is there. A picture that two splits name stays in the first."""
    splits: dict[str, list[File]] = {}
    taken: set[File] = set()
    for key in (key for key in _SPLITS if settings.entries.get(key) and settings.file):
        given = settings.entries[key]
        paths = given if isinstance(given, list) else [given]
        pictures = [picture for path in paths for picture in _pictures_at(str(path), key, collector, settings)]
        if settings.file and (again := [picture for picture in pictures if picture in taken]):
            reason = f'its split "{key}" names pictures that are in another already, such as {again[0].name}.'
            collector.report(settings.file, None, f"{reason} They stay in the first.", "left_out", "note")
        if pictures := [picture for picture in pictures if picture not in taken]:
            # A folder called "valid" keeps its own word.
            folders = {split_of_path(picture.name, by_file_name=False) or "" for picture in pictures}
            is_called_so = len(folders) == 1 and same_split(min(folders), key)
            splits[min(folders) if is_called_so else key] = pictures
            taken.update(pictures)
    return splits


def _pictures_at(path: str, split: str, collector: Collector, settings: Settings) -> list[File]:
    assert settings.file
    stems = set(map(stem_of, collector.pictures))
    texts = [file for file in collector.listing.ending(".txt") if stem_of(file) not in stems]
    for place in _places(path, settings.file, str(settings.entries.get("path") or "")):
        if lists := [file for file in texts if _is_at(file.name, place)]:
            with collector.reading(lists[0]):
                return collector.listed_in(lists[0], name_list(lists[0].text()))
        elif pictures := [file for file in collector.pictures if _is_at(file.name, place)]:
            return pictures
    reason = f'its split "{split}" is said to be in {path}, where there are no pictures. Mend the path, or fetch them.'
    collector.report(settings.file, None, reason, "left_out", "note")
    return []


def _is_at(name: str, place: str) -> bool:
    """A place that begins with a slash may lie at any depth."""
    return place in f"/{name}/" if place.startswith("/") else f"{name}/".startswith(place)


def _places(path: str, file: File, root: str) -> Iterator[str]:
    """Paths are often another machine's, or begin with a `..` too many, so ever shorter ends of them are tried."""
    own = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")]
    parts = [part for part in root.replace("\\", "/").split("/") if part not in ("", ".", "..")] + own
    # Without its split's word, the end of "test/images" would be taken for any folder called "images".
    shortest = 2 if len(own) > 1 and split_of_folder(own[-2]) else min(len(own), 1)
    ends = [parts[start:] for start in range(len(parts) - shortest + 1)]
    for end in ends:
        yield from (posixpath.join(base, *end, "") for base in (folder_of(file), ""))
    yield from (posixpath.join("/", *end, "") for end in ends if end)
