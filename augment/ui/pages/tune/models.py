"""Tune, last two tabs: the user's own model against each op, and trials of a small one."""

import streamlit as st

from augment.analysis.fragility import LAYOUTS, SCALINGS, Fragility
from augment.analysis.knobs import at_strength
from augment.analysis.trial import PROXY, RECORDS, SEEDS, Trial
from augment.ui.components import component as widgets
from augment.ui.components.jobs import progress as model_jobs
from augment.ui.pages.tune import statistics_cache as measuring
from augment.ui.state.workspace import Workspace


def show_own_model(space: Workspace) -> None:
    widgets.line("Each op is applied alone, at several strengths, to see which changes your classifier is fragile to.")
    if not model_jobs.has_extra("onnxruntime", "Loading a model", "onnx"):
        return
    upload = st.file_uploader(
        "An ONNX classifier", ["onnx"], help="One file that takes a batch of pictures.", label_visibility="collapsed"
    )
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        path = (
            ""
            if upload
            else st.text_input("Or its path", placeholder="model.onnx", help="For a file too large to upload.")
        )
        layout = st.selectbox("Input layout", LAYOUTS, help="auto reads it from the input's shape.")
        scaling = st.selectbox("Input scaling", SCALINGS, help="The values that the model was trained on.")
        records = st.number_input("Records", 1, 5000, 100, help="Each is classified about 60 times.")

        def start() -> None:
            with space.reporting():
                file = (
                    str(space.visitor.store([("model.onnx", upload.getvalue())]))
                    if upload
                    else space.visitor.located(path)
                )
                model_jobs.start_job(
                    space,
                    "stats",
                    [f"--model={file}", f"--layout={layout}", f"--scaling={scaling}", f"--records={records}"],
                )

        disabled = not (upload or path) or model_jobs.is_running(space, "stats")
        st.button("Test it", type="primary", on_click=start, disabled=disabled, help="It runs in the background.")
    if job := model_jobs.finished_job(space, "stats", "Testing", "records"):
        found: Fragility = job.result
        widgets.notice(found.reading())
        measuring.show_plots(list(found.plots()), job, "fragility")


def show_trial(space: Workspace) -> None:
    widgets.line(
        f"Trains a small network with and without the pipeline, on the same split and for the same steps. {PROXY}"
    )
    if not model_jobs.has_extra("sklearn", "A trial", "trial"):
        return
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        numbers = {
            "records": st.number_input(
                "Records, at most", 50, 50_000, RECORDS, help="A fifth is held out, unless the source has such a split."
            ),
            "epochs": st.number_input("Epochs", 1, 200, 20, help="Each has fresh draws."),
            "seeds": st.number_input("Seeds", 2, 10, SEEDS, help="Runs of each setting."),
        }
        sweep = st.checkbox("Other strengths too", help="Half, one and a half, and twice the current setting.")
        options = [*(f"--{name}={value}" for name, value in numbers.items()), *["--strengths"] * sweep]
        st.button(
            "Run the trial",
            type="primary",
            on_click=model_jobs.start_job,
            args=(space, "trial", options),
            disabled=model_jobs.is_running(space, "trial"),
            help="It runs in the background.",
        )
    if job := model_jobs.finished_job(space, "trial", "Training", "epochs"):
        found: Trial = job.result
        widgets.notice(found.verdict())
        best = at_strength(found.pipeline, found.best)
        if space.state.pipeline not in (found.pipeline, best):
            widgets.line("The pipeline has changed since this trial.")
        measuring.show_plots(list(found.plots()), job, "trial", size=330)
        if len(found.arms) > 2 and best != space.state.pipeline == found.pipeline:
            st.button(
                f"Use strength {found.best:g}",
                on_click=lambda: space.change(pipeline=best),
                help="The one that did best.",
            )
