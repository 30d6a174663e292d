"""Fields, each of which shows one setting, and buttons. Further keywords go to Streamlit's widget."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from augment.ui.components.fields.binding import bind
from augment.ui.components.text import text as texts
from augment.ui.state import session
from augment.ui.state.settings import NumberSetting, Setting
from augment.ui.state.workspace import Action

Value = TypeVar("Value")
# A pause in typing counts as Enter, so that a reload does not lose the value.
_PAUSE = "900ms"


def button(label: str, action: Action | None, help: str, **more: Any) -> None:
    """The action must read the workspace itself, which the same click may have changed. None disables it."""
    queue = session.current().actions.append
    st.button(label, on_click=queue, args=(action,), disabled=action is None, help=help or None, **more)


def checkbox(label: str, setting: Setting[bool], help: str) -> None:
    binding = bind(setting, setting.value)
    st.checkbox(label, binding.initial, help=help, key=binding.key)


def text(
    label: str, setting: Setting[str], help: str, on_change: Callable[[str], None] | None = None, **more: Any
) -> None:
    def store(typed: str) -> None:
        setting.value = typed
        if on_change:
            on_change(typed)

    binding = bind(setting, setting.value, store=store)
    # What acts at once must wait for the whole text.
    st.text_input(label, binding.initial, help=help, key=binding.key, live=False if on_change else _PAUSE, **more)


def text_area(label: str, setting: Setting[str], help: str, **more: Any) -> None:
    binding = bind(setting, setting.value)
    st.text_area(label, binding.initial, help=help, key=binding.key, **more)


def number(setting: NumberSetting, help: str, width: int | Literal["stretch"] = "stretch", **more: Any) -> None:
    """A text field. Streamlit's own for numbers shows what it cannot take, and goes on with another value."""
    binding = bind(setting, setting.value)
    with st.container(key=f"number-{binding.key}", width=width):
        st.text_input(
            setting.label, binding.initial, help=help, key=binding.key, autocomplete="off", live=_PAUSE, **more
        )
        if not more.get("disabled") and (problem := setting.problem()):
            texts.refusal(problem)


def between(label: str, setting: Setting[list[int] | None], ends: tuple[int, int], help: str) -> None:
    """A slider with two thumbs. The setting is None while they are at its ends."""

    def store(chosen: tuple[int, int]) -> None:
        setting.value = None if chosen == ends else list(chosen)

    if setting.value and not ends[0] <= setting.value[0] <= setting.value[1] <= ends[1]:
        setting.value = None
    binding = bind(setting, tuple(setting.value or ends), ends, store)
    st.slider(label, *ends, binding.initial, help=help, key=binding.key)


def select(
    label: str,
    setting: Setting[Value],
    options: Iterable[Value],
    help: str,
    words: Callable[[Value], str] = str,
    usual: int = 0,
    on_change: Callable[[Value], None] | None = None,
    **more: Any,
) -> None:
    """A setting that is none of the options becomes the `usual` one."""
    listed = list(options)
    if setting.value not in listed:
        setting.value = listed[usual]

    def store_option(place: int) -> None:
        setting.value = listed[place]
        if on_change:
            on_change(setting.value)

    # By place, since Streamlit takes an option that is None for an emptied field.
    binding = bind(setting, listed.index(setting.value), listed, store_option)
    places = range(len(listed))
    st.selectbox(label, places, binding.initial, lambda n: words(listed[n]), help=help, key=binding.key, **more)


def multiselect(
    label: str,
    setting: Setting[Any],
    options: list[str],
    help: str,
    words: Callable[[str], str] = str,
    usual: Sequence[str] = (),
) -> None:
    """`usual` is shown while the setting is None. With no options, there is no field."""
    if setting.value is not None:
        setting.value = [chosen for chosen in setting.value if chosen in options]
    if options:
        binding = bind(setting, list(usual if setting.value is None else setting.value), options)
        st.multiselect(label, options, binding.initial, words, help=help, key=binding.key)


def segments(label: str, setting: Setting[Value], options: list[Value], help: str) -> None:
    """One of a few, which speak for themselves."""
    if setting.value not in options:
        setting.value = options[0]
    binding = bind(setting, setting.value)
    st.segmented_control(
        label,
        options,
        default=binding.initial,
        help=help,
        key=binding.key,
        required=True,
        label_visibility="collapsed",
    )


def pills(
    label: str, setting: Setting[str | None], options: list[str], help: str, words: Callable[[str], str], **more: Any
) -> None:
    """One of a few, or none."""
    if setting.value not in options:
        setting.value = None
    binding = bind(setting, setting.value, list(map(words, options)))
    st.pills(label, options, default=binding.initial, format_func=words, help=help, key=binding.key, wrap=True, **more)


def tabs(setting: Setting[str], names: Iterable[str]) -> DeltaGenerator:
    """Returns the open one, which the setting names."""
    if setting.value not in (listed := list(names)):
        setting.value = listed[0]
    binding = bind(setting, setting.value)
    return st.tabs(listed, default=binding.initial, key=binding.key, on_change="rerun")[listed.index(setting.value)]


def upload(
    label: str,
    setting: Setting[list[Any] | None],
    types: list[str],
    help: str,
    read: Callable[[bytes, str], Any],
) -> None:
    """The setting keeps the file's name and what `read` made of it. An uploader would forget both with its page."""

    def store(file: Any) -> None:
        setting.value = file and [file.name, read(file.getvalue(), file.name)]

    if setting.value:
        with st.container(horizontal=True, vertical_alignment="center"):
            texts.line(f"{label}: {setting.value[0]}", width="content")
            button("Remove", lambda: store(None), "Choose another file.")
    else:
        st.file_uploader(label, types, key=bind(setting, None, store=store).key, help=help)
