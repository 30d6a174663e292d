"""For `streamlit run app.py`. The `augscope` command starts the same app."""

import streamlit as st

from augment.ui.server.app import app_arguments

app = st.App(**app_arguments())
