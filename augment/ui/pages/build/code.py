"""Build, last tab: the pipeline in each form that training takes."""

import streamlit as st

from augment.core.errors import AugscopeError
from augment.flags import source_flags
from augment.interop.tensorflow.codegen import generate
from augment.interop.tensorflow.dataset_code import generate_with_source
from augment.pipeline.config import format_config
from augment.ui.components.download import download
from augment.ui.components.fields import fields
from augment.ui.components.steps.panel import download_config
from augment.ui.components.text import text
from augment.ui.server.messages import error_for_page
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
    form, source = space.settings.build.code_form, space.state.source.anchored()
    with st.container(horizontal=True, vertical_alignment="center"):
        forms = ["tf.data", "PyTorch", "Command line", "Config"]
        fields.segments("Form", form, forms, "All give the pixels that you see here.")
        if form.value == "tf.data":
            hint = "A module that imports only TensorFlow."
            download.button("Download code", lambda: _tf_data(space)[0], "augment_pipeline.py", hint)
        else:
            download_config(space)
    match form.value:
        case "tf.data":
            code, usage = _tf_data(space)
            text.notice(usage)
            st.code(code, "python", height=420)
        case "PyTorch":
            arguments = [repr(source.path), *(f"{name}={value!r}" for name, value in source.options().items())]
            st.code(_TORCH.format(source=", ".join(arguments)), "python", wrap_lines=True)
        case "Command line":
            flags = source_flags(source)
            text.commands(
                ["export", source.path, "OUT", "--pipeline", "pipeline.yaml", *flags],
                ["codegen", "pipeline.yaml", "--source", source.path, *flags, "--output", "augment_pipeline.py"],
            )
        case "Config":
            st.code(format_config(space.state.pipeline.to_config()), "yaml")


def _tf_data(space: Workspace) -> tuple[str, str]:
    """The module, and how to use it."""
    pipeline = space.state.pipeline
    try:
        return generate_with_source(pipeline, space.stored), "Train with model.fit(augment_pipeline.dataset())."
    except AugscopeError as error:
        return generate(pipeline), f"Map augment() over your own samples. {error_for_page(error)}"
