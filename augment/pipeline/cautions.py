"""What a step did to this draw that its author may not have meant."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from augment.core.arrays import Array
from augment.core.pixels import share_outside
from augment.core.wording import counted
from augment.ops.effects import Resample, Window
from augment.ops.parameters import Between
from augment.pipeline.plan import Stage
from augment.pipeline.steps import OpStep, Step, clips, walk

_MUCH_OUTSIDE, _MUCH_ENLARGED, _MUCH_STRETCHED = 0.05, 3, 1.75


class Caution(NamedTuple):
    step_id: str
    message: str
    remedy: str


def cautions(steps: tuple[Step, ...], stages: Iterable[tuple[Stage, Array]]) -> list[Caution]:
    """`stages` pairs each stage of one run with the planes after it."""
    found = [caution for step in walk(steps) if step.enabled for caution in _idle(step)]
    outside, rescaled, run = 0.0, "", list(stages)
    for number, (stage, planes) in enumerate(run):
        step = stage.step
        if not (isinstance(step, OpStep) and stage.effects):
            continue
        found += _geometry(step, stage)
        if rescaled and step.declared.needs_colours:
            message = f"{step.title} comes after {rescaled}, so the values are no longer colours in 0..1."
            found.append(Caution(step.id, message, f"Move {rescaled} to the end."))
        rescaled = rescaled or (step.op if step.declared.rescales else "")
        before, outside = outside, share_outside(planes)
        if step.declared.needs_colours and not rescaled and outside - before > _MUCH_OUTSIDE:
            clipped = any(clips(later.step) for later, _ in run[number:])
            remedy = (
                "Narrow its range, or accept that clip cuts them off."
                if clipped
                else "Narrow its range, or add clip after it."
            )
            found.append(
                Caution(step.id, f"{step.title} pushes {outside - before:.0%} of values out of range.", remedy)
            )
    return found


def _idle(step: Step) -> Iterator[Caution]:
    neutral = step.declared.neutral if isinstance(step, OpStep) else {}
    if step.p == 0:
        yield Caution(step.id, f"{step.title} never runs.", "Raise its chance, or remove it.")
    elif neutral and all(step.values[name] in (value, Between(value, value)) for name, value in neutral.items()):
        yield Caution(step.id, f"{step.title} does nothing with these values.", "Move a slider, or remove it.")


def _geometry(step: OpStep, stage: Stage) -> Iterator[Caution]:
    before, sampler = stage.before, step.declared.sampler
    if lost := len(before.boxes) - len(stage.after.boxes):
        remedy = "Take larger crops or smaller moves, or lower min_visible in the config."
        if sampler and sampler.coverage:
            remedy = "Holding any one box satisfies it, so raise the lowest area to keep more."
        yield Caution(step.id, f"{step.title} loses {lost} of {counted(len(before.boxes), 'box', 'boxes')}.", remedy)
    for effect in stage.effects:
        if isinstance(effect, Window) and effect.fell_back:
            remedy = "Lower the coverage or the lowest area, or widen the aspect range."
            yield Caution(step.id, "No crop met the limits, so the whole picture was taken.", remedy)
        if isinstance(effect, Resample):
            less, more = sorted(new / old for new, old in zip(effect.size, before.size, strict=True))
            if less > _MUCH_ENLARGED:
                message = (
                    f"{step.title} enlarges {before.width}×{before.height} pixels {less:.1f} times, which blurs them."
                )
                yield Caution(step.id, message, "Choose a smaller size, or larger crops.")
            if more / less > _MUCH_STRETCHED:
                message = f"{step.title} stretches the picture {more / less:.1f} times as much one way as the other."
                yield Caution(step.id, message, "Use resize with pad, or crop to the same shape first.")
