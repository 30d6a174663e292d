"""Putting a component that has JavaScript on the page."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import streamlit as st

from augment.ui.state import session
from augment.ui.state.workspace import Action, Workspace

Event = dict[str, Any]
"""What the visitor did. Its "kind" says which other keys it has."""
_COMPONENTS = Path(__file__).parents[1]


@dataclass(frozen=True)
class Component:
    name: str
    """Of its folder and its module."""
    styles: tuple[str, ...]
    """Its stylesheet, and those of the modules that it imports. No other style enters its shadow root."""

    @cached_property
    def _renderer(self) -> Any:
        sheets = ("base/base.css", *self.styles)
        style = "\n".join((_COMPONENTS / sheet).read_text("utf-8") for sheet in sheets)
        loader = (_COMPONENTS / "base/loader.js").read_text("utf-8")
        return st.components.v2.component(f"augscope_{self.name}", js=loader, css=style)

    def show(self, data: dict[str, Any], on_event: Callable[[Event], None] | None = None, key: str = "") -> None:
        """`on_event` is an action like a button's: it runs before the page is drawn again."""
        key = key or self.name
        # First, since an event can end this run as soon as the component is on the page.
        if on_event:
            _listeners().setdefault(key, _Listener(on_event)).on_event = on_event
        space = session.current()
        # Streamlit keeps only the state that has a callback.
        self._renderer(key=key, data=data | {"tab": space.tab, "turns": space.turns}, on_events_change=lambda: None)


@dataclass
class _Listener:
    on_event: Callable[[Event], None]
    heard: int = 0
    """The number of the last event that has acted."""


def _listeners() -> dict[str, _Listener]:
    listeners: dict[str, _Listener] = st.session_state.setdefault("listeners", {})
    return listeners


def new_events(space: Workspace) -> list[Action]:
    """Of all components, in the order in which they happened. Each is returned once.

    Those of another tab are from before a restart of the server.
    """
    # Streamlit may end a run wherever its state is read, so nothing counts as heard until all has been read.
    states = [(listener, st.session_state.get(key) or {}) for key, listener in list(_listeners().items())]
    found: list[tuple[int, Action]] = []
    for listener, state in states:
        for event in state.get("events") or ():
            if event["order"] > listener.heard and event["tab"] == space.tab:
                listener.heard = event["order"]
                if event["turns"] < space.turns:  # Its request names the page that was left, and would lead back there.
                    space.next_page = space.next_page or space.turned_to
                if event["kind"] != "refresh":  # That one asks only for a run.
                    found.append((listener.heard, partial(listener.on_event, event)))
    return [action for _, action in sorted(found, key=lambda numbered: numbered[0])]
