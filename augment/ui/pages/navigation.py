"""The script that Streamlit runs: the top bar, and the frame around each page."""

import os
from collections.abc import Callable
from typing import NamedTuple

import streamlit as st

from augment.ui.components.fields.binding import catch_up
from augment.ui.components.layout import layout
from augment.ui.components.text import text
from augment.ui.components.toolbar import toolbar
from augment.ui.pages import crops, learn
from augment.ui.pages.browse import page as browse
from augment.ui.pages.build import page as build
from augment.ui.pages.export import page as export
from augment.ui.pages.tune import page as tune
from augment.ui.state import session
from augment.ui.state.workspace import Workspace


class Page(NamedTuple):
    show: Callable[[Workspace], None]
    uses: Callable[[Workspace], list[toolbar.Part]]
    about: str = ""


_PAGES = {
    "Build": Page(
        build.show,
        lambda _: ["record", "seed", "undo"],
        "Drag a slider to change the result, or drop your own pictures anywhere.",
    ),
    "Browse": Page(browse.show, browse.toolbar_parts),
    "Crops": Page(crops.show, lambda _: ["record", "seed", "undo"]),
    "Tune": Page(tune.show, tune.toolbar_parts),
    "Export": Page(export.show, export.toolbar_parts),
    "Learn": Page(learn.show, learn.toolbar_parts),
}


def _run(title: str, links: dict[str, st.Page]) -> None:
    space, page = session.current(), _PAGES[title]
    catch_up(space)
    if space.next_page and space.next_page != title:
        space.turns, space.turned_to = space.turns + 1, space.next_page
        st.switch_page(links[space.next_page])
    space.next_page = None
    if st.session_state.get("page") != title:
        st.session_state.page, space.scene.handlers = title, {}
    toolbar.show(space, list(_PAGES), title, page.uses(space), page.about)
    # Each page has a place of its own, so that none inherits what another has left on the screen.
    for other in _PAGES:
        if other == title:
            place = st.container()
        else:
            st.empty()
    with place:
        page.show(space)
    space.save()


layout.set_up_page()
# The pages are drawn by this script, and not by Streamlit's. At a change of page, the browser sends only the values
# of this script's fields, so a value typed just before the click would otherwise be lost.
_links = {
    title: st.Page(lambda: None, title=title, url_path=title.lower(), default=title == "Build") for title in _PAGES
}
_chosen = st.navigation(list(_links.values()), position="top")
_chosen.run()
try:
    _run(_chosen.title, _links)
except Exception as error:
    if os.environ.get("AUGSCOPE_TRACEBACK"):
        raise
    text.error(error)
