"""Tune's tab Advice: which steps are too strong for this data, and what to change."""

from functools import partial

import streamlit as st

from augment.analysis.advice import summary
from augment.analysis.advice.advising import Advice, StepAdvice
from augment.analysis.advice.losses import Verdict
from augment.analysis.advice.search import Cure
from augment.analysis.contact_sheet import Draw
from augment.jobs.probe import ProbeRequest
from augment.pipeline.pipeline import Pipeline
from augment.ui.components.fields import fields
from augment.ui.components.figure.draws import draw_card
from augment.ui.components.grid import grid
from augment.ui.components.jobs import status
from augment.ui.components.text import text
from augment.ui.pages.tune import backbone
from augment.ui.state import advice as advice_state
from augment.ui.state import jobs, results
from augment.ui.state.workspace import Workspace

_TONES: dict[Verdict, text.Tone] = {"fine": "success", "unsure": "info", "too_strong": "warning"}
_BUTTONS = {"narrow": "Narrow it", "exempt": "Skip those classes", "switch_off": "Switch it off"}


def show(space: Workspace) -> None:
    # The fields come before any measuring, so that a refused value can always be mended.
    top = st.container()
    with st.container():
        _probe_controls(space)
    _options(space)
    with top, st.spinner("Measuring"):
        found = advice_state.verdicts(space)
    with top:
        verdict, words = summary.headline(found)
        text.notice(words, _TONES[verdict])
        text.verdicts(summary.verdict_rows(found))
    with st.spinner("Finding the widest ranges within your budgets"):
        found = advice_state.with_cures(space)
    if sum(bool(step.cures) for step in found.steps) > 1:
        hint = "The first change of each step below. Undo brings yours back."
        with top:
            fields.button("Make all the changes", partial(_adopt, space, found, found.cured), hint, type="primary")
    for step in (step for step in found.steps if step.judgement.guilty or step.cures):
        _guilty_step(space, found, step)
    if rows := summary.whole_rows(found):
        text.table(rows[0], rows[1:])
    text.line(f"{summary.basis(found)} {summary.SCOPE}")


def _probe_controls(space: Workspace) -> None:
    if status.show_if_running(space, ProbeRequest, "Probing", "parts"):
        return
    if obstacle := advice_state.why_no_probe(space):
        text.line(obstacle)
        return
    if latest := results.result_for(space, ProbeRequest, space.state.source):
        status.show_failure(latest)
    if job := advice_state.probe_job(space):
        text.line(results.made_by(job))
    with st.container(horizontal=True, vertical_alignment="center"):
        place = st.container(width="content")
        with st.container():
            start = partial(jobs.start_probe, space) if backbone.is_usable(space) else None
        hint = "Measures whether the classes survive each step. It runs in the background, for a minute or a few."
        with place:
            fields.button("Run the probe again" if job else "Run the probe", start, hint)


def _options(space: Workspace) -> None:
    options = space.settings.tune.advice
    with st.expander("Budgets and backbone"):
        text.line("How much one step may lose, over all records and in each class.")
        with st.container(horizontal=True, vertical_alignment="top"):
            fields.number(options.label, "Points of the probe's accuracy.", 130)
            fields.number(options.objects, "Boxes that are lost, tiny or loose, and masks' classes that vanish.", 130)
            fields.number(options.clipped, "Values that are taken to black or white.", 130)
            fields.number(options.fill, "The part of the result that is padding, or erased.", 130)
            if "boxes" in space.dataset.holds:
                fields.number(space.settings.tune.tiny_side, "A box that ends with a shorter side is tiny.", 130)
        fields.number(options.examples, "Pictures or objects to probe. More take longer, and leave less unsure.", 130)
        backbone.show(space)


def _guilty_step(space: Workspace, found: Advice, step: StepAdvice) -> None:
    text.heading(step.shared.title)
    now, after = summary.pictures(found, step)
    if now:
        text.line(summary.about_pictures(step))
        cards = [draw_card(space, draw) for draw in now + after]
        key = f"advice-{found.steps.index(step)}"
        grid.show(cards, key, partial(_open_on_build, space, now + after), size=112, columns=len(now), wrap=True)
    for number, cure in enumerate(step.cures):
        _cure(space, found, step, cure, number)
    if remedy := summary.other_remedy(found, step):
        text.line(remedy)


def _cure(space: Workspace, found: Advice, step: StepAdvice, cure: Cure, number: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        fields.button(
            _BUTTONS[cure.change.kind],
            partial(_adopt, space, found, cure.change.applied(found.pipeline)),
            "Undo brings it back.",
            type="secondary" if number else "primary",
            key=f"cure-{step.shared.step.id}-{cure.change.kind}",
            width=160,
        )
        text.line(summary.about_cure(found, step, cure))


def _adopt(space: Workspace, found: Advice, pipeline: Pipeline) -> None:
    if space.state.pipeline == found.pipeline:
        space.change(pipeline=pipeline)
    elif space.state.pipeline != pipeline:
        space.tell("The steps had changed since that advice, so it was not applied. This is the advice on them now.")


def _open_on_build(space: Workspace, draws: list[Draw], number: int) -> None:
    space.go(draws[number].address, draws[number].copy)
    space.next_page = "Build"
