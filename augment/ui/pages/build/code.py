"""Build, last tab: the pipeline in each form that training takes."""

from typing import NamedTuple

import streamlit as st

from augment.core.errors import AugscopeError
from augment.core.wording import counted
from augment.flags import by_way_of_tfrecord, source_flags
from augment.formats.tfrecord.tensorflow_parser import NoReaderError
from augment.interop.pytorch_code import training_lines
from augment.interop.tensorflow.codegen import generate
from augment.interop.tensorflow.dataset_code import generate_with_source, reader_warnings
from augment.pipeline.config import format_config
from augment.pipeline.steps import mixes
from augment.ui.components.download import download
from augment.ui.components.fields import fields
from augment.ui.components.steps.panel import download_config
from augment.ui.components.text import text
from augment.ui.server.messages import error_for_page, for_page
from augment.ui.state import requests
from augment.ui.state.pools import with_pool
from augment.ui.state.workspace import Workspace

_MOST_SHOWN = 100_000
"""Characters of code. Colouring more would stall the browser."""


def show(space: Workspace) -> None:
    form, source = space.settings.build.code_form, space.state.source.anchored()
    with st.container(horizontal=True, vertical_alignment="center"):
        forms = ["tf.data", "PyTorch", "Command line", "Config"]
        fields.segments("Form", form, forms, "All give the pixels that you see here.")
        if form.value == "tf.data":
            hint = "A module that imports only TensorFlow."
            download.button("Download code", lambda: _tf_data(space).code, "augment_pipeline.py", hint)
        else:
            download_config(space)
    if form.value != "Config":
        _what_is_left_out(space)
    match form.value:
        case "tf.data":
            code, usage, reads_the_source, needs_export = _tf_data(space)
            text.notice(usage)
            if needs_export:
                text.commands(*by_way_of_tfrecord(source, "pipeline.yaml"))
            for warning in reader_warnings(space.stored) if reads_the_source else ():
                text.notice(for_page(warning), "warning")
            if len(code) > _MOST_SHOWN:
                text.line("The list of files is long, so only the beginning is shown. The download has it all.")
            st.code(code[:_MOST_SHOWN], "python", height=420)
        case "PyTorch":
            mixed = mixes(space.state.pipeline.steps) and bool(space.stored.holds & {"label", "label_vector"})
            lines = training_lines(source, space.stored.splits, requests.held_out_splits(space), mixed)
            st.code(lines, "python", wrap_lines=True)
        case "Command line":
            flags, held_out = source_flags(source), requests.held_out_splits(space)
            export = ["export", source.path, "OUT", "--pipeline", "pipeline.yaml", *flags]
            reads_it = ["--source", source.path, *flags] if _tf_data(space).reads_the_source else []
            text.commands(
                [*export, *(f"--held-out={split}" for split in held_out)],
                ["codegen", "pipeline.yaml", *reads_it, "--output", "augment_pipeline.py"],
            )
        case "Config":
            st.code(format_config(space.state.pipeline.to_config()), "yaml")


def _what_is_left_out(space: Workspace) -> None:
    if edits := space.state.edits:
        text.notice(
            f"This code reads the stored boxes, and not those that you edited on {counted(len(edits), 'record')}. "
            "To train on yours, export first, and open the export.",
            "warning",
        )
    if space.is_upload:
        text.notice("The path is that of the server's copy of your upload. Put your own in its place.", "warning")


class _Module(NamedTuple):
    code: str
    usage: str
    reads_the_source: bool
    needs_export: bool = False


def _tf_data(space: Workspace) -> _Module:
    pipeline = with_pool(space, space.state.pipeline, space.state.address)
    try:
        code = generate_with_source(pipeline, space.stored)
    except NoReaderError as error:
        usage = f"{error_for_page(error)} Map augment() over your own samples, or convert the source first:"
        return _Module(generate(pipeline), usage, False, needs_export=True)
    except AugscopeError as error:
        return _Module(generate(pipeline), f"Map augment() over your own samples. {error_for_page(error)}", False)
    return _Module(code, "Train with model.fit(augment_pipeline.dataset()).", True)
