"""Telling what each of a script's targets is, by its type, its name and its shape."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from PIL import Image

from augment.core.arrays import Size
from augment.core.errors import AugscopeError
from augment.pipeline.training.pictures import is_tensor

Role = Literal["boxes", "keypoints", "map", "stack", "per box", "other"]
"""A stack is several maps. What is per box has one value for each, and anything other stays as it is."""
_OF_BOXES = re.compile(r"box|^labels$|categor|crowd|^area$")
_OF_KEYPOINTS = re.compile(r"keypoint|^kp|landmark")
_LABELS = re.compile(r"label|class|cls|categor")
_OF_THE_PICTURE = re.compile(r"^(image|img|orig)|size|shape|^(label|target)$")
"""These may have as many values as there are boxes, by chance."""


def named_targets(target: Any) -> dict[str, Any]:
    """What follows the image in a dataset's item: a dict, boxes of torchvision, a mask, or a label."""
    if isinstance(target, Mapping):
        return dict(target)
    if hasattr(target, "canvas_size"):
        return {"boxes" if hasattr(target, "format") else "keypoints": target}
    if isinstance(target, list | tuple) and any(isinstance(each, Mapping) or _shape_of(each) for each in target):
        raise AugscopeError('A list of targets is not read. Give one dict, such as {"boxes": ..., "labels": ...}.')
    is_a_map = isinstance(target, Image.Image) or len(getattr(target, "shape", ())) > 1
    return {"mask" if is_a_map else "label": target}


def roles_of(given: Mapping[str, Any], size: Size) -> dict[str, Role]:
    """Raises an error for whatever would be left behind when the picture moves."""
    roles = {key: _placed_role(str(key), value, size) for key, value in given.items()}
    for role in ("boxes", "keypoints"):
        if len(keys := [key for key in roles if roles[key] == role]) > 1:
            raise AugscopeError(f"{keys[0]} and {keys[1]} both hold {role}, and only one can be moved. Join them.")
    if (box_key := key_of(roles, "boxes")) is not None:
        points = given.get(key_of(roles, "keypoints") or "")
        loose_points = len(points) if points is not None and len(_shape_of(points)) < 3 else None
        for key in (key for key, role in roles.items() if role == "other"):
            roles[key] = "per box" if _is_per_box(key, given[key], len(given[box_key]), loose_points) else "other"
    return roles


def key_of(roles: Mapping[str, Role], role: Role) -> str | None:
    return next((key for key in roles if roles[key] == role), None)


def _shape_of(value: Any) -> tuple[int, ...]:
    """Of nested lists too, as far as their first members tell."""
    if isinstance(value, Image.Image):
        return value.size[::-1]
    if isinstance(value, list | tuple):
        return len(value), *(_shape_of(value[0]) if value else ())
    return tuple(getattr(value, "shape", ()))


def _holds_boxes(value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(key in ("boxes", "bboxes") or hasattr(member, "canvas_size") for key, member in value.items())
    return isinstance(value, list | tuple) and any(hasattr(member, "canvas_size") for member in value)


def _placed_role(key: str, value: Any, size: Size) -> Role:
    if _holds_boxes(value):
        raise AugscopeError(f'{key} has boxes or keypoints inside it. Give them at the top, as in {{"boxes": boxes}}.')
    shape = _shape_of(value)
    if hasattr(value, "canvas_size"):
        return "boxes" if hasattr(value, "format") else "keypoints"
    if "box" in key and ((len(shape) == 2 and shape[1] >= 4) or (key in ("boxes", "bboxes") and shape)):
        return "boxes"
    if key.endswith("box") and shape == (4,):
        raise AugscopeError(f"{key} is one box. Give a list of them, as bboxes.")
    if _OF_KEYPOINTS.search(key) and len(shape) > 1 and shape[-1] > 1:
        return "keypoints"
    is_stack = key.startswith("masks") or (is_tensor(value) and len(shape) == 3)
    if shape[is_stack : is_stack + 2] == size or (is_stack and shape[:1] == (0,)):
        return "stack" if is_stack else "map"
    if len(shape) > 1 and ("mask" in key or key.startswith("image")):
        raise AugscopeError(f"{key} has the shape {shape}, and the image {size}. Make them the same size.")
    return "other"


def _is_per_box(key: str, value: Any, count: int, loose_points: int | None) -> bool:
    """`loose_points` is the number of keypoints, if they do not belong to the boxes."""
    if (
        not (shape := _shape_of(value))
        or _OF_KEYPOINTS.search(key)
        or (_OF_THE_PICTURE.search(key) and shape[0] != count)
    ):
        return False
    fits_both = loose_points is not None and (_LABELS.search(key) or shape[0] == loose_points == count)
    if fits_both and not (_OF_BOXES.search(key) or _OF_THE_PICTURE.search(key)):
        raise AugscopeError(f'{key} may belong to the boxes or the keypoints. Put "box" or "keypoint" in its name.')
    if _LABELS.search(key):
        if shape[0] != count:
            raise AugscopeError(f"{key} has {shape[0]} values for {count} boxes. Give one for each.")
        return True
    return shape[0] == count and not _OF_THE_PICTURE.search(key)
