"""Putting a component that has JavaScript on the page."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import streamlit as st

from augment.ui.state.workspace import Action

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
        # Streamlit keeps only the state that has a callback.
        state = self._renderer(key=key, data=data, on_events_change=lambda: None)
        if on_event:
            _listeners().setdefault(key, _Listener(on_event, _last_number(state))).on_event = on_event


@dataclass
class _Listener:
    on_event: Callable[[Event], None]
    heard: int
    """The number of the last event that has acted. At first, any are from before a restart of the server."""


def _listeners() -> dict[str, _Listener]:
    listeners: dict[str, _Listener] = st.session_state.setdefault("listeners", {})
    return listeners


def _last_number(state: Mapping[str, Any]) -> int:
    return max((event["order"] for event in state.get("events") or ()), default=0)


def new_events() -> list[Action]:
    """Of all components, in the order in which they happened. Each is returned once."""
    # Streamlit may end a run wherever its state is read, so nothing counts as heard until all has been read.
    states = [(listener, st.session_state.get(key) or {}) for key, listener in list(_listeners().items())]
    found: list[tuple[int, Action]] = []
    for listener, state in states:
        for event in state.get("events") or ():
            if event["order"] > listener.heard:
                listener.heard = event["order"]
                if event["kind"] != "refresh":  # That one asks only for a run.
                    found.append((listener.heard, partial(listener.on_event, event)))
    return [action for _, action in sorted(found, key=lambda numbered: numbered[0])]
