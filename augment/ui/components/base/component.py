"""Putting a component that has JavaScript on the page."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import streamlit as st

from augment.ui.state import session

Event = dict[str, Any]
"""What the visitor did. Its "kind" says which other keys it has."""
_COMPONENTS = Path(__file__).parents[1]


@dataclass(frozen=True)
class Component:
    name: str
    """Of its folder, its module and its stylesheet."""
    styles: tuple[str, ...] = ()
    """The stylesheets of the modules that it imports. Each component has a shadow root, which no other style enters."""

    @cached_property
    def _renderer(self) -> Any:
        sheets = ("base/base.css", *self.styles, f"{self.name}/{self.name}.css")
        style = "\n".join((_COMPONENTS / sheet).read_text("utf-8") for sheet in sheets)
        loader = (_COMPONENTS / "base/loader.js").read_text("utf-8")
        return st.components.v2.component(f"augscope_{self.name}", js=loader, css=style)

    def show(self, data: dict[str, Any], on_event: Callable[[Event], None], key: str | None = None) -> None:
        """`on_event` is an action like a button's: it runs before the page is drawn again."""
        space, widget = session.current(), key or self.name

        def queue() -> None:
            if (event := st.session_state[widget].get("event")) is not None:
                space.actions.append(partial(on_event, event))

        self._renderer(key=widget, data=data, on_event_change=queue)
