"""A path and its Open button. In a Streamlit form the click and the text travel apart, and either can be lost."""

from collections.abc import Callable

from augment.ui.components.base.component import Component, Event
from augment.ui.state.settings import Setting

_PATH = Component("path", ("path/path.css",))


def show(setting: Setting[str], on_open: Callable[[str], None]) -> None:
    """`setting` keeps what was last entered, for the next time."""

    def enter(event: Event) -> None:
        setting.value = str(event["path"])
        on_open(setting.value.strip().strip('"'))

    _PATH.show({"path": setting.value}, enter)
