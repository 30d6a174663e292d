"""The pictures of each split, from the paths in data.yaml."""

import posixpath
from collections.abc import Iterator

from augment.core.text import without_surrogates
from augment.formats.image_files.collector import Collector
from augment.formats.label_maps import name_list
from augment.formats.split_names import kind_of_split, same_split, split_of_folder, split_of_path
from augment.formats.yolo.settings import SPLITS, Settings, own_splits
from augment.storage.files import File


def declared_splits(collector: Collector, settings: Settings) -> dict[str, list[File]]:
    """The pictures of each split that is there. A picture that two splits name stays in the first."""
    if settings.file is None:
        return {}
    places = _Places(collector, settings.file, str(settings.entries.get("path") or ""))
    own = {f"images/{split}": split for split in own_splits(settings)}
    splits = {split: pictures for path, split in own.items() if (pictures := places.pictures_at(path, split))}
    taken = {picture for pictures in splits.values() for picture in pictures}
    for key in filter(settings.entries.get, SPLITS):
        paths = given if isinstance(given := settings.entries[key], list) else [given]
        paths = [path for path in dict.fromkeys(map(str, paths)) if path not in own]
        pictures = [picture for path in paths for picture in places.pictures_at(path, key)]
        if again := [picture for picture in pictures if picture in taken]:
            reason = f'its split "{key}" names pictures that are in another already, such as {again[0].name}.'
            collector.report(settings.file, None, f"{reason} They stay in the first.", "left_out", "note")
        if pictures := [picture for picture in pictures if picture not in taken]:
            # A folder called "valid" keeps its own word.
            words = {
                split_of_path(f"{name}/", by_file_name=False) or "" for name in {image.folder for image in pictures}
            }
            is_called_so = len(words) == 1 and same_split(min(words), key)
            splits[min(words) if is_called_so else key] = pictures
            taken.update(pictures)
    return splits


def undeclared_held_out(collector: Collector, declared: dict[str, list[File]]) -> list[File]:
    """A folder called "test" is a split although the file has no line for one. Nothing trains on it."""
    kinds = {"val", "test"} - set(map(kind_of_split, declared))
    words = (split_of_path(picture.name, by_file_name=False) or "" for picture in collector.pictures)
    return [picture for picture, word in zip(collector.pictures, words, strict=True) if kind_of_split(word) in kinds]


class _Places:
    """The folders of pictures, and the lists of them, that a split's path may mean."""

    def __init__(self, collector: Collector, settings: File, root: str) -> None:
        self._collector, self._settings, self._root = collector, settings, root
        self._folders: dict[str, list[File]] = {}
        for picture in collector.pictures:
            self._folders.setdefault(picture.folder, []).append(picture)
        stems = {image.stem.lower() for image in collector.pictures}
        self._lists = [file for file in collector.listing.ending(".txt") if file.stem.lower() not in stems]

    def pictures_at(self, path: str, split: str) -> list[File]:
        for place in _places(path, self._settings, self._root):
            if found := [file for name, files in self._folders.items() if _is_at(name, place) for file in files]:
                return found
            for file in (file for file in self._lists if place.endswith(".txt/") and _is_at(file.name, place)):
                with self._collector.reading(file):
                    return self._collector.listed_in(file, name_list(file.text()))
        reason = f'its split "{split}" is said to be in {path}, where there are no pictures. Mend that path.'
        self._collector.report(self._settings, None, reason, "left_out", "note")
        return []


def _is_at(name: str, place: str) -> bool:
    """A place that begins with a slash may lie at any depth."""
    name, place = without_surrogates(name), without_surrogates(place)  # As the paths in data.yaml were read.
    return place in f"/{name}/" if place.startswith("/") else f"{name}/".startswith(place)


def _places(path: str, file: File, root: str) -> Iterator[str]:
    """Paths are often another machine's, or begin with a `..` too many, so ever shorter ends of them are tried."""
    own = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")]
    parts = [part for part in root.replace("\\", "/").split("/") if part not in ("", ".", "..")] + own
    # Without its split's word, the end of "test/images" would be taken for any folder called "images".
    shortest = 2 if len(own) > 1 and split_of_folder(own[-2]) else min(len(own), 1)
    ends = [parts[start:] for start in range(len(parts) - shortest + 1)]
    for end in ends:
        yield from (posixpath.join(base, *end, "") for base in (file.folder, ""))
    yield from (posixpath.join("/", *end, "") for end in ends if end)
