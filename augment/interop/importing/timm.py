"""The args.yaml that timm's train.py writes: one flat map of its command line."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from augment.core.errors import AugscopeError
from augment.interop.importing import values
from augment.interop.importing.translation import Imported, Translation
from augment.interop.importing.values import two
from augment.interop.report import Dropped
from augment.ops.declaration import Entry

Arguments = Mapping[str, Any]
DEFAULTS: dict[str, Any] = {
    "scale": [0.08, 1.0],
    "ratio": [3 / 4, 4 / 3],
    "hflip": 0.5,
    "vflip": 0,
    "color_jitter": 0.4,
    "color_jitter_prob": None,
    "grayscale_prob": None,
    "gaussian_blur_prob": None,
    "aa": None,
    "no_aug": False,
    "train_crop_mode": None,
    "train_interpolation": "random",
    "interpolation": "",
    "reprob": 0,
    "remode": "pixel",
    "recount": 1,
    "mixup": 0,
    "cutmix": 0,
    "cutmix_minmax": None,
    "mixup_prob": 1,
    "mixup_switch_prob": 0.5,
    "mixup_mode": "batch",
    "mixup_off_epoch": 0,
    "no_prefetcher": False,
    "img_size": None,
    "input_size": None,
    "crop_pct": None,
    "mean": None,
    "std": None,
}
TELLING_KEYS = {"aa", "reprob", "remode", "hflip", "color_jitter", "train_interpolation", "mixup_switch_prob"}
_THE_TRAINERS = {
    "smoothing": "Label smoothing belongs in the loss.",
    "aug_repeats": "Repeating a picture within a batch is the sampler's work.",
    "aug_splits": "It makes several pictures of one, for the loss to compare.",
}
_USUAL_SIDE, _USUAL_CROP = 224, 0.875


def from_arguments(written: Arguments) -> Imported:
    given, t = DEFAULTS | dict(written), Translation("timm")
    t.white = 1
    t.settings["channels"] = 1 if given.get("in_chans") == 1 else 3

    def step(key: str, translate: Any, is_set: Any = None) -> list[Entry]:
        if not (given[key] if is_set is None else is_set):
            return []
        if given["no_aug"] and key not in ("img_size", "mean", "mixup", "cutmix"):
            t.drop(key, "It never runs, since no_aug is set.")
            return []
        return t.step(key, partial(_noting_defaults, t, key not in written, partial(translate, t, given)))

    step("img_size", _size, True)
    entries = _centre_crop(t, given, 1, given["train_interpolation"]) if given["no_aug"] else []
    eval_crop = _centre_crop(t, given, given["crop_pct"] or _USUAL_CROP, given["interpolation"])
    entries += step("scale", _crop)
    entries += step("hflip", partial(_with_chance, "hflip", "flip_left_right"))
    entries += step("vflip", partial(_with_chance, "vflip", "flip_up_down"))
    entries += step("aa", _policy) + step("color_jitter", _jitter)
    entries += step("grayscale_prob", partial(_with_chance, "grayscale_prob", "grayscale"))
    entries += step("gaussian_blur_prob", _blur)
    normalizing, erasing = step("mean", _normalize, True), step("reprob", _erasing)
    has_cutmix = given["cutmix"] or given["cutmix_minmax"]
    mixing = _either(given, step("mixup", _mixup), step("cutmix", _cutmix, has_cutmix or False))
    # The prefetcher erases on the GPU, after the batch was mixed.
    entries += normalizing + erasing + mixing if given["no_prefetcher"] else mixing + normalizing + erasing
    for key, why in _THE_TRAINERS.items():
        if given.get(key):
            t.drop(key, why)
    t.settings["eval_steps"] = eval_crop + normalizing
    return t.finish(entries)


def _noting_defaults(t: Translation, is_default: bool, translate: Any) -> list[Entry]:
    entries: list[Entry] = translate()
    t.remark("You did not write it, and this is timm's default.", is_default)
    return entries


def _sides(given: Arguments) -> tuple[int, int]:
    in_the_name = re.search(r"_(224|256|320|384|448|512)\b", str(given.get("model")))
    return two(
        (given["input_size"] or ())[1:] or given["img_size"] or int(in_the_name[1] if in_the_name else _USUAL_SIDE)
    )


def _size(t: Translation, given: Arguments) -> list[Entry]:
    guess = (
        f"Timm takes it from the model, so {_sides(given)[0]} is a guess. If that is wrong, set img_size in the file."
    )
    t.differs(guess, not (given["img_size"] or given["input_size"]))
    t.differs(f"Timm takes crop_pct from the model too. The eval steps have {_USUAL_CROP}.", not given["crop_pct"])
    return []


def _centre_crop(t: Translation, given: Arguments, share: float, method: str) -> list[Entry]:
    method, size = "bilinear" if method == "random" else method or "bicubic", int(min(_sides(given)) / share)
    resize = {"op": "resize_shorter", "size": size, "method": method, "antialias": True}
    return [*values.clipped(t, resize), {"op": "crop_or_pad", **values.sized(_sides(given))}]


def _crop(t: Translation, given: Arguments) -> list[Entry]:
    t.differs("It is the usual resized crop here.", given["train_crop_mode"] not in (None, "rrc"))
    method = given["train_interpolation"] or "bicubic"
    method = {"random": ["bilinear", "bicubic"], "lanczos": "lanczos3"}.get(method, method)
    return values.clipped(t, values.resized_crop(t, _sides(given), given["scale"], given["ratio"]) | {"method": method})


def _with_chance(key: str, op: str, t: Translation, given: Arguments) -> list[Entry]:
    return t.sometimes([{"op": op}], given[key])


def _policy(t: Translation, given: Arguments) -> list[Entry]:
    name, *parts = given["aa"].split("-")
    fill = given["mean"] or list(values.IMAGENET_MEAN)
    warping = {"method": "bilinear", "fill": fill[0] if len(fill) == 1 else fill}
    if name == "rand":
        return _rand_augment(t, parts, warping)
    if name == "3a":
        t.differs("Its blur is a true Gaussian here.")
        ops: list[Entry] = [{"op": "solarize"}, {"op": "grayscale"}, {"op": "gaussian_blur", "sigma": [0.1, 2]}]
        return values.one_of([[op] for op in ops])
    if name in ("original", "originalr", "v0", "v0r"):
        t.differs("Torchvision's table for ImageNet stands for it, whose pairs and levels differ in places.")
        return [{"op": "auto_augment", **warping}]
    raise Dropped(f'Augscope has no policy like "{given["aa"][:60]}". The nearest is rand_augment_timm.')


def _rand_augment(t: Translation, parts: list[str], warping: Entry) -> list[Entry]:
    chosen = {"m": 10.0, "n": 2.0, "p": 0.5, "mstd": 0.0, "inc": 0.0, "mmax": 10.0}
    for part in parts:
        if part.startswith(("t", "w")):
            t.differs(f'"{part}" chooses other ops. It has the usual fifteen here.')
        elif (found := re.fullmatch(r"([a-z]+)([\d.]+)", part)) and found[1] in chosen:
            chosen[found[1]] = float(found[2])
        else:
            raise AugscopeError(f'"{part}" is no part of a RandAugment string. Write one like rand-m9-mstd0.5-inc1.')
    t.differs("Timm's warps may be bicubic, and their edge differs. They are bilinear here.")
    t.differs("The magnitude is normal here, and not uniform from 0.", chosen["mstd"] > 100)
    t.differs("The magnitude stops at 10 here.", chosen["mmax"] != 10)
    t.remark('Older versions of timm take "inc0" for "inc1".', "inc0" in parts)
    magnitude, deviation = (
        (chosen["m"] / 2, chosen["m"] / 3.5) if chosen["mstd"] > 100 else (chosen["m"], chosen["mstd"])
    )
    step = {"op": "rand_augment_timm", "layers": chosen["n"], "magnitude": min(magnitude, 10), "deviation": deviation}
    return [step | {"op_chance": chosen["p"], "increasing": bool(chosen["inc"]), **warping}]


def _jitter(t: Translation, given: Arguments) -> list[Entry]:
    if given["aa"] and "3a" not in given["aa"]:
        raise Dropped("It never runs: timm ignores it when aa is set.")
    amounts = given["color_jitter"] if isinstance(given["color_jitter"], list) else [given["color_jitter"]] * 3
    return t.sometimes(
        [values.jitter(*amounts)], 1 if given["color_jitter_prob"] is None else given["color_jitter_prob"]
    )


def _blur(t: Translation, given: Arguments) -> list[Entry]:
    return t.sometimes(values.blur(t, (0.1, 2.0), 23), given["gaussian_blur_prob"])


def _normalize(t: Translation, given: Arguments) -> list[Entry]:
    guess = "Timm takes mean and std from the model, so ImageNet's are a guess. Some ViTs have 0.5."
    t.differs(guess, not (given["mean"] and given["std"]))
    count = t.settings["channels"]
    return [
        values.normalize(given["mean"] or values.IMAGENET_MEAN[:count], given["std"] or values.IMAGENET_STD[:count])
    ]


def _erasing(t: Translation, given: Arguments) -> list[Entry]:
    t.differs("A hole has noise here, and not one random colour.", given["remode"] == "rand")
    t.differs("Every picture is erased here, and not only a part of each batch.", given.get("resplit"))
    step: Entry = {"op": "random_erasing", "area_range": [0.02, 0.3333], "aspect_ratio_range": [0.3, 3.3333]}
    step |= {"holes": values.between(1, given["recount"]), "noise": int(given["remode"] in ("pixel", "rand"))}
    return t.sometimes([step], given["reprob"])


def _mixup(t: Translation, given: Arguments, op: str = "mixup") -> list[Entry]:
    t.differs(values.BY_BATCH)
    t.remark(f"Timm stops mixing at epoch {given['mixup_off_epoch']}.", given["mixup_off_epoch"])
    return t.sometimes([{"op": op, "alpha": given[op] or 1}], given["mixup_prob"])


def _cutmix(t: Translation, given: Arguments) -> list[Entry]:
    t.differs("The patch follows alpha here, and not cutmix_minmax.", given["cutmix_minmax"])
    return _mixup(t, given, "cutmix")


def _either(given: Arguments, mixup: list[Entry], cutmix: list[Entry]) -> list[Entry]:
    odds = given["mixup_switch_prob"]
    return values.one_of([mixup, cutmix], [1 - odds, odds]) if mixup and cutmix else mixup + cutmix
