"""Telling which arrays are pictures, and which others belong to them, by their names and shapes."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import Literal

from augment.formats.containers.stored_array import StoredArray
from augment.formats.split_names import split_of_folder

Role = Literal["image", "label", "mask"]
# The first role with a word in a name has it: "imgs_mask" is a mask, and "image_labels" are labels.
_ROLE_WORDS: dict[Role, str] = {
    "mask": "masks?|msks?|segs?|segmentations?",
    "label": "y|labels?|lbls?|targets?|class|classes|gts?|annotations?",
    "image": "x|images?|imgs?|pictures?|pixels|photos?|inputs?|data",
}
_NEVER_PICTURES = r"b?box(es)?|keypoints?|landmarks?|embeddings?|embs?|logits|weights?|mean|std"
_EMPTY_WORDS = r"np[yz]|gz|bz|xz|ubyte|int|arr|set"
_SHORTEST_SIDE = 5
"""A shorter axis is channels, or the numbers of a box."""
_MOST_BANDS = 32
_SHORTEST_FLAT_SIDE = 8


@dataclass(frozen=True, eq=False)
class Named:
    """An array, with what its path and key say."""

    array: StoredArray
    split: str | None
    role: Role | None
    words: tuple[str, ...]
    """All the others, in order."""
    own_words: tuple[str, ...]
    """Those of its key or file name alone."""

    @property
    def rows(self) -> int:
        return self.array.shape[0]


@dataclass
class ArraySet:
    pictures: Named
    others: list[Named] = field(default_factory=list)
    """With a row for each picture."""


def array_sets(arrays: list[StoredArray], has_given_shape: bool) -> tuple[list[ArraySet], list[Named]]:
    """The sets, and the arrays that belong to none."""
    named = [_named(array) for array in arrays]
    named = named if has_given_shape else _with_single_pictures(named)
    sets = [ArraySet(pictures) for pictures in _pictures_among(named, has_given_shape)]
    in_file, by_words, by_size = (defaultdict[object, list[ArraySet]](list) for _ in range(3))
    for found in sets:
        pictures = found.pictures
        in_file[pictures.array.file].append(found)
        by_words[pictures.split, pictures.rows, pictures.words].append(found)
        by_size[pictures.split, pictures.rows].append(found)
    taken, left = {found.pictures for found in sets}, []
    for other in (other for other in named if other not in taken):
        size = other.split, other.rows
        near = [found for found in in_file[other.array.file] if (found.pictures.split, found.pictures.rows) == size]
        if not in_file[other.array.file]:
            near = by_words[*size, other.words] or _akin(other, by_size[size])
        for found in near:
            found.others.append(other)
        left += [] if near else [other]
    return sets, left


def fits_pictures(other: Named, pictures: Named) -> bool:
    """Whether it has a value for each pixel."""
    sides, own = pictures.array.shape[1:], other.array.shape[1:]
    return len(own) >= 2 and any(pair in (own[:2], own[-2:]) for pair in (sides[:2], sides[-2:]) if min(pair) > 1)


def _named(array: StoredArray) -> Named:
    array = array if array.shape else replace(array, shape=(1,))
    levels = [_words(name) for name in (*array.file.path.parts, *([array.key] if array.key else []))]
    inner_first = [word for level in reversed(levels) for word in level]
    split = next(filter(None, map(split_of_folder, inner_first)), None)
    # A folder may be called "images" or "masks". The name of a file that holds several arrays speaks for none.
    telling = levels[-1:] if array.key and not re.fullmatch(r"arr_\d+", array.key) else levels[-2:]
    role = next(filter(None, map(_role, reversed(telling))), None)
    others = [[word for word in level if not split_of_folder(word) and not _role([word])] for level in levels]
    return Named(array, split, role, tuple(word for level in others for word in level), tuple(others[-1]))


def _words(name: str) -> list[str]:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    name = re.sub(r"idx\d|^arr_\d+$|\.bz2$", "", name).replace("t10k", "test")
    name = re.sub(r"\b([xy])(train|test|val)|(train|test|val)([xy])\b", r"\1\3_\2\4", name)
    return [word for word in re.findall(r"[^\W\d_]+|\d+", name) if not re.fullmatch(_EMPTY_WORDS, word)]


def _role(words: list[str]) -> Role | None:
    return next((role for role, usual in _ROLE_WORDS.items() if any(re.fullmatch(usual, w) for w in words)), None)


def _with_single_pictures(named: list[Named]) -> list[Named]:
    """A file may hold one record: a picture, and perhaps its mask and its label. These get a first axis."""
    shapes = Counter(one.array.shape for one in named)
    labelled_lengths = {one.rows for one in named if one.role == "label" and _is_table(one.array.shape)}

    def is_one_picture(one: Named) -> bool:
        shape = one.array.shape
        if len(shape) not in (2, 3) or min(shape[:2]) < _SHORTEST_SIDE or shape[0] in labelled_lengths:
            return False
        if len(shape) == 3:
            return shape[2] in (1, 3, 4) and one.role != "label"
        if _is_table(shape) or (shape[0] != shape[1] and _is_flat_square(shape[1]) and shapes[shape] == 1):
            return False
        return (
            one.role in ("image", "mask")
            or len(shapes) == 1
            or (one.role == "label" and shapes[shape] > 1 and not one.split)
        )

    singles = {one.array.file for one in named if is_one_picture(one) and not _is_never_picture(one)}
    singles -= {one.array.file for one in named if len(one.array.shape) == 4}
    return [
        replace(one, array=replace(one.array, shape=(1, *one.array.shape))) if one.array.file in singles else one
        for one in named
    ]


def _is_table(shape: tuple[int, ...]) -> bool:
    """Few pictures are over twice as long as they are wide."""
    return len(shape) == 1 or (len(shape) == 2 and max(shape) > 2 * min(shape))


def _is_flat_square(length: int) -> bool:
    areas = (length // channels for channels in (1, 3) if length % channels == 0)
    return any(math.isqrt(area) ** 2 == area >= _SHORTEST_FLAT_SIDE**2 for area in areas)


def _pictures_among(named: list[Named], has_given_shape: bool) -> list[Named]:
    """Of several arrays with as many rows, those that are called pictures are. The others lie on them."""
    rivals: dict[object, list[Named]] = defaultdict(list)
    for one in named:
        if one.role in ("image", None) and _holds_pictures(one, has_given_shape):
            rivals[one.array.file if one.array.key else one.array.file.path.parent, one.split, one.rows].append(one)
    chosen = set()
    for group in rivals.values():
        called_so = [one for one in group if one.role == "image"] or group
        most_axes = max(len(one.array.shape) for one in called_so)
        best = [one for one in called_so if len(one.array.shape) == most_axes]
        chosen.update(best[:1] if best[0].array.key else best)
    return [one for one in named if one in chosen]


def _holds_pictures(one: Named, has_given_shape: bool) -> bool:
    sides = one.array.shape[1:]
    if one.array.dtype.kind not in "buif" or _is_never_picture(one) or not 1 <= len(sides) <= 3:
        return False
    if len(sides) == 1:
        is_square = _is_flat_square(sides[0])
        is_long = sides[0] >= _SHORTEST_FLAT_SIDE**2
        return has_given_shape or (is_square and "features" not in one.words) or (is_long and one.role == "image")
    if len(sides) == 3 and min(sides[0], sides[2]) > _MOST_BANDS:
        return False
    return sorted(sides)[-2] >= (2 if one.role == "image" else _SHORTEST_SIDE)


def _is_never_picture(one: Named) -> bool:
    return any(re.fullmatch(_NEVER_PICTURES, word) for word in one.own_words)


def _akin(other: Named, sets: list[ArraySet]) -> list[ArraySet]:
    """One labels.npy may serve fog.npy and snow.npy, and the only pictures of its length need no like name."""
    words = set(other.words)
    akin = [found for found in sets if words <= set(found.pictures.words) or words >= set(found.pictures.words)]
    return akin or (sets if len(sets) == 1 else [])
