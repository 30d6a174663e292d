"""Giving each picture its mask and its layers, from what was detected or from the folder that the user named."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from augment.core.errors import AugscopeError, RemediableError
from augment.core.findings import Finding
from augment.core.remedies import SetOption
from augment.core.wording import counted
from augment.formats.image_files.masks import names
from augment.formats.image_files.masks.colours import Colours, colours_for
from augment.formats.image_files.masks.detection import Pair, detect
from augment.storage.files import File
from augment.storage.listing import Listing, list_source
from augment.storage.remote import is_url
from augment.storage.source import NO_MASKS, Source

_GIVEN = ""
"""The role of the masks in the folder that the user named."""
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

    @cached_property
    def guessed_masks(self) -> set[File]:
        """Those that only their pixels mark as masks."""
        return {mask for mask in self.masks.values() if not names.suggests_mask(mask.name)}


def sort_images(images: Sequence[File], listing: Listing, source: Source, annotated: Set[File] = frozenset()) -> Sorted:
    if source.masks == NO_MASKS:
        return Sorted(list(images))
    previews = names.previews_among(images)
    images = [file for file in images if file not in previews] if previews else list(images)
    folder = _given_folder(listing, source) if source.masks else Listing("", [])
    given = folder.images
    taken = {os.path.realpath(file.shown) for file in given}
    images = [file for file in images if os.path.realpath(file.shown) not in taken] if given else images
    pictures, pairs = detect(images, annotated)
    roles = _by_role(pairs)
    if given:
        roles = {_GIVEN: _given_pairs(given, pictures, source)} | roles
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


def _by_role(pairs: list[Pair]) -> dict[str, list[Pair]]:
    """The likeliest to be the mask comes first."""
    roles: dict[str, list[Pair]] = defaultdict(list)
    for pair in pairs:
        roles[names.role_of(pair.map, pair.picture)].append(pair)

    def rank(role: str) -> tuple[object, ...]:
        better = next((n for n, words in enumerate(_BETTER_ROLES) if re.search(words, role)), len(_BETTER_ROLES))
        return bool(re.search(_WORSE_ROLES, role)), better, -len(roles[role]), role

    return {role: roles[role] for role in sorted(roles, key=rank)}


def _assign(pictures: list[File], roles: dict[str, list[Pair]], listing: Listing) -> Sorted:
    """The first role is the mask. A further one is a layer if it is there wherever the mask is."""
    found = Sorted(pictures)
    covered = {picture for pairs in roles.values() for picture, _ in pairs}
    for role, pairs in roles.items():
        maps = dict(reversed(pairs))
        # The masks of another split, or of another class, may go by other words.
        may_be_masks = role == _GIVEN or (_GIVEN not in roles and not names.suggests_depth(role))
        if may_be_masks and found.masks.keys().isdisjoint(maps):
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


def _given_pairs(masks: list[File], pictures: list[File], source: Source) -> list[Pair]:
    """Of several files for one picture, those of the likeliest role."""
    index = names.PictureIndex(pictures)
    pairs = [Pair(picture, file) for file in masks if (picture := index.picture_of(file))]
    if not pairs:
        raise AugscopeError(
            f'No file in "{source.masks}" is named after a picture of {source.path}. '
            "Give each mask the name of its picture, with or without an ending such as _mask."
        )
    return [pair for pairs in _by_role(pairs).values() for pair in pairs]
