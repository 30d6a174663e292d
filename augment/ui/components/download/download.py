"""A button whose action makes a file, which the next run hands to the browser.

Streamlit's own download button acts outside any run, and so misses a value typed just before the click.
"""

from collections.abc import Callable

from augment.ui.components.base.component import Component
from augment.ui.components.fields import fields
from augment.ui.server.downloads import Offer
from augment.ui.state import session
from augment.ui.state.workspace import Workspace

_DOWNLOAD = Component("download", ())


def button(label: str, content: Callable[[], str | bytes], name: str, help: str) -> None:
    space = session.current()

    def offer() -> None:
        space.offer = Offer(name, content())

    fields.button(label, offer, help, icon=":material/download:")


def hand_over(space: Workspace, key: str) -> None:
    if (offer := space.offer) and not offer.taken:
        _DOWNLOAD.show({"link": offer.link, "name": offer.name}, key=f"download-{key}")
