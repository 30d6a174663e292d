"""Finding the workspace of the tab for which the script is running."""

import streamlit as st

from augment.core.errors import AugscopeError
from augment.datasets.record_set import FIRST
from augment.ui.server.guard import VISITOR_COOKIE
from augment.ui.server.messages import error_for_page
from augment.ui.server.visitors import Visitor, visitor_for
from augment.ui.state.links import Link, read_link
from augment.ui.state.workspace import Workspace


def current() -> Workspace:
    if "workspace" not in st.session_state:
        st.session_state.workspace = _from_the_address()
    found: Workspace = st.session_state.workspace
    return found


def _from_the_address() -> Workspace:
    identity = st.context.cookies.get(VISITOR_COOKIE)
    visitor = visitor_for(identity) if identity else Visitor()
    try:
        link = read_link(st.query_params.to_dict())
    except AugscopeError as error:
        space = Workspace(visitor, Link(None, FIRST, 0, None))
        space.problem = error_for_page(error)
        return space
    return Workspace(visitor, link)
