"""The verdict on one step, or on all together, with its reason."""

from typing import NamedTuple

from augment.analysis.advice.evidence import Evidence
from augment.analysis.advice.losses import Loss, Verdict, worst
from augment.analysis.advice.reasons import NOTICEABLE, about_excess, about_small
from augment.analysis.shared_steps import SharedStep
from augment.analysis.statistics.harms import Kind
from augment.core.wording import some
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.steps import mixes

_MOST_UNJUDGED = 0.2
"""If the probe cannot speak for more of the data or of the classes than this, finding nothing is not enough."""


class Judgement(NamedTuple):
    verdict: Verdict
    reason: str
    losses: list[Loss]

    @property
    def guilty(self) -> list[Loss]:
        return [loss for loss in self.losses if loss.verdict == "too_strong"]

    @property
    def classes(self) -> list[str]:
        return list(dict.fromkeys(name for loss in self.guilty for name in loss.classes))


def judge(evidence: Evidence, pipeline: Pipeline, shared: SharedStep | None) -> Judgement:
    """With no step, it is the whole pipeline that is judged."""
    losses, hidden = evidence.losses(pipeline, shared), _about_hidden_boxes(evidence, pipeline, shared)
    verdict = worst([loss.verdict for loss in losses])
    excesses = [about_excess(loss) for loss in losses if loss.verdict == verdict != "fine"]
    if verdict == "too_strong":
        return Judgement(verdict, _joined(*excesses, hidden), losses)
    doubt = _doubt_of_failures(evidence, pipeline, shared) or _doubt_of_label(evidence, pipeline, shared)
    if excesses or doubt:
        return Judgement("unsure", _joined(*(excesses or [about_small(losses)]), hidden, doubt), losses)
    nothing = "Geometry and pixels show no loss."
    if shared and not evidence.dissection(pipeline).may_harm_a_class(shared):
        nothing += " It only sets the size, the range or the boxes, so it is not probed."
    return Judgement("fine", _joined(about_small(losses), hidden) or nothing, losses)


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _share_of(kind: Kind, evidence: Evidence, pipeline: Pipeline, shared: SharedStep | None) -> float:
    harms = evidence.geometry(pipeline).measures[kind].harms
    return sum(harm.rate.value for harm in harms if shared is None or harm.step in shared.ids)


def _about_hidden_boxes(evidence: Evidence, pipeline: Pipeline, shared: SharedStep | None) -> str:
    if (share := _share_of("boxes_hidden", evidence, pipeline, shared)) < NOTICEABLE:
        return ""
    return f"It puts {share:.0%} of the boxes out of sight, which is normal with mixing. No budget counts those."


def _doubt_of_failures(evidence: Evidence, pipeline: Pipeline, shared: SharedStep | None) -> str:
    share = _share_of("failed", evidence, pipeline, shared)
    return f"It fails in {share:.1%} of the draws, which could not be judged." if share else ""


def _doubt_of_label(evidence: Evidence, pipeline: Pipeline, shared: SharedStep | None) -> str:
    """Why the label may be harmed although nothing has shown it. It is empty if there is no such reason."""
    parts, probed = evidence.dissection(pipeline), evidence.probed
    steps = [one for one in ([shared] if shared else parts.steps) if parts.may_harm_a_class(one)]
    if not steps or not (evidence.has_classes or probed):
        return ""
    # Where objects are marked, geometry tells all that moving them about does.
    is_marked = evidence.has_marked_objects
    if (comparison := evidence.comparison(pipeline, shared)) is None:
        if not any(mixes((one.step,)) for one in steps):
            return ""
        return "" if is_marked else "It mixes labels on purpose, so the probe cannot say how much is too much."
    survival = probed and probed.survival(comparison)
    if not survival and is_marked and all(parts.keeps_upright(one) or mixes((one.step,)) for one in steps):
        return ""
    if probed is None:
        return "Only the probe can tell whether the classes survive it."
    if not survival:
        return (
            "No draw of it could be probed."
            if probed.knows(comparison)
            else "It, a size or the seed has changed since the probe ran."
        )
    judged = set(survival.by_class) - set(survival.unread)
    unjudged = [share for name, share in probed.shares.items() if name not in judged]
    if max(sum(unjudged), len(unjudged) / len(probed.shares)) <= _MOST_UNJUDGED:
        return ""
    if unread := [f'"{name}"' for name in survival.unread]:
        return f"But the probe misreads {some(unread, 4)} even without it, so harm there would not show."
    return f"But the probe had only {len(judged)} of the {len(probed.shares):,} classes. Each needs enough examples."
