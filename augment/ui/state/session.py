"""Finding the workspace of the tab for which the script is running."""

import streamlit as st

from augment.ui.server.guard import VISITOR_COOKIE
from augment.ui.server.visitors import Visitor, visitor_for
from augment.ui.state.arrival import workspace_for
from augment.ui.state.workspace import Workspace


def current() -> Workspace:
    if "workspace" not in st.session_state:
        identity = st.context.cookies.get(VISITOR_COOKIE)
        visitor = visitor_for(identity) if identity else Visitor()
        st.session_state.workspace = workspace_for(visitor, st.query_params.to_dict())
    found: Workspace = st.session_state.workspace
    return found
