"""The script that Streamlit runs: the top bar, and the frame around each page."""

import os
from collections.abc import Callable

import streamlit as st

from augment.core.errors import explain
from augment.ui.components import component as widgets
from augment.ui.components.toolbar import toolbar
from augment.ui.pages import crops, export, learn
from augment.ui.pages.browse import page as browse
from augment.ui.pages.build import page as build
from augment.ui.pages.tune import page as tune
from augment.ui.server.messages import for_page
from augment.ui.state import workspace


def _page(show: Callable[[workspace.Workspace], None], title: str) -> st.Page:
    def framed() -> None:
        try:
            space = workspace.current()
            toolbar.show(space)
            show(space)
        except Exception as error:
            if os.environ.get("AUGSCOPE_TRACEBACK"):
                raise
            widgets.notice(for_page(explain(error)), "error")

    return st.Page(framed, title=title, url_path=title.lower(), default=title == "Build")


st.set_page_config("Augscope", "🔬", layout="wide", menu_items={"Get help": None, "Report a bug": None})
st.html(widgets.BROWSER / "layout/page.css")
st.logo(str(widgets.BROWSER / "layout/logo.svg"), size="large")
_SCREENS = {
    "Build": build.show,
    "Browse": browse.show,
    "Crops": crops.show,
    "Tune": tune.show,
    "Export": export.show,
    "Learn": learn.show,
}
_pages = {title: _page(show, title) for title, show in _SCREENS.items()}
_chosen = st.navigation(list(_pages.values()), position="top")
if (_target := st.session_state.pop("go_to", _chosen.title)) != _chosen.title:
    st.switch_page(_pages[_target])
_chosen.run()
