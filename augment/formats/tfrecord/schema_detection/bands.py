"""Finding a picture that has a feature for each band, as Earth Engine exports its patches."""

import math
import re
from collections import Counter
from dataclasses import replace

from augment.core.arrays import Size
from augment.core.errors import AugscopeError
from augment.formats.tfrecord.schema import Pixels
from augment.formats.tfrecord.schema_detection.evidence import Evidence, named
from augment.formats.tfrecord.schema_detection.storage import (
    IMAGE_WORDS,
    MASK_WORDS,
    Flat,
    Reading,
    SizeKeys,
    flat_readings,
    read_as_picture,
)

_COLOURS = ("r|red", "g|green", "b|blue")
_BAND_WORDS = r"b\d{1,2}a?|bands?_?\d+|ch(annel)?_?\d+|r|g|b|n|red|green|blue|nir|swir_?\d?|pan|vv|vh|hh|hv"
_SHORTEST_SIDE = 8
"""Lists as short as 4×4 or 7×7 are more often rows of a table."""


def with_agreed_shapes(found: dict[str, Reading]) -> dict[str, Reading]:
    """Lists of one length most likely have one shape, so those whose shape was inferred take that of the most."""
    shapes = {key: r.pixels.shape for key, r in found.items() if r.pixels.guessed and r.pixels.storage == "list"}
    votes, agreed = Counter(filter(None, shapes.values())), dict(found)
    for key, own in shapes.items():
        rivals = [shape for shape in votes if own and math.prod(shape) == math.prod(own)]
        best = max(rivals, key=lambda shape: (votes[shape], shape[0] == shape[1], shape == own))
        if best != own:
            model = next(found[other] for other, shape in shapes.items() if shape == best)
            pixels = replace(found[key].pixels, shape=best, channels_first=model.pixels.channels_first)
            agreed[key] = Reading(pixels, model.why)
    return agreed


def find_bands(evidence: Evidence, found: dict[str, Reading], sizes: SizeKeys) -> Reading | None:
    """Only their names tell bands from a target that is measured at each pixel. Other lists become layers."""
    source = evidence.source
    if "image" in source.map:
        keys = evidence.mapped("image")
        if len(keys) < 2:
            return _with_patch_size(evidence, keys)
        if reading := _stacked(evidence, keys, found, sizes):
            return reading
        raise AugscopeError(f"{', '.join(keys)} are not the bands of one picture. Map features of one length and type.")
    if any(_is_a_picture_by_itself(reading.pixels) for reading in found.values()):
        return None
    keys = _largest_alike(evidence, sorted(filter(_is_band, evidence.free()), key=_band_order))
    if len(keys) > 1:
        return _stacked(evidence, keys, found, sizes)
    lists = sorted(evidence.free("float", "int64"), key=lambda key: (named(key, MASK_WORDS), key not in found))
    return _with_patch_size(evidence, lists)


def _is_a_picture_by_itself(pixels: Pixels) -> bool:
    if named(pixels.key, MASK_WORDS) or _is_band(pixels.key):
        return False
    return pixels.storage == "encoded" or named(pixels.key, IMAGE_WORDS)


def _is_band(key: str) -> bool:
    return named(key, _BAND_WORDS) and not named(key, MASK_WORDS)


def _band_order(key: str) -> tuple[int, list[str]]:
    """Red, green and blue come first, and B2 before B10."""
    colour = next((place for place, words in enumerate(_COLOURS) if named(key, words)), len(_COLOURS))
    return colour, [piece.zfill(9) if piece.isdigit() else piece for piece in re.split(r"(\d+)", key)]


def _flat(evidence: Evidence, key: str) -> Flat | None:
    return next(flat_readings(evidence, key), None)


def _form(flat: Flat) -> tuple[int, str, str]:
    return next(iter(flat.values.values())).size, flat.pixels.storage, flat.pixels.dtype


def _largest_alike(evidence: Evidence, keys: list[str]) -> list[str]:
    """Bands of a coarser resolution cannot be channels of the same picture."""
    forms = {key: _form(flat) for key in keys if (flat := _flat(evidence, key))}
    shared = [form for form, count in Counter(forms.values()).items() if count > 1]
    return [key for key, form in forms.items() if form == max(shared)] if shared else []


def _stacked(evidence: Evidence, keys: list[str], found: dict[str, Reading], sizes: SizeKeys) -> Reading | None:
    flat = _flat(evidence, keys[0])
    if flat is None or _largest_alike(evidence, keys) != keys:
        return None
    band = _one_band(evidence, flat, keys, found, sizes)
    if band is None:
        return None
    shape = band.pixels.shape and (band.pixels.shape[0], band.pixels.shape[1], len(keys))
    return Reading(replace(band.pixels, key=keys[0], bands=tuple(keys), shape=shape, channels_key=None), band.why)


def _one_band(
    evidence: Evidence, flat: Flat, keys: list[str], found: dict[str, Reading], sizes: SizeKeys
) -> Reading | None:
    area, given = _form(flat)[0], evidence.source.shape
    if given:
        fits = given[0] * given[1] == area and given[2] == len(keys)
        return Reading(replace(flat.pixels, shape=(given[0], given[1], 1)), "you gave the shape") if fits else None
    if reading := _with_patch_size(evidence, keys[:1]):
        return reading
    looked_at = (found.get(key) or read_as_picture(evidence, key, sizes) for key in keys)
    if planes := [reading for reading in looked_at if reading and _is_one_plane(reading.pixels)]:
        return with_agreed_shapes({reading.pixels.key: reading for reading in planes})[planes[0].pixels.key]
    reading = read_as_picture(evidence, keys[0], sizes, insist=True)
    if reading and not reading.pixels.guessed:
        return reading
    side = math.isqrt(area)
    if side * side != area or side < _SHORTEST_SIDE:
        return None
    why = "they are named as bands, and a square is assumed. If that is wrong, set the shape"
    return Reading(replace(flat.pixels, shape=(side, side, 1), guessed=True), why)


def _is_one_plane(pixels: Pixels) -> bool:
    return pixels.storage != "encoded" and (pixels.shape is None or pixels.shape[2] == 1)


def _with_patch_size(evidence: Evidence, keys: list[str]) -> Reading | None:
    """The first of these features that fills a patch of the size that the mixer file gives."""
    if evidence.patch_size is None or evidence.source.shape:
        return None
    for flat in filter(None, (_flat(evidence, key) for key in keys)):
        if size := _with_margin(evidence.patch_size, _form(flat)[0]):
            return Reading(replace(flat.pixels, shape=(*size, 1)), "the mixer file gives the size of a patch")
    return None


def _with_margin(patch: Size, area: int) -> Size | None:
    """Patches that overlap are larger than the mixer says, by one margin in both directions."""
    height, width = patch
    margin = (math.isqrt((height - width) ** 2 + 4 * area) - height - width) // 2
    size = height + margin, width + margin
    return size if 0 <= margin <= max(patch) and math.prod(size) == area else None
