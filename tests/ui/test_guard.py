"""The guard in front of a stand-in app. Nothing here opens a socket."""

import asyncio
import json
import os
import subprocess
import sys

import pytest

from augment.ui.server import socket as live
from augment.ui.server.guard import Guard
from augment.ui.server.settings import ServerSettings
from augment.ui.server.visitors import Visitor
from augment.ui.state.caches import Cache
from augment.ui.state.links import read_link
from augment.ui.state.workspace import Workspace
from tests.making import augscope

LOCAL, SHARED = ServerSettings(), ServerSettings(data_root="/data", token="secret", host="0.0.0.0")


def reaches_the_app(hosting, kind, query="", client="127.0.0.1", **headers):
    reached, sent = [], []

    async def stand_in(scope, receive, send):
        reached.append(scope)

    async def send(message):
        sent.append(message)

    listed = [(name.encode(), value.encode()) for name, value in ({"host": "127.0.0.1:8501"} | headers).items()]
    scope = {
        "type": kind,
        "headers": listed,
        "query_string": query.encode(),
        "client": (client, 1),
        "server": ("127.0.0.1", 8501),
    }
    asyncio.run(Guard(stand_in, hosting)(scope, None, send))
    assert reached or sent[0].get("status") == 403 or sent[0]["type"] == "websocket.close"
    return bool(reached)


@pytest.mark.parametrize("kind", ["http", "websocket"])
@pytest.mark.parametrize(
    ("hosting", "request_", "allowed"),
    [
        (LOCAL, {}, True),
        (LOCAL, {"host": "localhost:8501", "origin": "http://localhost:8501"}, True),
        (LOCAL, {"host": "[::1]:8501", "client": "::1"}, True),
        (LOCAL, {"host": "rebound.example:8501", "origin": "http://rebound.example:8501"}, False),
        (LOCAL, {"origin": "http://other.example"}, False),
        (LOCAL, {"origin": "http://127.0.0.1:9000"}, False),
        (LOCAL, {"origin": "null"}, False),
        (LOCAL, {"client": "192.0.2.7"}, False),
        (SHARED, {}, False),
        (SHARED, {"query": "token=wr%C3%B6ng"}, False),
        (SHARED, {"query": "token=secret", "host": "192.0.2.1:8501", "client": "192.0.2.7"}, True),
        (SHARED, {"cookie": "augscope-token-8501=secret"}, True),
        (SHARED, {"cookie": "augscope-token-8501=secret", "origin": "http://other.example"}, False),
        (SHARED, {"query": "token=secret", "host": "rebound.example"}, False),
    ],
)
def test_host_origin_and_token_are_checked(hosting, request_, allowed, kind):
    assert reaches_the_app(hosting, kind, **request_) == allowed


def test_serving_others_needs_a_data_root():
    assert "--data-root" in augscope("open", "--host", "0.0.0.0", "--no-browser", status=2).stderr


@pytest.mark.parametrize(
    "message",
    [None, "{", "[]", '{"scene": []}', '{"scene": "gone", "value": 1}', "[" * 100_000, " " * 2_000_000],
    ids=lambda m: str(m)[:12],
)
def test_a_broken_socket_message_is_refused_in_words(message):
    error = json.loads(live.respond(message)[4:])["error"]
    assert error.startswith(("A message is JSON", "This page's session has ended", "The message has"))


def test_an_uploads_name_cannot_leave_the_visitors_folder():
    visitor = Visitor()
    visitor.store([("../../a.jpg", b"1"), ("C:\\b.jpg", b"2"), ("/a.jpg", b"3")])
    assert sorted(path.read_bytes() for path in visitor.folder.rglob("*.jpg")) == [b"1", b"2", b"3"]


def test_a_cache_forgets_what_was_used_longest_ago():
    cache = Cache(5, len)
    for key in ("aa", "bb", "aa", "cc"):
        cache.get(key, lambda key=key: key)
    assert [cache.peek(key) for key in ("aa", "bb", "cc")] == ["aa", None, "cc"]


def test_a_link_cannot_make_windows_log_in_to_a_share():
    space = Workspace(Visitor(), read_link({"source": "//no-such-folder/share/a.jpg"}))
    assert (space.state.source.path, "only if you ask" in space.problem) == ("sample:photos", True)


def test_the_options_hold_without_streamlits_internals_or_hidden_options():
    code = """
import streamlit as st
from augment.ui.server import streamlit_options as options
del st.config.set_option
options._SETTINGS["runner.goneInALaterRelease"] = True
options.set_options()
print(*map(st.get_option, ("browser.gatherUsageStats", "server.maxUploadSize", "theme.dark.textColor")))
"""
    variables = {k: v for k, v in os.environ.items() if "STREAMLIT" not in k} | {
        "AUGSCOPE_MAX_UPLOAD_BYTES": str(3 << 20)
    }
    assert subprocess.check_output([sys.executable, "-c", code], env=variables, text=True) == "False 3 #e8edf2\n"
