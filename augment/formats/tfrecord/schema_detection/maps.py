"""Sorting the pictures beside the image into its mask, its layers, and those that do not lie on it."""

from dataclasses import replace

import numpy as np

from augment.core.arrays import Array
from augment.core.errors import AugscopeError
from augment.formats.tfrecord.features.masks import are_ids
from augment.formats.tfrecord.schema import Pixels, Schema
from augment.formats.tfrecord.schema_detection.evidence import Evidence, by_name, mostly, named
from augment.formats.tfrecord.schema_detection.object_masks import lists_of_masks
from augment.formats.tfrecord.schema_detection.storage import MASK_WORDS, decoded, has_ids

_MOST_DECODED, _MOST_LISTS = 3, 48
_MOST_CLASSES = 32
"""A map of whole numbers with more values than this is a measurement, such as a height."""


def find_maps(evidence: Evidence, schema: Schema, others: dict[str, Pixels]) -> Schema:
    """`others` are the features that hold pixels, besides the image."""
    if schema.image is None:
        return schema
    stacks = lists_of_masks(evidence, schema)
    others = {key: pixels for key, pixels in others.items() if key != schema.instance_masks and key not in stacks}
    maps = {key: decoded(evidence, pixels, _MOST_DECODED, as_mask=True) for key, pixels in others.items()}
    mask_key = evidence.choose("mask", _masks(evidence, schema.image, others, maps))
    if mask_key and mask_key not in others:
        raise AugscopeError(f'"{mask_key}" cannot be the mask: it does not hold a value for each pixel of the image.')
    mask = others.pop(mask_key) if mask_key else None
    if mask:
        evidence.say(f'The mask is "{mask.key}" ({mask.describe()}): it lies on the image.')
    lying_on_it = [key for key, pixels in others.items() if _is_layer(evidence, pixels, maps[key])]
    layers = {key: replace(others[key], holds_ids=_has_float_ids(evidence, others[key])) for key in lying_on_it}
    for key in others:
        role = "a layer: it lies on the image, and moves with it" if key in layers else "a picture too"
        evidence.say(f'"{key}" is {role}. If it is the one you want, make it the image.')
    for key in stacks:
        evidence.say(f'"{key}" is a list of masks. It moves with the image, as a layer with a channel for each.')
    evidence.take(*stacks)
    apart = tuple(key for key in others if key not in layers)
    return replace(schema, mask=mask, other_pictures=apart, layers=(*layers.values(), *stacks.values()))


def _is_layer(evidence: Evidence, pixels: Pixels, maps: dict[int, Array]) -> bool:
    """A further mask, or one value for each pixel stored without loss. A second photo may be another view."""
    if not maps or any(values.shape[:2] != evidence.sizes.get(n) for n, values in maps.items()):
        return False
    is_lossless = pixels.storage != "encoded" or pixels.format == "png"
    if named(pixels.key, "masks?|seg|segmentation|segmap") or (is_lossless and all(map(has_ids, maps.values()))):
        return True
    return is_lossless and all(values.shape[2] == 1 for values in maps.values())


def _has_float_ids(evidence: Evidence, pixels: Pixels) -> bool:
    """A measurement can be zero all over a few patches, so many are looked at."""
    if not pixels.dtype.startswith("float"):
        return False
    maps = decoded(evidence, pixels, _MOST_LISTS, as_mask=True).values()
    if not maps or not all(map(are_ids, maps)):
        return False
    return 1 < len(np.unique(np.concatenate([np.unique(ids) for ids in maps]))) <= _MOST_CLASSES


def _masks(
    evidence: Evidence, image: Pixels, others: dict[str, Pixels], maps: dict[str, dict[int, Array]]
) -> list[str]:
    """The keys that could be the mask, the likeliest first."""
    firsts = {
        key: next(iter(pictures.values()))
        for key, pictures in maps.items()
        if mostly(picture.shape[:2] == evidence.sizes.get(n) for n, picture in pictures.items())
        and not named(key, "depth|disparity")
    }
    of_classes = [key for key in firsts if named(key, MASK_WORDS) or _has_float_ids(evidence, others[key])]
    with_ids = [
        key for key, first in firsts.items() if key in of_classes or (first.dtype.kind != "f" and has_ids(first))
    ]
    of_floats = [key for key, first in firsts.items() if first.shape[2] == 1 and first.dtype.kind == "f"]
    # Beside an image that is such a list itself, several of them are further measurements, and none is a target.
    are_measurements = image.storage == "list" and len(of_floats) > 1
    return [
        *by_name(with_ids, "class|semantic", MASK_WORDS, ".*"),
        *by_name(() if are_measurements else of_floats, "class|semantic", ".*"),
    ]
