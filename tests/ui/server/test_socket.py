import json

import pytest

from augment.ui.server import socket


@pytest.mark.parametrize(
    "message",
    [
        None,
        "{",
        "[]",
        '{"scene": []}',
        '{"scene": "gone", "kind": "frame", "value": 1}',
        "[" * 100_000,
        " " * 2_000_000,
    ],
    ids=lambda m: str(m)[:12],
)
def test_a_broken_socket_message_is_refused_in_words(message):
    error = json.loads(socket.respond(message)[4:])["error"]
    assert error.startswith(("A message is JSON", "This page's session has ended", "The message has"))


def test_a_message_goes_to_the_handler_of_its_kind():
    scene = socket.Scene()
    scene.handlers = {"pixel": lambda value: ({"heard": value}, b"")}
    answers = [
        json.loads(socket.respond(json.dumps({"scene": scene.id, "kind": kind, "value": 7}))[4:])
        for kind in ("pixel", "frame")
    ]
    assert answers[0] == {"kind": "pixel", "heard": 7}
    assert answers[1]["kind"] == "error"
