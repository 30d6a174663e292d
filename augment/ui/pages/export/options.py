"""Export, on the left: how many copies of which records, and how they are stored."""

from typing import get_args

import streamlit as st

from augment.core.wording import counted
from augment.formats.writer import Compression
from augment.ui.components.fields import fields
from augment.ui.components.jobs import output
from augment.ui.components.text import text
from augment.ui.server.messages import HELD_OUT, SKIP_BAD
from augment.ui.state import checks, requests
from augment.ui.state.workspace import Workspace


def show(space: Workspace) -> None:
    output.format_fields(space, space.source_settings.export_format)
    _copies(space)
    _records(space)
    _storage(space)


def _copies(space: Workspace) -> None:
    options = space.settings.export
    if space.has_pictures:
        fields.checkbox(
            "Apply the pipeline", options.augment, "Off converts or reshards, and leaves images as they are."
        )
    else:
        text.line("These records hold no picture, so the pipeline is not applied.")
    first, second = st.columns(2)
    with first:
        fields.number(options.copies, "Each has its own draws.")
        fields.checkbox("Keep the originals too", options.originals, "Each untouched record goes before its copies.")
        fields.checkbox("Shuffle across shards", options.shuffle, "Otherwise records keep the source's order.")
    with second:
        hint = "Split off by source record, so that no copy leaks across. They get the eval steps."
        fields.number(options.validation_percent, hint)
        fields.checkbox("Balance the classes", options.balance, "Rare classes get more copies, until all are equal.")
        hint = "They are listed in the manifest. Otherwise the first one stops the export."
        fields.checkbox(SKIP_BAD, options.skip_bad, hint)


def _records(space: Workspace) -> None:
    dataset, options = space.stored, space.source_settings
    with st.container():
        if options.filters.any_is_set():
            filtered = checks.filtered_records(space)
            label = f"Only the {'records' if filtered is None else counted(len(filtered), 'record')} filtered on Browse"
            fields.checkbox(label, options.only_filtered, "They keep the draws that they have in the whole set.")
        if len(dataset.splits) > 1 and requests.applies_pipeline(space):
            hint, usual = "These get the eval steps, once.", requests.held_out_splits(space)
            fields.multiselect(HELD_OUT, options.held_out, dataset.splits, hint, usual=usual)
        if dataset.contents.other_pictures:
            hint = "They would no longer line up with the image. To move one along, make it the mask on Browse."
            fates: list[str] = [fate for fate in ("drop", "keep") if fate in requests.export_writer(space).obeys]
            if fates:
                fields.pills("Further pictures in each record", options.other_pictures, fates, hint, str.capitalize)


def _storage(space: Workspace) -> None:
    options, writer = space.settings.export, requests.export_writer(space)
    first, second = st.columns(2)
    with first:
        fields.select("Encoding", options.encoding, writer.encodings, "auto keeps the source's.")
        hint = "Files for each split. Some formats have a file for each picture instead."
        fields.number(options.shards, hint, placeholder="About 150 MB each", disabled=writer.has_loose_files)
    with second:
        fields.number(options.quality, "Only for JPEG.", disabled=not requests.quality_matters(space))
        hint = "Only for TFRecord, and worth it for raw and float32. JPEG and PNG are compressed already."
        has_no_effect = "compression" not in writer.obeys
        fields.select("Compression", options.compression, get_args(Compression), hint, disabled=has_no_effect)
    exactly = "exactly as float32, to 8 bits as PNG or raw" if "float32" in writer.encodings else "to 8 bits as PNG"
    text.line(
        f"The preview and the generated code give the same pixels. The export holds them {exactly}, "
        "and with the usual loss as JPEG."
    )
