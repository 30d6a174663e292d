"""Pairing pictures with their masks and layers. Names are hints, and content decides."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple, TypeVar

from augment.core.codecs import read_header
from augment.core.errors import AugscopeError, RecordError, RemediableError
from augment.core.findings import Finding
from augment.core.remedies import SetOption
from augment.core.wording import counted
from augment.formats.image_files.masks import names
from augment.formats.image_files.masks.colours import Colours, colours_for
from augment.formats.image_files.masks.looks import Looks, looks_of
from augment.storage.files import File
from augment.storage.listing import Listing, list_source
from augment.storage.remote import is_url
from augment.storage.source import NO_MASKS, Source

Item = TypeVar("Item")
_JPEG = (".jpg", ".jpeg", ".jpe", ".jfif", ".heic", ".heif")
_FILES_SEEN, _MOST_SERIES = 3, 64
_BETTER_ROLES = (r"labelids|class|semantic", r"manual|(^|_)(gt|seg)(_|$)|truth", r"mask|label|annot|seg")
_WORSE_ROLES = r"instance|object|parts|colou?r|panoptic|edge|bound|depth|disparity"


@dataclass
class Sorted:
    """Image files that are in none of these are left out."""

    pictures: list[File]
    masks: dict[File, File] = field(default_factory=dict)
    """By picture."""
    layers: dict[File, dict[str, File]] = field(default_factory=dict)
    colours: Colours = field(default_factory=lambda: Colours(None))
    reasons: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    also_asked: list[File] = field(default_factory=list)
    """All files in the folder that the user named for the masks."""


class _Pair(NamedTuple):
    picture: File
    map: File


def sort_images(images: Sequence[File], listing: Listing, source: Source) -> Sorted:
    if source.masks == NO_MASKS:
        return Sorted(list(images))
    previews = names.previews_among(images)
    images = [file for file in images if file not in previews]
    folder = _given_folder(listing, source) if source.masks else Listing("", [])
    given = folder.images
    taken = {os.path.realpath(file.shown) for file in given}
    images = [file for file in images if os.path.realpath(file.shown) not in taken] if given else images
    pictures, pairs = _detect(images)
    roles = _by_role(pairs)
    if given:
        roles = {"": _given_pairs(given, pictures, source)} | roles
    found = _assign(pictures, roles, listing)
    found.findings += folder.unreachable
    found.also_asked = folder.files
    if not given:
        found.findings += _guess_among(found.masks)
    return found


def _guess_among(masks: dict[File, File]) -> Iterator[Finding]:
    for picture, mask in masks.items():
        if not names.suggests_mask(mask.name):
            reason = f"its name does not say so, but it looks like the mask of {picture.name}, and is read as that."
            remedy = SetOption("If such files are pictures", "masks", NO_MASKS)
            yield Finding("guessed_mask", mask.shown, None, reason, severity="note", remedies=(remedy,))
            return


def _detect(images: list[File]) -> tuple[list[File], list[_Pair]]:
    if all(file.suffix in _JPEG and not names.suggests_mask(file.name) for file in images):
        return images, []
    looks, series = cache(looks_of), names.in_series(images)
    # Where all paths say "mask", as under a folder called "face-masks", the word tells nothing.
    shared = len(os.path.commonprefix([file.name for file in images]).rpartition("/")[0])

    has_images_folder = any("/images/" in f"/{files[0].name.lower()}" for files in series)

    def is_called_so(files: list[File]) -> bool:
        return names.suggests_mask(files[0].name[shared:])

    def looks_at_least(files: Iterable[File], least: Looks) -> bool:
        seen = [found for found in map(looks, files) if found is not None]
        return 2 * sum(found >= least for found in seen) > len(seen)

    def may_be_maps(files: list[File], rank: int) -> bool:
        if is_called_so(files):
            # Beside "images", a folder called "masks" is no class, however noisy or blurred they are.
            is_beyond_doubt = has_images_folder and names.plainly_says_mask(files[0].folder[shared:] + "/")
            return is_beyond_doubt or looks_at_least(_spread(files), Looks.MAY_BE_MASK)
        if files[0].suffix in _JPEG or rank >= _MOST_SERIES:
            return False
        least = Looks.ONE_BAND if names.suggests_depth(files[0].name[shared:]) else Looks.MASK
        return looks_at_least(files[:1], Looks.ONE_BAND) and looks_at_least(_spread(files), least)

    suspects = [files for rank, files in enumerate(series) if may_be_maps(files, rank)]
    if len(suspects) == len(series):  # Drawings look like masks themselves, and then only names can tell.
        plainly = [files for files in series if names.plainly_says_mask(files[0].name[shared:])]
        suspects = plainly if len(plainly) < len(series) else []
    suspected = {file for files in suspects for file in files}
    index = names.PictureIndex([file for file in images if file not in suspected] if suspects else [])
    pairs, maps = list[_Pair](), set[File]()
    for files in suspects:
        found = [_Pair(picture, file) for file in files if (picture := index.picture_of(file))]
        mostly_paired, tried = 2 * len(found) >= len(files), _spread(found)
        if is_called_so(files):
            # A flat mask that belongs to no picture, as one of an object's may, is no picture either.
            is_plain = names.plainly_says_mask(files[0].name[shared:])
            is_map = mostly_paired or (is_plain and looks_at_least(_spread(files), Looks.MASK))
        else:
            on_photos = not looks_at_least((pair.picture for pair in tried), Looks.MASK)
            is_map = mostly_paired and on_photos and any(map(_have_one_size, tried))
        if is_map:
            pairs += found
            maps.update(files)
    return [file for file in images if file not in maps], pairs


def _spread(items: list[Item]) -> list[Item]:
    return items[:: max(1, len(items) // _FILES_SEEN)][:_FILES_SEEN]


def _have_one_size(pair: _Pair) -> bool:
    with suppress(RecordError):
        picture, other = (sorted(read_header(file.read()).upright_size) for file in pair)
        return picture == other
    return False


def _by_role(pairs: list[_Pair]) -> dict[str, list[_Pair]]:
    """The likeliest to be the mask comes first."""
    roles: dict[str, list[_Pair]] = defaultdict(list)
    for pair in pairs:
        roles[names.role_of(pair.map, pair.picture)].append(pair)

    def rank(role: str) -> tuple[object, ...]:
        better = next((n for n, words in enumerate(_BETTER_ROLES) if re.search(words, role)), len(_BETTER_ROLES))
        return bool(re.search(_WORSE_ROLES, role)), better, -len(roles[role]), role

    return {role: roles[role] for role in sorted(roles, key=rank)}


def _assign(pictures: list[File], roles: dict[str, list[_Pair]], listing: Listing) -> Sorted:
    """The first role is the mask. A further one is a layer if it is there wherever the mask is."""
    found = Sorted(pictures)
    covered = {picture for pairs in roles.values() for picture, _ in pairs}
    for role, pairs in roles.items():
        maps = dict(reversed(pairs))
        # The masks of another split, or of another class, may go by other words.
        if not names.suggests_depth(role) and found.masks.keys().isdisjoint(maps) and "" not in roles.keys() - {role}:
            found.masks |= maps
        elif maps.keys() >= (found.masks.keys() or covered):
            for picture, file in maps.items():
                found.layers.setdefault(picture, {})[role] = file
            found.reasons.append(f'Files such as {pairs[0].map.name} are the layer "{role}".')
    if found.masks:
        picture, mask = min(found.masks.items(), key=lambda pair: pair[0].name)
        found.colours = colours_for(sorted(found.masks.values(), key=lambda file: file.name), listing.files)
        count = counted(len(found.masks), "picture has", "pictures have")
        example = f"{count} a mask, as {picture.name} has {mask.name}."
        found.reasons.insert(0, example)
    return found


def _given_folder(listing: Listing, source: Source) -> Listing:
    """It is looked for at any depth inside the source, from the working folder, and beside the source."""
    folder = (source.masks or "").replace("\\", "/").rstrip("/")
    if inside := [file for file in listing.images if f"/{folder.removeprefix('./')}/" in f"/{file.name}"]:
        return Listing(listing.root, inside)
    for place in [folder] if is_url(folder) else [f"{listing.root}/{folder}", folder, f"{listing.root}/../{folder}"]:
        with suppress(AugscopeError):
            if (found := list_source(place, source.within)).images:
                return found
    reason = f'There is no folder "{source.masks}" with image files, in {source.path} or beside it.'
    raise RemediableError(f"{reason} Check its name.", SetOption("If there are no masks", "masks", NO_MASKS))


def _given_pairs(masks: list[File], pictures: list[File], source: Source) -> list[_Pair]:
    """Of several files for one picture, those of the likeliest role."""
    index = names.PictureIndex(pictures)
    pairs = [_Pair(picture, file) for file in masks if (picture := index.picture_of(file))]
    if not pairs:
        raise AugscopeError(
            f'No file in "{source.masks}" is named after a picture of {source.path}. '
            "Give each mask the name of its picture, with or without an ending such as _mask."
        )
    return [pair for pairs in _by_role(pairs).values() for pair in pairs]
