"""The socket over which pictures follow a slider, without a run of the page.

A request is JSON: {"scene": id, "kind": ..., "value": ...}. The answer is binary: four bytes of length, that much
JSON, and then a picture if there is one. A client sends its next request only after the answer.

The kinds are "frame" (a quick picture of other steps), "release" (store them, and give the exact one), "pixel"
(the values at one place), "crops" and "lesson". An answer has its request's kind, or else the kind "error".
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
from augment.core.errors import AugscopeError, StepError
from augment.core.parallel import default_workers
from augment.core.wording import sentence
from augment.ui.server.messages import error_for_page

Answer = tuple[dict[str, Any], bytes]
_releases: deque[float] = deque(maxlen=200)
_painters = ThreadPoolExecutor(default_workers() + 1)


class Scene:
    """What one page shows. Its id is a secret, known only to that page, and it ends with the session."""

    def __init__(self) -> None:
        self.id = secrets.token_urlsafe(16)
        self.handlers: dict[str, Callable[[Any], Answer]] = {}
        """By the kind of request that each answers."""
        _scenes[self.id] = self

    def described(self) -> dict[str, Any]:
        """What a component needs in order to ask."""
        return {"id": self.id, "kinds": list(self.handlers)}


_scenes: WeakValueDictionary[str, Scene] = WeakValueDictionary()


def seconds_until_refresh() -> float:
    """How long a page should put off its next run after a release. Runs are costly, so a crowd shares four a second."""
    _releases.append(now := time.monotonic())
    each_second = sum(moment > now - 3 for moment in tuple(_releases)) / 3
    return each_second / 4 if each_second > 4 else 0


def respond(message: str | None) -> bytes:
    try:
        scene, kind, value = _read(message)
        if not (handler := scene.handlers.get(kind)):
            raise AugscopeError("This page does not answer that kind of message.")
        about, picture = handler(value)
        about = about | {"kind": kind}
    except Exception as error:
        about, picture = describe_error(error) | {"kind": "error"}, b""
    header = json.dumps(about).encode()
    return len(header).to_bytes(4, "little") + header + picture


def describe_error(error: Exception) -> dict[str, Any]:
    if isinstance(error, StepError):
        return {"error": sentence(error.reason), "step": error.step_id}
    return {"error": error_for_page(error), "step": ""}


def _read(message: str | None) -> tuple[Scene, str, Any]:
    limits.CONFIG_BYTES.check(len(message or ""), "The message")
    try:
        request = json.loads(message or "")
        scene, kind, value = _scenes.get(request["scene"]), str(request["kind"]), request["value"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise AugscopeError('A message is JSON with a "scene", a "kind" and a "value".') from None
    if scene is None:
        raise AugscopeError("This page's session has ended. Reload the page.")
    return scene, kind, value


async def serve_socket(socket: WebSocket) -> None:
    await socket.accept()
    try:
        while (message := await socket.receive())["type"] == "websocket.receive":
            await socket.send_bytes(
                await asyncio.get_running_loop().run_in_executor(_painters, respond, message.get("text"))
            )
    except WebSocketDisconnect:
        pass
