"""The frame of every page, the two columns that three of them share, and dialogs."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from augment.ui.components.download import download
from augment.ui.components.fields.binding import catch_up
from augment.ui.components.text import text
from augment.ui.state.workspace import Dialog, Workspace

Show = Callable[[Workspace], None]
_HERE = Path(__file__).parent


def set_up_page() -> None:
    st.set_page_config("Augscope", "🔬", layout="wide", menu_items={"Get help": None, "Report a bug": None})
    st.html(_HERE / "page.css")
    st.logo(str(_HERE / "logo.svg"), size="large")


def steps_and_pictures() -> list[DeltaGenerator]:
    """Two columns, which page.css keeps in view together."""
    return list(st.container(key="bench").columns([1, 2.3], gap="medium"))


def show_notices(space: Workspace) -> None:
    """For a dialog, which covers the toolbar's."""
    with st.container():
        for notice in space.notices:
            text.notice(notice.text, "error" if notice.is_error else "info")


def dialog(title: Dialog, width: Literal["medium", "large"]) -> Callable[[Show], Show]:
    """The decorated function shows a dialog for as long as the workspace names it."""

    def decorate(contents: Show) -> Show:
        @wraps(contents)
        def fragment(space: Workspace) -> None:
            # A click in a dialog runs only this function, and not the page.
            catch_up(space)
            if space.dialog != title:
                st.rerun()
            contents(space)
            download.hand_over(space, "dialog")

        def show(space: Workspace) -> None:
            if space.dialog == title:
                st.dialog(title, width=width, on_dismiss=partial(_close, space))(fragment)(space)

        return show

    return decorate


def _close(space: Workspace) -> None:
    """It is handed the workspace, since Streamlit may end a run, and this call with it, wherever its state is read."""
    space.dialog = None
    space.notices.clear()
