"""Reading Albumentations' saved files, objects, printed text and code, with their containers and chances."""

import inspect
import math
import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import Any

from augment.core.errors import AugscopeError
from augment.core.wording import some
from augment.interop.importing import albumentations_1, values
from augment.interop.importing.albumentations import NEWEST, TRANSFORMS, WITHOUT_VALUES
from augment.interop.importing.calls import Call, as_call, as_list, foreign
from augment.interop.importing.translation import (
    OWN_CODE,
    Imported,
    Table,
    Translation,
    Translator,
    require_known,
    why_unknown,
)
from augment.interop.report import Dropped
from augment.ops.added import wrapped
from augment.ops.added.wrapped_parameters import FILLS
from augment.ops.declaration import Entry
from augment.ops.parameters import Number, shown
from augment.pipeline.settings import BOX_FORMATS

CONTAINERS = Table()
NAME = "__class_fullname__"
_WHOLES = ("Compose", "ReplayCompose")
_IGNORED = ("p", "always_apply", "fill_mask", "mask_interpolation", "keypoint_remapping_method", "eps", "padding")
_IGNORED_OF_A_WHOLE = ("is_check_shapes", "strict", "save_applied_params", "save_key", "preprocessing_transforms")
_CHECKS = ("check_each_transform", "clip", "filter_invalid_bboxes", "angle_in_degrees", "label_mapping")
_ALWAYS = re.compile(
    r"(Replay)?Compose|SomeOf|RandomOrder|Normalize|To(Tensor.*|Float|RGB)|FromFloat|.*Crop.*|Pad.*|.*Resize|.*MaxSize"
    r"|D4|SquareSymmetry|RandomRotate90"
)
"""Those whose chance is 1 where code gives none. For the others it is 0.5."""
_CHANCE_SECOND = ("OneOf", "Sequential")
_CHANCE = Number("", (0, 1), limits=(0, 1e6))
"""Version 1 lets it exceed 1, as a weight."""
_LOOK_ALIKES = ("Blur", "MedianBlur", "MotionBlur", "CoarseDropout", "Sharpen", "Equalize", "AutoContrast")
"""Our nearest op is another kind of thing, so the transform itself runs if it can."""


class Albumentations(Translation):
    def __init__(self, library: str = "Albumentations") -> None:
        super().__init__(library)
        self.version, self.may_wrap = NEWEST, True

    def transform(self, thing: Any, is_chosen: bool = False) -> list[Entry]:
        """One that a OneOf has chosen runs whatever its own chance is."""
        call = as_call(thing)
        return self.step(call.name, partial(self._translate, call, is_chosen))

    def each(self, transforms: Any, are_chosen: bool = False) -> list[list[Entry]]:
        return [self.transform(thing, are_chosen) for thing in as_list(transforms)]

    def chance_of(self, thing: Any) -> Any:
        call = as_call(thing)
        if call.arguments.get("always_apply") and self.version < NEWEST:
            return 1
        if (call.name in WITHOUT_VALUES and call.positional) or (call.name in _CHANCE_SECOND and call.positional[1:]):
            return call.positional[-1]
        require_known(call.arguments.get("p"))
        is_older_turn = call.name == "RandomRotate90" and self.version < NEWEST
        usual = 1 if _ALWAYS.fullmatch(call.name) and not is_older_turn else 0.5
        try:
            return _CHANCE.number(call.arguments.get("p", usual))
        except AugscopeError as error:
            raise AugscopeError(f'"p" {error}') from None

    def _translate(self, call: Call, is_chosen: bool) -> list[Entry]:
        chance = self.chance_of(call)
        if chance == 0 and call.name != "OneOrOther":
            raise Dropped("Its chance is 0, so it never runs.")
        if call.name == "Sequential" and self.version < (1, 4):
            self.remark("This version ignores its chance, so it always runs.", chance < 1 and not is_chosen)
            chance = 1
        if call.name == "OneOrOther":  # Its chance is that of the first.
            return self.call(partial(_one_or_other, chance), call, _IGNORED)
        if self.version < NEWEST:
            call = albumentations_1.upgraded(call)
        if _pads(call) and isinstance(mask_fill := call.arguments.get("fill_mask") or 0, int | float):
            self.fill_masks(mask_fill)
        if call.name in _CHANCE_SECOND:
            call = replace(call, positional=call.positional[:1])
        return self.sometimes(self._ours_or_wrapped(call), 1 if is_chosen else chance)

    def _ours_or_wrapped(self, call: Call) -> list[Entry]:
        if (call.name not in known() or call.name in _LOOK_ALIKES) and (entries := self._wrapped(call)):
            return entries
        if call.name not in known():
            raise Dropped(self._why_unknown(call.name))
        try:
            return self.call(known()[call.name], call, (*_IGNORED, *_IGNORED_OF_A_WHOLE))
        except Dropped:
            if entries := self._wrapped(call):
                return entries
            raise

    def _wrapped(self, call: Call) -> list[Entry]:
        declared = wrapped.available_ops().get(wrapped.PREFIX + call.name) if self.may_wrap else None
        if declared is None:
            return []
        given = {key: value for key, value in call.arguments.items() if key in declared.parameters}
        require_known([*call.positional, given])
        saved = wrapped.saved_arguments(call.name, call.positional, given)
        step = {key: saved[key] for key in declared.parameters}
        for key in step.keys() & FILLS if call.name in wrapped.DROPOUTS else ():
            step[key] = step[key] if isinstance(step[key], str | None) else self.level(step[key])
        self.wraps("Albumentations itself runs it, so it has no TensorFlow form.")
        left_out = [key for key, value in call.arguments.items() if key not in (*given, *_IGNORED) and value]
        self.remark(f"Left out: {some(left_out, 6)}.", left_out)
        self.remark("It leaves masks alone here.", call.arguments.get("fill_mask") is not None)
        self.remark("It runs as version 2 has it.", self.version < NEWEST)
        self.remark(
            "It cuts the normalised values to 0..1. Move it before normalize.",
            self.is_normalised and call.name not in wrapped.DROPOUTS,
        )
        return [{"op": declared.name, **step}]

    def _why_unknown(self, name: str) -> str:
        if name == "Lambda" or "." in name:
            return f"It is your own code. {OWN_CODE}"
        if get_close_matches(name, known(), 1, 0.9):
            return why_unknown(name, known())
        if not wrapped.available_ops():
            return "Augscope has no such op. One that changes only pixels is wrapped if Albumentations 2 is installed."
        return "Augscope has no such op, and it is none of Albumentations' that can be wrapped."


def _pads(call: Call) -> bool:
    takes_a_fill = call.name in TRANSFORMS and "border_mode" in inspect.signature(TRANSFORMS[call.name]).parameters
    return takes_a_fill and (not call.name.endswith("Crop") or bool(call.arguments.get("pad_if_needed")))


def known() -> dict[str, Translator]:
    return TRANSFORMS | CONTAINERS


def from_saved(saved: Mapping[str, Any]) -> Imported:
    translation = Albumentations()
    translation.version = version_of(saved.get("__version__", "2.0"))
    return _finish(translation, as_calls(saved.get("transform", saved)))


def from_calls(call: Call) -> Imported:
    translation = Albumentations()
    if any(map(albumentations_1.is_of_version_1, call.inner())):
        translation.version = (1, 3)
    translation.notes.append(f"Text names no version. It was read as that of version {translation.version[0]}.")
    return _finish(translation, call)


def from_object(transform: Any) -> Imported:
    translation = Albumentations()
    translation.version = version_of(sys.modules["albumentations"].__version__)
    return _finish(translation, _object_as_call(transform))


def _finish(translation: Albumentations, call: Call) -> Imported:
    def whole() -> list[Entry]:
        entries = translation.call(_compose, call, (*_IGNORED, *_IGNORED_OF_A_WHOLE))
        return translation.sometimes(entries, translation.chance_of(call))

    entries = translation.whole(whole) if call.name in _WHOLES else translation.transform(call)
    if not any(inner.name.startswith("ToTensor") for inner in call.inner()):
        translation.notes.append("Yours gives H×W×C. For the same, call transform(channels_first=False).")
    translation.notes += [values.BYTES_OUT] * (translation.white != 1)
    return translation.finish(entries)


def version_of(text: Any) -> tuple[int, int]:
    if not (found := re.match(r"([012])\.(\d{1,3})", str(text))):
        raise AugscopeError(f"Albumentations {shown(text)} is a version that Augscope does not know. It reads 0 to 2.")
    return int(found[1]), int(found[2])


def as_calls(node: Any) -> Call:
    if not isinstance(node, Mapping) or not isinstance(node.get(NAME), str):
        raise AugscopeError(f'a transform has no "{NAME}". Save the pipeline again, with albumentations.save.')
    name = node[NAME].rpartition(".")[2] if node[NAME].startswith("albumentations.") else node[NAME]
    arguments = {"p": 0.5} | {key: value for key, value in node.items() if key != NAME}
    if isinstance(members := node.get("transforms"), list | tuple):
        arguments["transforms"] = list(map(as_calls, members))
    return Call(name, arguments)


def _object_as_call(transform: Any) -> Call:
    kind = type(transform)
    if isinstance(transform, list | tuple):
        return Call("Compose", {"transforms": list(map(_object_as_call, transform))})
    if not kind.__module__.startswith("albumentations."):
        return replace(foreign(transform), arguments={"p": getattr(transform, "p", 1)})
    if kind.__name__ == "Lambda":
        return Call("Lambda", {"p": transform.p})
    if not hasattr(transform, "transforms"):
        return as_calls(sys.modules["albumentations"].to_dict(transform, on_not_implemented_error="warn")["transform"])
    arguments = {key: getattr(transform, key) for key in ("p", "n", "replace") if hasattr(transform, key)}
    if kind.__name__ in _WHOLES:
        for key, target in (("bbox_params", "bboxes"), ("keypoint_params", "keypoints")):
            arguments[key] = vars(transform.processors[target].params) if target in transform.processors else None
        arguments |= {"additional_targets": transform.additional_targets, "seed": getattr(transform, "seed", None)}
    return Call(kind.__name__, arguments | {"transforms": list(map(_object_as_call, transform.transforms))})


@CONTAINERS(*_WHOLES, "Sequential")
def _compose(
    t: Albumentations,
    transforms: Any,
    bbox_params: Any = None,
    keypoint_params: Any = None,
    additional_targets: Any = None,
    seed: Any = None,
) -> list[Entry]:
    entries = [entry for entries in t.each(transforms) for entry in entries]
    t.settings |= {"seed": seed} if isinstance(seed, int) else {}
    if bbox_params:
        entries += t.step("bbox_params", partial(t.call, _boxes, _settings(bbox_params), _CHECKS))
    if keypoint_params:
        t.step("keypoint_params", partial(t.call, _keypoints, _settings(keypoint_params), _CHECKS))
    if isinstance(additional_targets, Mapping) and additional_targets:
        t.step("additional_targets", partial(_more_targets, t, additional_targets))
    return entries


def _settings(given: Any) -> Call:
    return given if isinstance(given, Call) else Call("", given)


def _boxes(
    t: Translation,
    format: Any,
    label_fields: Any = None,
    min_area: Any = 0,
    min_visibility: Any = 0,
    min_width: Any = 0,
    min_height: Any = 0,
    max_accept_ratio: Any = None,
) -> list[Entry]:
    t.settings |= {"box_format": format} if format in BOX_FORMATS else {}
    t.settings["min_visible"] = min(min_visibility, 0.999)
    t.differs("The share that is left counts over all steps together here.", min_visibility)
    t.differs("Boxes are dropped by their shorter side here.", min_area or min_width != min_height)
    t.differs("No box is dropped for its shape here.", max_accept_ratio)
    least = max(min(min_width, min_height), math.sqrt(min_area))
    return [{"op": "drop_small_boxes", "min_side": round(least, 2)}] if least else []


def _keypoints(t: Translation, format: Any, label_fields: Any = None, remove_invisible: Any = True) -> list[Entry]:
    t.differs("Keypoints that leave the picture are returned too, so their numbers stay.", remove_invisible)
    t.differs(f'transform() takes x and then y, and changes no angle or scale. Yours are "{format}".', format != "xy")
    return []


def _more_targets(t: Translation, targets: Mapping[str, str]) -> list[Entry]:
    kinds = set(targets.values())
    t.differs("A further image is moved with the first, and its colours are left alone.", "image" in kinds)
    t.differs("Further boxes or keypoints are not moved. Join them with the first.", kinds - {"image", "mask"})
    return []


@CONTAINERS("OneOf")
def _one_of(t: Albumentations, transforms: Any) -> list[Entry]:
    return values.one_of(t.each(transforms, are_chosen=True), list(map(t.chance_of, transforms)))


def _one_or_other(
    chance: float, t: Albumentations, first: Any = None, second: Any = None, transforms: Any = None
) -> list[Entry]:
    return values.one_of(
        t.each(transforms or ([first, second] if second else first), are_chosen=True), [chance, 1 - chance]
    )


def _some_of(shuffles: bool, t: Albumentations, transforms: Any, n: Any = 1, replace: Any = False) -> list[Entry]:
    if t.version < NEWEST:
        t.differs("One transform may be drawn twice here.", n > 1 and not replace)
        return _one_of(t, transforms) * min(n, len(transforms) * 8)
    branches = t.each(transforms)
    if n == 1 or replace:
        t.differs("They run in the order in which they were drawn.", n > 1 and not shuffles)
        return values.one_of(branches) * min(n, len(transforms) * 8)
    t.differs(f"Each is drawn by itself here, so {n} of them run on average, and not every time.", n < len(branches))
    branches = [t.sometimes(branch, n / len(branches)) for branch in branches]
    return values.any_order(t, branches) if shuffles else [entry for branch in branches for entry in branch]


CONTAINERS.update(SomeOf=partial(_some_of, False), RandomOrder=partial(_some_of, True))
