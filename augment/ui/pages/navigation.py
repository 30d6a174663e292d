"""The script that Streamlit runs: the top bar, and the frame around each page."""

import os

import streamlit as st

from augment.ui.components.fields.binding import catch_up
from augment.ui.components.layout import layout
from augment.ui.components.text import text
from augment.ui.components.toolbar import toolbar
from augment.ui.pages import crops, export, learn
from augment.ui.pages.browse import page as browse
from augment.ui.pages.build import page as build
from augment.ui.pages.tune import page as tune
from augment.ui.state import session

_PAGES = {
    "Build": build.show,
    "Browse": browse.show,
    "Crops": crops.show,
    "Tune": tune.show,
    "Export": export.show,
    "Learn": learn.show,
}


def _run(title: str) -> None:
    space = session.current()
    catch_up(space)
    if space.next_page and space.next_page != title:
        st.switch_page(_framed(space.next_page))
    space.next_page = None
    toolbar.show(space)
    _PAGES[title](space)


def _framed(title: str) -> st.Page:
    def run() -> None:
        try:
            _run(title)
        except Exception as error:
            if os.environ.get("AUGSCOPE_TRACEBACK"):
                raise
            text.error(error)

    return st.Page(run, title=title, url_path=title.lower(), default=title == "Build")


layout.set_up_page()
st.navigation(list(map(_framed, _PAGES)), position="top").run()
