"""Build, last tab: the pipeline in each form that training takes."""

from dataclasses import asdict

import streamlit as st

from augment.core.errors import AugscopeError
from augment.interop.tensorflow.codegen import generate
from augment.interop.tensorflow.dataset_code import generate_with_source
from augment.pipeline.config import format_config
from augment.ui.components import component as widgets
from augment.ui.state.workspace import Workspace

_TORCH = """import augment
from torch.utils.data import DataLoader

data = augment.Augmented(augment.open_dataset({source}), augment.Pipeline.load("pipeline.yaml"))
loader = DataLoader(data, batch_size=32, shuffle=True, collate_fn=augment.collate)
for epoch in range(10):
    data.set_epoch(epoch)
    for batch in loader:
        images = batch["image"]  # With "label", "boxes", "box_labels" and "mask" where there are any.
"""


def show(space: Workspace) -> None:
    source, config = space.state.source.anchored(), format_config(space.state.pipeline.to_config())
    with st.container(horizontal=True, vertical_alignment="center"):
        forms = ["tf.data", "PyTorch", "Command line", "Config"]
        hint = "All give the pixels that you see here."
        form = st.segmented_control(
            "Form", forms, default=forms[0], required=True, help=hint, label_visibility="collapsed"
        )
        if form == "tf.data":
            code, usage = _tf_data(space)
            widgets.download("Download code", code, "augment_pipeline.py", "A module that imports only TensorFlow.")
        else:
            widgets.download("Download config", config, "pipeline.yaml", "The pipeline as it is now.")
    if form == "tf.data":
        widgets.notice(usage)
        st.code(code, "python", height=420)
    elif form == "PyTorch":
        options = [
            f"{key}={value!r}" for key, value in asdict(source).items() if value and key not in ("path", "within")
        ]
        st.code(_TORCH.format(source=", ".join([repr(source.path), *options])), "python", wrap_lines=True)
    elif form == "Command line":
        path, *flags = source.flags()
        widgets.commands(
            ["export", path, "OUT", "--pipeline", "pipeline.yaml", *flags],
            ["codegen", "pipeline.yaml", "--source", path, *flags, "--output", "augment_pipeline.py"],
        )
    else:
        st.code(config, "yaml")


def _tf_data(space: Workspace) -> tuple[str, str]:
    try:
        return generate_with_source(
            space.state.pipeline, space.stored
        ), "Train with model.fit(augment_pipeline.dataset())."
    except AugscopeError as error:
        return generate(space.state.pipeline), f"Map augment() over your own samples. {error}"
