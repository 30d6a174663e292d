"""The socket over which pictures follow a slider, without a run of the page.

A request is JSON: {"scene": id, "value": ...}. The answer is binary: four bytes of length, that much
JSON, and then a picture if there is one. A client sends its next value only after the answer.
"""

import asyncio
import json
import secrets
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from weakref import WeakValueDictionary

from starlette.websockets import WebSocket, WebSocketDisconnect

from augment.core import limits
from augment.core.errors import AugscopeError, StepError, explain
from augment.core.parallel import default_workers
from augment.core.wording import sentence
from augment.ui.server.messages import for_page

Answer = tuple[dict[str, Any], bytes]
_releases: deque[float] = deque(maxlen=200)
_painters = ThreadPoolExecutor(default_workers() + 1)


class Scene:
    """What one page shows. Its id is a secret, known only to that page, and it ends with the session."""

    def __init__(self) -> None:
        self.id = secrets.token_urlsafe(16)
        self.answer: Callable[[Any], Answer] = lambda _: ({}, b"")
        _scenes[self.id] = self


_scenes: WeakValueDictionary[str, Scene] = WeakValueDictionary()


def seconds_until_refresh() -> float:
    """How long a page should put off its next run after a release. Runs are costly, so a crowd shares four a second."""
    _releases.append(now := time.monotonic())
    each_second = sum(moment > now - 3 for moment in tuple(_releases)) / 3
    return each_second / 4 if each_second > 4 else 0


def respond(message: str | None) -> bytes:
    try:
        scene, value = _read(message)
        about, picture = scene.answer(value)
    except Exception as error:
        about, picture = describe_error(error), b""
    header = json.dumps(about).encode()
    return len(header).to_bytes(4, "little") + header + picture


def describe_error(error: Exception) -> dict[str, Any]:
    if isinstance(error, StepError):
        return {"error": sentence(error.reason), "step": error.step_id}
    return {"error": for_page(explain(error)), "step": ""}


def _read(message: str | None) -> tuple[Scene, Any]:
    limits.CONFIG_BYTES.check(len(message or ""), "The message")
    try:
        request = json.loads(message or "")
        scene, value = _scenes.get(request["scene"]), request["value"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise AugscopeError('A message is JSON with a "scene" and a "value".') from None
    if scene is None:
        raise AugscopeError("This page's session has ended. Reload the page.")
    return scene, value


async def serve_socket(socket: WebSocket) -> None:
    await socket.accept()
    try:
        while (message := await socket.receive())["type"] == "websocket.receive":
            await socket.send_bytes(
                await asyncio.get_running_loop().run_in_executor(_painters, respond, message.get("text"))
            )
    except WebSocketDisconnect:
        pass
