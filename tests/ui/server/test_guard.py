"""The guard in front of a stand-in app. Nothing here opens a socket."""

import asyncio

import pytest

from augment.ui.server.guard import Guard
from augment.ui.server.settings import ServerSettings
from tests.making import augscope

LOCAL, SHARED = ServerSettings(), ServerSettings(data_root="/data", token="secret", host="0.0.0.0")


def reaches_the_app(settings, kind, query="", client="127.0.0.1", **headers):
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
    asyncio.run(Guard(stand_in, settings)(scope, None, send))
    assert reached or sent[0].get("status") == 403 or sent[0]["type"] == "websocket.close"
    return bool(reached)


@pytest.mark.parametrize("kind", ["http", "websocket"])
@pytest.mark.parametrize(
    ("settings", "request_", "allowed"),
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
def test_host_origin_and_token_are_checked(settings, request_, allowed, kind):
    assert reaches_the_app(settings, kind, **request_) == allowed


def test_serving_others_needs_a_data_root():
    assert "--data-root" in augscope("open", "--host", "0.0.0.0", "--no-browser", status=2).stderr
