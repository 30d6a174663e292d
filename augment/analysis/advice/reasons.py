"""Losses and changes in words."""

import json
from collections.abc import Sequence
from typing import Any

from augment.analysis.advice.budgets import Kind
from augment.analysis.advice.changes import Change
from augment.analysis.advice.losses import Loss
from augment.analysis.rates import Rate
from augment.core.wording import sentence, some
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.steps import Step, walk

TITLES: dict[Kind, str] = {
    "label": "Accuracy that the probe loses",
    "boxes_lost": "Boxes lost",
    "emptied": "Draws left with no box",
    "tiny_boxes": "Boxes left tiny",
    "loose_boxes": "Boxes left loose",
    "mask_lost": "Masks' classes lost",
    "fill": "Fill",
    "clipped": "Values clipped",
}
_DEEDS: dict[Kind, str] = {
    "label": "costs the probe {}",
    "boxes_lost": "loses {} of the boxes",
    "emptied": "leaves {} of the draws with no box",
    "tiny_boxes": "leaves {} of the boxes too small to learn from",
    "loose_boxes": "leaves {} of the boxes much larger than their objects",
    "mask_lost": "removes {} of the classes in the masks",
    "fill": "covers {} of the result with fill",
    "clipped": "takes {} of the values to black or white",
}
_MOST_CLASSES = 4
NOTICEABLE = 0.005


def amount(kind: Kind, rate: Rate) -> str:
    """A rate with its error: in points for accuracy, and otherwise in percent."""
    value, error = round(100 * rate.value), round(100 * rate.error)
    return (f"{value} ± {error} points" if kind == "label" else f"{value}% ± {error}%").replace("-", "−")


def _budget(loss: Loss) -> str:
    return f"{100 * loss.budget:g}{' points' if loss.kind == 'label' else '%'}"


def deed(loss: Loss, classes: Sequence[str] = ()) -> str:
    """What the step does, to follow "it". With classes, it is also said of the worst of them."""
    overall = _DEEDS[loss.kind].format(amount(loss.kind, loss.overall))
    return f"{overall} (at worst {worst})" if (worst := worst_of(loss, classes)) else overall


def about_excess(loss: Loss) -> str:
    """Sentences on a loss that is over its budget, or may be."""

    def of_class(name: str) -> str:
        other = f' (read as "{loss.taken_for[name]}")' if name in loss.taken_for else ""
        return f'{amount(loss.kind, loss.by_class[name])} on "{name}"{other}'

    classes = f" overall, and {some(list(map(of_class, loss.classes)), _MOST_CLASSES)}" if loss.classes else ""
    if loss.verdict == "too_strong":
        ending = "The budget is"
    elif loss.rare_and_over and not loss.classes and loss.overall.value + loss.overall.error <= loss.budget:
        ending = "Overall, that is within the budget of"
    else:
        ending = "That may or may not be over the budget of"
    return f"It {deed(loss)}{classes}. {ending} {_budget(loss)}.{_about_exchange(loss)}{_about_rare(loss)}"


def _about_rare(loss: Loss) -> str:
    rates = [f'{amount(loss.kind, rate)} on "{name}"' for name, rate in loss.rare_and_over.items()]
    return f" In classes with too few records for a verdict, it is {some(rates, _MOST_CLASSES)}." if rates else ""


def _about_exchange(loss: Loss) -> str:
    if not (names := [f'"{name}"' for name in loss.classes if name in loss.exchanged]):
        return ""
    return f" It makes {some(names, _MOST_CLASSES)} look like another class to a head that knows only plain pictures."


def is_worth_a_word(loss: Loss) -> bool:
    return loss.kind == "label" or loss.overall.value >= NOTICEABLE or bool(loss.classes)


def about_small(losses: Sequence[Loss]) -> str:
    """A sentence on losses that are within their budgets. It is empty if none is worth a word."""
    deeds = [deed(loss) for loss in losses if is_worth_a_word(loss)]
    return f"It {some(deeds, len(deeds))}, which is within the budget{'s' * (len(deeds) > 1)}." if deeds else ""


def worst_of(loss: Loss, classes: Sequence[str]) -> str:
    """The loss in the worst of these classes, as text. It is empty if none of them was measured."""
    known = [name for name in classes if name in loss.by_class]
    name = max(known, key=lambda name: loss.by_class[name].value, default=None)
    return "" if name is None else f'{amount(loss.kind, loss.by_class[name])} on "{name}"'


def about_change(change: Change, pipeline: Pipeline) -> str:
    """The change as an instruction. Of a step that several branches share, the first copy stands for all."""
    step_id, steps = next(iter(change.replacements.items()))
    old, new = next(step for step in walk(pipeline.steps) if step.id == step_id), steps[0]
    if change.kind == "switch_off":
        return f"Switch {old.title} off."
    if change.kind == "exempt":
        names = [f'"{name}"' for name in new.rules.except_classes if name not in old.rules.except_classes]
        return f"Skip {old.title} for {some(names, 2 * _MOST_CLASSES)}."
    if new.id != old.id:
        return (
            f"Before {old.title}, resize the shorter side to {new.values['size']}. Give any eval_steps that scale too."
        )
    then, now = _settings(old), _settings(new)
    edits = [f"{name} from {_shown(then[name])} to {_shown(now[name])}" for name in now if now[name] != then[name]]
    return sentence(f"in {old.title}, change {some(edits, len(edits))}.")


def _settings(step: Step) -> dict[str, Any]:
    return step.entry() | {"p": step.p}


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_shown, value))}]"
    return f"{value:g}" if isinstance(value, float) else json.dumps(value)
