"""What a page does while the kernels are being compiled."""

import streamlit as st

from augment.ui.server import warmup


def still_compiling() -> bool:
    """Waits only as long as loading compiled kernels takes."""
    return not warmup.READY.wait(0 if warmup.FIRST_TIME else 3)


@st.fragment(run_every=0.3)
def rerun_when_compiled() -> None:
    if warmup.READY.is_set():
        st.rerun()


COMPILING = "Compiling the image kernels. The first launch takes a few seconds longer than later ones."
