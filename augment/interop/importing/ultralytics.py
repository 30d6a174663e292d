"""Ultralytics' args.yaml and hyperparameter files, and those of YOLOv5."""

import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import partial
from typing import Any

from augment.core.errors import AugscopeError
from augment.core.wording import suggestion
from augment.interop.importing import albumentations_reading, values
from augment.interop.importing.albumentations import TRANSFORMS
from augment.interop.importing.calls import Call
from augment.interop.importing.python_text import CALLS_A_WHOLE, read_calls
from augment.interop.importing.translation import Imported, require_known
from augment.interop.importing.values import between, reach
from augment.interop.report import Dropped
from augment.ops.declaration import Entry
from augment.ops.mixing import YOLO_GREY
from augment.ops.parameters import Number, shown
from augment.pipeline.config import parse_config

DEFAULTS: dict[str, Any] = {
    "imgsz": 640,
    "mosaic": 1.0,
    "copy_paste": 0.0,
    "degrees": 0.0,
    "translate": 0.1,
    "scale": 0.5,
    "shear": 0.0,
    "perspective": 0.0,
    "mixup": 0.0,
    "cutmix": 0.0,
    "hsv_h": 0.015,
    "hsv_s": 0.7,
    "hsv_v": 0.4,
    "flipud": 0.0,
    "fliplr": 0.5,
    "bgr": 0.0,
    "close_mosaic": 10,
    "auto_augment": "randaugment",
    "erasing": 0.4,
}
TELLING_KEYS = {*DEFAULTS, "augmentations", "hyp"} - {"scale", "mixup", "cutmix"}
GREY = YOLO_GREY
HIDDEN = ("Blur", "MedianBlur", "ToGray", "CLAHE")
HIDDEN_CHANCE = 0.01
POLICIES = {"randaugment": "rand_augment_torchvision", "autoaugment": "auto_augment"}
_TASKS = ("detect", "segment", "semantic", "depth", "classify", "pose", "obb")
_NOT_FOR_CLASSIFYING = (
    "mosaic",
    "copy_paste",
    "degrees",
    "translate",
    "shear",
    "perspective",
    "mixup",
    "cutmix",
    "bgr",
)
_HSV = {"hsv_h": "hue", "hsv_s": "saturation", "hsv_v": "value"}
_AMOUNT = Number("", (0, 1), limits=(-65500, 65500), drawn=False)


class _Run(albumentations_reading.Albumentations):
    """Each key has a line. Several may feed one step. A run may also hold transforms of Albumentations."""

    def __init__(self, written: Mapping[str, Any]) -> None:
        self.is_v5 = "anchor_t" in written
        super().__init__("YOLOv5" if self.is_v5 else "Ultralytics")
        self.written, self.task = written, written.get("task") or "detect"
        self.given: dict[str, Any] = DEFAULTS | (
            {"close_mosaic": 0, "erasing": 0, "auto_augment": None} if self.is_v5 else {}
        )
        self.given |= {key: _checked(key, written[key]) for key in DEFAULTS if key in written}
        self.settings["channels"] = 3
        if self.task not in _TASKS:
            raise AugscopeError(f"the task {shown(self.task)} is not known. {suggestion(self.task, _TASKS)}")

    def key(self, name: str, translate: Callable[[Any], list[Entry]]) -> list[Entry]:
        """One that is 0 or empty does nothing, and has no line."""

        def noting() -> list[Entry]:
            entries = translate(self.given[name])
            self.remark(f"You did not write it, and {self.given[name]} is the default.", name not in self.written)
            return entries

        return self.step(name, noting) if self.given[name] else []

    def never_runs(self, names: tuple[str, ...], why: str) -> None:
        for name in names:
            if self.given[name] and name in self.written:
                self.drop(name, f"It never runs: {why}.")
            self.given[name] = 0

    def parts(self, op: str, translators: Mapping[str, Callable[[Any], Entry]]) -> Entry:
        step: Entry = {"op": op}
        for name, translate in translators.items():
            for entry in self.key(name, partial(_part, op, translate)):
                step |= entry
        return step


def _part(op: str, translate: Callable[[Any], Entry], value: Any) -> list[Entry]:
    return [{"op": op, **translate(value)}]


def _checked(key: str, value: Any) -> Any:
    if key == "auto_augment":
        return None if str(value).lower() in ("none", "false") else value
    try:
        return list(map(_AMOUNT.number, value)) if isinstance(value, list) else _AMOUNT.number(value or 0)
    except AugscopeError as error:
        raise AugscopeError(f'"{key}" {error}') from None


def from_arguments(written: Mapping[str, Any]) -> Imported:
    if "hyp" in written and not isinstance(written["hyp"], Mapping):
        raise AugscopeError(f"it only names its hyperparameters, {shown(written['hyp'])}. Give that file, or hyp.yaml.")
    run = _Run({**written, **written.get("hyp", {})})
    for key in written:
        if isinstance(key, str) and key not in DEFAULTS and (meant := _misspelt(key)):
            run.drop(key, f'Ultralytics has no such setting. Did you mean "{meant}"?')
    if "task" not in written and not run.is_v5:
        run.notes.append(
            'It names no task, so it was read for detection. For another, add "task: classify" or the like.'
        )
    size = max(values.two(run.given["imgsz"]))
    return run.finish(_classifying(run, size) if run.task == "classify" else _detecting(run, size))


def settings_in_a_command(text: str, name: str) -> dict[str, Any] | None:
    """Of "yolo train scale=0.2" or "model.train(scale=0.2)"."""
    if re.match(r"\s*+!?yolo\s", text):
        words = text.split()
        pairs = (word.partition("=") for word in words if "=" in word)
        written = {key: parse_config(value.encode(errors="replace"), name) for key, _, value in pairs}
        written |= {"task": words[1]} if words[1:] and words[1] in _TASKS else {}
    elif re.search(r"\.train\(\s*+\w++=", text) and not CALLS_A_WHOLE.search(text):
        written = dict(read_calls(text, name, ("train",)).call.arguments)
        require_known([value for key, value in written.items() if key in (*DEFAULTS, "augmentations")])
    else:
        return None
    if "cfg" in written:
        raise AugscopeError(f"{name} takes its settings from another file. Give the args.yaml of its run.")
    return ({"task": "classify"} if "-cls" in text else {}) | written or {"task": "detect"}


def _misspelt(key: str) -> str | None:
    """In a short name, two swapped letters are too much of a change for difflib."""
    jumbled = [name for name in DEFAULTS if sorted(name) == sorted(key)]
    return next(iter(jumbled or get_close_matches(key, DEFAULTS, 1, 0.82)), None)


def _flips(run: _Run) -> list[Entry]:
    def flip(op: str, chance: float) -> list[Entry]:
        run.remark("Ultralytics switches it off if data.yaml has no flip_idx.", run.task == "pose")
        return run.sometimes([{"op": op}], chance)

    return run.key("flipud", partial(flip, "flip_up_down")) + run.key("fliplr", partial(flip, "flip_left_right"))


# Detection, and every other task with objects


def _detecting(run: _Run, size: int) -> list[Entry]:
    run.never_runs(("auto_augment", "erasing"), "it is for classifying only")
    if run.written.get("rect"):
        run.never_runs(("mosaic", "mixup", "cutmix"), "rect switches it off")
        run.drop("rect", "Pictures are square here, and do not take the shape of their batch.")
    if run.task in ("detect", "pose"):
        run.never_runs(("copy_paste",), "it needs polygons, and the labels of this task are boxes")
    run.settings |= {"min_visible": 0.01 if run.task == "segment" else 0.1, "mask_fill": 255}
    run.settings["eval_steps"] = [{"op": "resize_with_pad", "height": size, "width": size, "fill": GREY}]
    entries = run.key("imgsz", partial(_longer_side, run, size)) + run.key("mosaic", partial(_mosaic, run))
    entries += run.key("copy_paste", partial(_copy_paste, run))
    entries += [_warp(run, size), *run.step("box filter", partial(_box_filter, run))]
    entries += run.key("mixup", partial(run.sometimes, [{"op": "mixup", "alpha": 32}])) + run.key(
        "cutmix", partial(_cutmix, run)
    )
    entries += _albumentations(run) + _hsv(run) + _flips(run)
    if run.given["bgr"]:
        run.drop("bgr", "Augscope has no op that only reverses the channels. The nearest is channel_shuffle.")
    if run.written.get("multi_scale"):
        run.drop("multi_scale", "The trainer resizes whole batches, after all these steps.")
    if run.given["close_mosaic"] and any(run.given[key] for key in ("mosaic", "mixup", "cutmix", "copy_paste")):
        epochs = f"the last {run.given['close_mosaic']:g} epochs"
        run.drop("close_mosaic", f"Mixing stops for {epochs}. To see those, switch the mixing steps off.")
    return entries


def _longer_side(run: _Run, size: int, _: Any) -> list[Entry]:
    run.differs("The shorter side may differ by a pixel.")
    return [{"op": "resize_longer", "size": size}]


def _mosaic(run: _Run, chance: float) -> list[Entry]:
    run.differs("Partners come from the whole split here, and not from the pictures that were loaded last.")
    return run.sometimes([{"op": "mosaic", "fill": GREY}], chance)


def _copy_paste(run: _Run, share: float) -> list[Entry]:
    mirrors = run.written.get("copy_paste_mode", "flip") == "flip"
    run.differs("Objects come from another picture here, and not from this one's mirror image.", mirrors)
    run.differs("Each object is drawn by itself here.")
    return [{"op": "copy_paste", "share": share, "max_overlap": 0.3}]


def _warp(run: _Run, size: int) -> Entry:
    def both(name: str, value: Any) -> Entry:
        return {f"{name}_x": value, f"{name}_y": value}

    def shear(degrees: float) -> Entry:
        run.differs("It comes before the turn here, and not after.", run.given["degrees"])
        return both("shear", reach(degrees))

    def tilt(per_pixel: float) -> Entry:
        run.differs("Its strength is that on a mosaic, whichever picture it gets.", 0 < run.given["mosaic"] < 1)
        run.differs("It is weaker here, since a corner would lie behind the viewer.", per_pixel * canvas > 0.9)
        return both("tilt", reach(min(per_pixel * canvas, 0.9)))

    def zoom(gain: Any) -> Entry:
        low, high = gain if isinstance(gain, list) else (1 - gain, 1 + gain)
        return {"scale": between(max(low, 0.01), high)}

    canvas = size * (2 if run.given["mosaic"] else 1)
    translators = {
        "degrees": lambda most: {"degrees": reach(most)},
        "translate": lambda most: both("shift", reach(most)),
    }
    step = run.parts("affine", {**translators, "scale": zoom, "shear": shear, "perspective": tilt})
    return step | {"height": size, "width": size, "fill": GREY}


def _box_filter(run: _Run) -> list[Entry]:
    least = run.settings["min_visible"]
    run.differs(
        f"You did not write it: a box is lost if a side ends under 2 pixels, or only {least:.0%} of it is left."
    )
    run.differs("They also drop one that is 100 times as long as wide.")
    return [{"op": "refit_boxes"}, {"op": "drop_small_boxes", "min_side": 2}]


def _cutmix(run: _Run, chance: float) -> list[Entry]:
    run.differs("Their patch avoids the picture's boxes. Here it may cut them.")
    return run.sometimes([{"op": "cutmix"}], chance)


def _albumentations(run: _Run) -> list[Entry]:
    if (own := run.written.get("augmentations")) is None:
        run.may_wrap = False  # So that the config is the same on every machine.
        return [entry for name in HIDDEN for entry in run.step(name, partial(_hidden, run, name))]
    entries = []
    for saved in own if isinstance(own, list) else [own]:
        if isinstance(saved, Mapping):
            run.version = albumentations_reading.version_of(saved.get("__version__", "2.0"))
            entries += run.transform(albumentations_reading.as_calls(saved.get("transform", saved)))
        else:
            run.drop("augmentations", f"{shown(saved)} is only a description. Import the Python list itself.")
    return entries


def _hidden(run: _Run, name: str) -> list[Entry]:
    run.remark("You did not write it: it runs on 1% of pictures if Albumentations is installed where you train.")
    (entry,) = run.call(TRANSFORMS[name], Call(name))
    return [entry | {"id": hidden_id(name), "p": HIDDEN_CHANCE}]


def hidden_id(name: str) -> str:
    return f"hidden_{name}"


def _hsv(run: _Run) -> list[Entry]:
    def gain(key: str, amount: float) -> Entry:
        run.differs("They work on HSV in 8 bits, which is a few levels off.")
        run.differs("YOLOv5 multiplies the hue, so it turns reds less than this.", run.is_v5 and key == "hsv_h")
        return {_HSV[key]: reach(min(amount, 0.5)) if key == "hsv_h" else between(max(1 - amount, 0), 1 + amount)}

    step = run.parts("hsv_gains", {key: partial(gain, key) for key in _HSV})
    return [step] if len(step) > 1 else []


# Classification


def _classifying(run: _Run, size: int) -> list[Entry]:
    def crop(gain: Any) -> list[Entry]:
        run.remark(f"For classifying, it means a crop of {max(1 - gain, 0):.0%} to 100% of the picture.")
        return [values.resized_crop(run, size, (1 - gain, 1), (3 / 4, 4 / 3))]

    def jitter(key: str, amount: float) -> Entry:
        run.remark("For classifying, it changes the contrast too.", key == "hsv_v")
        names = {"hsv_h": ("hue",), "hsv_s": ("saturation",), "hsv_v": ("brightness", "contrast")}[key]
        return {name: values.jitter(**{name: amount})[name] for name in names}

    run.never_runs(_NOT_FOR_CLASSIFYING, "classifying does not use it")
    if run.given["auto_augment"]:
        run.never_runs(tuple(_HSV), "auto_augment takes its place")
    resize = {"op": "resize_shorter", "size": size, "antialias": True}
    run.settings["eval_steps"] = [resize, {"op": "crop_or_pad", **values.sized(size)}]
    run.key("imgsz", lambda _: [])
    entries = run.key("scale", crop) or [values.resized_crop(run, size, (1, 1), (3 / 4, 4 / 3))]
    entries += _flips(run) + run.key("auto_augment", _policy)
    jittered = run.parts("color_jitter", {key: partial(jitter, key) for key in _HSV})
    return (
        entries
        + [jittered] * (len(jittered) > 1)
        + run.key("erasing", partial(run.sometimes, [{"op": "random_erasing"}]))
    )


def _policy(name: Any) -> list[Entry]:
    if name not in POLICIES:
        raise Dropped(f"Augscope has no policy like {shown(name)}. The nearest is rand_augment_torchvision.")
    return [{"op": POLICIES[name], "method": "bilinear"}]
