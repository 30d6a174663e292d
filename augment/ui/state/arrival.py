"""Making a tab's workspace from its address, and the address from the workspace."""

from collections.abc import Mapping
from typing import Any

from augment.core.errors import AugscopeError
from augment.core.wording import counted
from augment.datasets.record_set import FIRST
from augment.interop.importing.sources import read_named
from augment.storage.source import Source
from augment.ui.server.settings import FIRST_PRESET, SERVER
from augment.ui.server.visitors import Visitor
from augment.ui.state.links import Link, read_link
from augment.ui.state.saving import restore
from augment.ui.state.settings import Settings
from augment.ui.state.workspace import Workspace


def workspace_for(visitor: Visitor, query: Mapping[str, str]) -> Workspace:
    """Whatever in the address cannot be followed is told, and something else takes its place."""
    space = Workspace(visitor, restore(Settings(), visitor.tab_settings(query.get("tab", ""))))
    link = Link(None, FIRST, 0, None)
    with space.reporting():
        link = read_link(query)
    space.settings.learn.lesson = link.lesson or space.settings.learn.lesson
    with space.reporting():
        _open_source(space, link)
    with space.reporting():
        if link.pipeline:
            space.load(link.pipeline, space.settings.loaded if "tab" in query else "")
        else:
            name = SERVER.pipeline or _fitting_preset(space)
            space.take(read_named(name), name)
    space.history.past.clear()
    space.hand_back()
    return space


def _open_source(space: Workspace, link: Link) -> None:
    try:
        space.open(link.source or SERVER.source, asked=False)
    except AugscopeError as error:
        space.open(SERVER.source if link.source not in (None, SERVER.source) else Source("sample:photos"))
        with space.reporting():
            raise error
        space.tell(f"{space.state.source.path} is shown in its place.")
        return
    if link.pipeline and not link.source:
        space.tell(
            "This link holds steps but no picture, as when it is made on an upload. "
            f"They are shown on {space.state.source.path}. Drop your own picture here to try them on it."
        )
        space.go(space.state.address, link.copy)
    elif space.stored.has(link.address):
        space.go(link.address, link.copy)
    elif link.address != FIRST:
        total = counted(len(space.stored), "record")
        space.tell(f"The link's record is not among the {total} of this source, so the first one is shown.", True)


def _fitting_preset(space: Workspace) -> str:
    return "digits" if space.stored.contents.image_shape == (28, 28, 1) else FIRST_PRESET


def history_and_links(space: Workspace) -> dict[str, Any]:
    """For the toolbar, which keeps the address bar."""
    with space.lock:
        state, history, revision = space.state, space.history, space.revision
    link = Link(state.source, state.address, state.copy, state.pipeline, space.settings.learn.lesson)
    shared = link._replace(source=None if space.is_upload else state.source).query()
    left_out = ["your upload, so others see your steps on the server's first picture"] * space.is_upload
    left_out += [f"the boxes that you edited on {counted(len(state.edits), 'record')}"] * bool(state.edits)
    return {
        "revision": revision,
        "canUndo": bool(history.past),
        "canRedo": bool(history.future),
        "query": f"tab={space.tab}&{link.query()}",
        "shared": f"token={SERVER.token}&{shared}" if SERVER.token else shared,
        "unshared": f"The link does not hold {', or '.join(left_out)}." if left_out else "",
    }
