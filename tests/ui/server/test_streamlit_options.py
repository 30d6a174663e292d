import os
import subprocess
import sys


def test_the_options_hold_without_streamlits_internals_or_hidden_options():
    code = """
import streamlit as st
from augment.ui.server import streamlit_options as options
del st.config.set_option
options._SETTINGS["runner.goneInALaterRelease"] = True
options.set_options()
print(*map(st.get_option, ("browser.gatherUsageStats", "server.maxUploadSize", "theme.dark.textColor")))
"""
    variables = {k: v for k, v in os.environ.items() if "STREAMLIT" not in k} | {
        "AUGSCOPE_MAX_UPLOAD_BYTES": str(3 << 20)
    }
    assert subprocess.check_output([sys.executable, "-c", code], env=variables, text=True) == "False 3 #e8edf2\n"
