"""The app's own components, and text that is shown as it was typed."""

import html
import os
import shlex
import subprocess
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from augment.core.wording import sentence
from augment.ui.components.figure.cards import PALETTE, Card
from augment.ui.server.child_jobs import ChildJob
from augment.ui.state import workspace

BROWSER = Path(__file__).parent
_NEEDS = {
    "toolbar": ["dom"],
    "steps": ["dom", "socket", "controls"],
    "viewer": ["dom", "socket", "figure", "box_editor"],
    "lesson": ["dom", "socket", "controls", "figure"],
    "grid": ["dom", "figure", "histogram"],
}
Handler = Callable[[Any], None]


@cache
def _component(name: str) -> Any:
    """The files are joined as they are: there is no build step."""
    files = [next(BROWSER.glob(f"*/{part}.js")) for part in (*_NEEDS[name], name)]
    script, style = (
        "\n".join(path.read_text("utf-8") for file in files if (path := file.with_suffix(suffix)).exists())
        for suffix in (".js", ".css")
    )
    return st.components.v2.component(f"augscope_{name}", js=f"const PALETTE = {list(PALETTE)};\n{script}", css=style)


def component(name: str, data: dict[str, Any], on_event: Handler | None = None, key: str | None = None) -> None:
    """`on_event` hears of the event that caused this run before the page is drawn."""
    key = key or name

    def handle() -> None:
        if on_event and (event := st.session_state[key].get("event")) is not None:
            with workspace.current().reporting():
                on_event(event)

    _component(name)(key=key, data=data, on_event_change=handle)


def grid(cards: list[Card], key: str, on_pick: Callable[[int], None] | None = None, **options: Any) -> None:
    def handle(event: dict[str, int]) -> None:
        if on_pick and 0 <= event["picked"] < len(cards):
            on_pick(event["picked"])

    cards = [card | {"problem": sentence(card["problem"])} if "problem" in card else card for card in cards]
    component("grid", {"cards": cards, "pickable": on_pick is not None, **options}, handle, key)


def steps_and_pictures() -> list[Any]:
    """Two columns, which page.css keeps in view together."""
    return list(st.container(key="bench").columns([1, 2.3], gap="medium"))


def commands(*lines: list[str]) -> None:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    st.code("\n".join(join(["augscope", *words]) for words in lines), "shell", wrap_lines=True)


def download(label: str, content: str | Callable[[], bytes], name: str, help: str) -> None:
    st.download_button(label, content, name, on_click="ignore", icon=":material/download:", help=help)


def notice(text: str, kind: str = "info") -> None:
    """Streamlit's own boxes read Markdown, which would load any image that a file name mentions."""
    role = "alert" if kind == "error" else "status"
    st.html(f'<div class="augscope-notice {kind}" role="{role}">{_escaped(text)}</div>')


def line(text: str) -> None:
    st.html(f'<div class="augscope-line">{_escaped(text)}</div>')


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    head = "".join(f"<th>{_escaped(cell)}</th>" for cell in header)
    body = "".join(f"<tr>{''.join(f'<td>{_escaped(cell)}</td>' for cell in row)}</tr>" for row in rows)
    st.html(f'<div class="augscope-table"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>')


def bars(title: str, counts: dict[str, int]) -> None:
    most = max(counts.values(), default=0) or 1
    rows = "".join(
        f"<span>{_escaped(name)}</span><span><i "
        f'style="width:{100 * count / most:.1f}%"></i></span><span>{count:,}</span>'
        for name, count in counts.items()
    )
    st.html(f'<strong>{_escaped(title)}</strong><div class="augscope-bars">{rows}</div>')


def _escaped(value: object) -> str:
    return html.escape(str(value).encode(errors="replace").decode())


@st.fragment(run_every=0.4)
def job_progress(job: ChildJob, title: str, total: int | None = None, unit: str = "records") -> None:
    """Reruns the page when the job ends."""
    if not job.running:
        st.rerun()
    done, stated = job.progress()
    total = stated or total
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        text = (
            f"{title}: {done:,}" + (f" of {total:,} {unit}" if total else f" {unit}") if done else f"{title}: starting"
        )
        st.progress(min(done / total, 1.0) if total else 0.0, text)
        st.button("Cancel", key=f"cancel-{job.command}", on_click=job.cancel, help="Stop this job.")
