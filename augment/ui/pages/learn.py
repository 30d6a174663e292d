"""Learn: a question, a guess, and then controls that show the answer."""

from functools import partial
from typing import Any

import streamlit as st

from augment.analysis.trial import PROXY
from augment.lessons import LESSONS
from augment.lessons.declaration import Lesson, Shown
from augment.pipeline.pipeline import Pipeline
from augment.pipeline.reference import describe_parameter
from augment.storage.source import Source
from augment.ui.components import component as widgets
from augment.ui.components.jobs import progress as model_jobs
from augment.ui.components.layout import compiling
from augment.ui.components.lesson.lesson import readers_picture, view
from augment.ui.pages.tune import statistics_cache as measuring
from augment.ui.state.workspace import Workspace

_ORDERED = sorted(LESSONS.values(), key=lambda lesson: lesson.number)


def show(space: Workspace) -> None:
    if compiling.still_compiling():
        widgets.notice(compiling.COMPILING)
        compiling.rerun_when_compiled()
        return
    lesson = LESSONS.get(space.lesson, _ORDERED[0])
    picture, is_own = readers_picture(space, lesson.needs_colour)
    values = st.session_state.setdefault(f"values of {lesson.slug}", lesson.defaults)
    space.scene.answer = lambda raw: (view(lesson, picture, raw), b"")
    data = {
        "lessons": [{"slug": each.slug, "title": f"{each.number}. {each.title}"} for each in _ORDERED],
        **{key: getattr(lesson, key) for key in ("slug", "question", "guesses", "right")},
        "controls": {
            k: describe_parameter(c) | {"default": lesson.defaults[k], "single": True}
            for k, c in lesson.controls.items()
        },
        "values": values,
        "guess": (guess := st.session_state.get(f"guess for {lesson.slug}")),
        "scene": space.scene.id,
        "view": view(lesson, picture, values),
    }
    widgets.component("lesson", data, partial(_handle, space, lesson))
    if not is_own:
        widgets.line("The open record does not suit this lesson, so a sample photo stands in for it.")
    if lesson.offers_trial and guess is not None:
        _trial(space, lesson.function(picture, **values))


def _handle(space: Workspace, lesson: Lesson, event: dict[str, Any]) -> None:
    if "open" in event:
        space.lesson = str(event["open"])
    if "guess" in event:
        st.session_state[f"guess for {lesson.slug}"] = event["guess"]
    if "values" in event:
        st.session_state[f"values of {lesson.slug}"] = lesson.values(event["values"])
    if "build" in event:
        shown = lesson.function(
            readers_picture(space, lesson.needs_colour)[0], **st.session_state[f"values of {lesson.slug}"]
        )
        if shown.source:
            space.open(Source(shown.source))
        space.change(pipeline=_pipeline(shown) if shown.steps else Pipeline.load("digits"))
        st.session_state.go_to = "Build"


def _pipeline(shown: Shown) -> Pipeline:
    return Pipeline.from_config({"steps": shown.steps} | ({} if shown.source else {"channels": 3}))


def _trial(space: Workspace, shown: Shown) -> None:
    with st.container(border=True):
        if not model_jobs.has_extra("sklearn", "Training on the digits", "trial"):
            return
        source = Source(shown.source or "")
        start = partial(model_jobs.start_job, space, "trial", ["--seeds=2"], _pipeline(shown), source)
        running = model_jobs.is_running(space, "trial")
        st.button(
            "Train on the digits, with and without these shifts",
            on_click=start,
            type="primary",
            disabled=running,
            help="It runs in the background, for about half a minute.",
        )
        job = model_jobs.finished_job(space, "trial", "Training", "epochs", source)
        if job and job.result.pipeline == _pipeline(shown):
            widgets.notice(f"{job.result.verdict()} {PROXY}")
            measuring.show_plots(list(job.result.plots()), job, "trial", size=380)
