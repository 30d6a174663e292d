"""Streamlit's options, as the app needs them."""

import math
import os
import re
from contextlib import suppress

import streamlit as st

from augment.core import limits

_SETTINGS = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "global.developmentMode": False,
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,  # A full collection after every run costs more than the run.
    "server.fileWatcherType": "none",
    "server.headless": True,
    "theme.baseFontSize": 15,
    "theme.light.primaryColor": "#0062a3",
    "theme.light.backgroundColor": "#ffffff",
    "theme.light.secondaryBackgroundColor": "#f1f4f8",
    "theme.light.textColor": "#1c2530",
    "theme.dark.primaryColor": "#2b8fd6",
    "theme.dark.backgroundColor": "#11161c",
    "theme.dark.secondaryBackgroundColor": "#1d2530",
    "theme.dark.textColor": "#e8edf2",
}


def set_options() -> None:
    settings = _SETTINGS | {"server.maxUploadSize": math.ceil(limits.UPLOAD_BYTES.value / 2**20)}
    for name, value in settings.items():
        # The documented way, which passes over an option that has gone.
        os.environ[re.sub(r"\.|(?<=[a-z])(?=[A-Z])", "_", f"streamlit.{name}").upper()] = str(value)
    # `streamlit run` has read its options by now, and only an internal function changes them afterwards.
    with suppress(AttributeError):
        for name, value in settings.items():
            if name in st.config.get_config_options():
                st.config.set_option(name, value)
