"""A pipeline: steps, a seed, and the settings that apply to all steps."""

import json
import os
from dataclasses import dataclass, field, replace
from itertools import dropwhile
from pathlib import Path
from typing import Any, Self

import numpy as np

from augment.core.errors import AugscopeError, StepError, explain
from augment.core.sample import Sample, changed
from augment.core.wording import suggestion
from augment.ops.parameters import Number, shown
from augment.pipeline.apply import apply
from augment.pipeline.config import find_config, format_config, parse_config
from augment.pipeline.plan import Plan, Settings, make_plan
from augment.pipeline.sizes import training_size
from augment.pipeline.steps import RESCALING, Step, read_steps

VERSION = 1
MIN_VISIBLE = Number("A box with no more than this share left is dropped.", (0, 0.99), limits=(0, 0.999), drawn=False)
_MASK_FILL = Number("", (0, 255), limits=(0, 255), whole=True, drawn=False)
_KEYS = ("version", "seed", "channels", "min_visible", "mask_fill", "flip_pairs", "steps", "eval_steps")


@dataclass(frozen=True)
class Pipeline:
    """Call it on a `Sample`. The result depends only on the seed, the sample's index and the copy number.

    Make one with `load` or `from_config`, and read it with `to_config`. Of its fields, only `seed` is public.
    """

    steps: tuple[Step, ...] = ()
    seed: int = 0
    settings: Settings = field(default_factory=Settings)
    eval_steps: tuple[Step, ...] | None = None

    @classmethod
    def load(cls, config: str | os.PathLike[str]) -> Self:
        """Reads a YAML or JSON file, or a preset by its name."""
        name = os.fspath(config)
        try:
            data = find_config(name).read_bytes()
        except OSError as error:
            raise AugscopeError(f"{explain(error)} Give a config file that you may read.") from None
        return cls.from_config(parse_config(data, name), name)

    @classmethod
    def from_config(cls, config: Any, name: str = "") -> Self:
        """Builds a pipeline from the mapping that a config file holds. `name` is for messages."""
        try:
            _check_top_level(config)
            held_out = config.get("eval_steps")
            return cls(
                read_steps(config["steps"] or []),
                _read_seed(config.get("seed", 0)),
                _read_settings(config),
                None if held_out is None else read_steps(held_out, "eval step"),
            )
        except StepError as error:
            raise StepError(f"{name}, {error.where}" if name else error.where, error.reason, error.step_id) from None
        except AugscopeError as error:
            raise AugscopeError(f"{name or 'The pipeline'}: {error}") from None

    def to_config(self) -> dict[str, Any]:
        """The mapping that a config file holds, with every id and default written out."""
        changed = {key: value for key, value in self.settings._asdict().items() if value}
        config = {"version": VERSION, "seed": self.seed, **json.loads(json.dumps(changed))}
        config["steps"] = [step.entry() for step in self.steps]
        if self.eval_steps is not None:
            config["eval_steps"] = [step.entry() for step in self.eval_steps]
        return config

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes JSON if the name ends in .json, and otherwise YAML."""
        config, as_json = self.to_config(), Path(path).suffix.lower() == ".json"
        Path(path).write_text(
            json.dumps(config, indent=2, ensure_ascii=False) + "\n" if as_json else format_config(config), "utf-8"
        )

    def __call__(self, sample: Sample, copy: int = 0) -> Sample:
        """A new sample with a float32 image. Each `copy` is another draw; in training, pass the epoch."""
        result = apply(plan_of(self, sample, copy), sample)
        return changed(result, image=np.ascontiguousarray(result.image))

    def for_eval(self) -> Self:
        """What held-out data gets: `eval_steps`, or else a resize to the training size and the same scaling."""
        if self.eval_steps is not None:
            return replace(self, steps=self.eval_steps)
        size = training_size(self.steps)
        entries = [{"op": "resize", "height": size[0], "width": size[1]}] if size else []
        entries += [step.entry() for step in dropwhile(lambda step: step.op == "clip", _value_steps(self.steps))]
        return replace(self, steps=read_steps(entries, "eval step"))


def _value_steps(steps: tuple[Step, ...]) -> list[Step]:
    """The scaling and clipping that every draw gets. If all branches rescale, the first one's stands for them."""
    found = []
    for step in (step for step in steps if step.enabled and step.p == 1):
        inner = list(map(_value_steps, step.branches))
        if inner and all(any(each.op in RESCALING for each in branch) for branch in inner):
            found += inner[0]
        elif step.op in (*RESCALING, "clip"):
            found.append(step)
    return found


def _check_top_level(config: Any) -> None:
    if not isinstance(config, dict):
        raise AugscopeError('a config is a mapping with "version: 1" and a list of "steps".')
    if (version := config.get("version", VERSION)) not in (VERSION, str(VERSION)):
        raise AugscopeError(f"this Augscope reads version {VERSION}, not {shown(version)}. Upgrade it.")
    for key in config:
        if key not in _KEYS:
            raise AugscopeError(f"{shown(key)} is not a setting. {suggestion(key, _KEYS)}")
    if "steps" not in config:
        raise AugscopeError('"steps" is missing. Add a list of steps.')


def _read_seed(seed: Any) -> int:
    if isinstance(seed, str) and seed.removeprefix("-").isdecimal() and len(seed) < 21:
        seed = int(seed)
    if type(seed) is not int or not -(2**63) <= seed < 2**63:
        raise AugscopeError(f'"seed" must be a whole number that fits 64 bits, not {shown(seed)}.')
    return seed


def _read_settings(config: dict[str, Any]) -> Settings:
    channels = config.get("channels")
    if channels is not None and channels not in (1, 3, "1", "3"):
        raise AugscopeError(f'"channels" must be 1 or 3, not {shown(channels)}.')
    numbers = {}
    for key, parameter in (("min_visible", MIN_VISIBLE), ("mask_fill", _MASK_FILL)):
        try:
            numbers[key] = parameter.parse(config.get(key, 0))
        except AugscopeError as error:
            raise AugscopeError(f'"{key}" {error}') from None
    return Settings(channels and int(channels), flip_pairs=_read_pairs(config.get("flip_pairs", [])), **numbers)


def _read_pairs(pairs: Any) -> tuple[tuple[int, int], ...]:
    if isinstance(pairs, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        points = [point for pair in pairs for point in pair]
        if all(type(point) is int and 0 <= point < 10_000 for point in points) and len(set(points)) == len(points):
            return tuple((left, right) for left, right in pairs)
    raise AugscopeError('"flip_pairs" must list pairs of keypoint numbers, each once, as in [[1, 2], [3, 4]].')


def plan_of(pipeline: Pipeline, sample: Sample, copy: int = 0) -> Plan:
    """Every draw and each step's effect. No pixel is read."""
    return make_plan(pipeline.steps, pipeline.settings, sample, pipeline.seed, copy)
