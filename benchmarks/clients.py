"""Visitors without a browser, speaking Streamlit's protocol and the live socket's."""

import asyncio
import json
import random
import time
from itertools import count
from typing import Any

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect


class Visitor:
    """Moves one slider. `move` returns the seconds until each picture that answers it."""

    async def start(self, url: str) -> "Visitor":
        self.address = url.replace("http", "ws")
        self.page = await connect(f"{self.address}_stcore/stream", subprotocols=["streamlit"], max_size=None)
        self.elements: dict[str, Any] = {}
        self.live: Any = None
        self.page_hash, self.serials = "", count(1)
        self.refresh: asyncio.Task[None] | None = None
        await self.run(BackMsg(rerun_script={}), "")
        return self

    async def run(self, message: BackMsg, awaited: str) -> float:
        """Reads a run to its end, and returns when the awaited element came."""
        message.rerun_script.page_script_hash = self.page_hash
        await self.page.send(message.SerializeToString())
        arrived = 0.0
        while (reply := ForwardMsg.FromString(await self.page.recv())).WhichOneof("type") != "script_finished":
            self.page_hash = reply.navigation.page_script_hash or self.page_hash
            element = reply.delta.new_element
            if kind := element.WhichOneof("type"):
                name = element.bidi_component.component_name or kind
                self.elements[name] = getattr(element, kind)
                arrived = time.perf_counter() if name == awaited else arrived
        return arrived or time.perf_counter()

    async def move(self) -> dict[str, float]:
        message, value, waits = BackMsg(), round(random.uniform(-0.3, 0.3), 3), {}
        if slider := self.elements.get("slider"):
            state = message.rerun_script.widget_states.widgets.add()
            state.id, state.double_array_value.data[:] = slider.id, [value]
            start = time.perf_counter()
            return {"picture": await self.run(message, "imgs") - start}
        steps = self.elements["augscope_steps"]
        data = json.loads(steps.json)
        for step in (step for branch in data["steps"][3]["branches"] for step in branch if step["op"] == "brightness"):
            step["delta"] = [value - 0.1, value + 0.1]
        self.live = self.live or await connect(f"{self.address}augscope/live", max_size=None, compression=None)
        for name, request in (
            ("picture", {"kind": "frame", "value": data["steps"]}),
            ("exact", {"kind": "release", "value": {"steps": data["steps"], "serial": next(self.serials)}}),
        ):
            start = time.perf_counter()
            await self.live.send(json.dumps({"scene": data["scene"]["id"], **request}))
            answer = await self.live.recv()
            waits[name] = time.perf_counter() - start
            if "error" in (about := json.loads(answer[4 : 4 + int.from_bytes(answer[:4], "little")])):
                raise RuntimeError(about["error"])
        # As the page does, ask for a run, which brings the grid of samples up to date.
        if self.refresh is None or self.refresh.done():
            self.refresh = asyncio.create_task(self.run_later(message, about["refreshIn"]))
        return waits

    async def run_later(self, message: BackMsg, seconds: float) -> None:
        await asyncio.sleep(seconds)
        await self.run(message, "")

    async def close(self) -> None:
        if self.refresh:
            await self.refresh
        await asyncio.gather(*(socket.close() for socket in (self.page, self.live) if socket))


async def once_a_second(url: str, how_many: int, moves: int) -> list[dict[str, float]]:
    visitors = [await Visitor().start(url) for _ in range(how_many)]
    for visitor in visitors:
        await visitor.move()

    async def keep_moving(visitor: Visitor) -> list[dict[str, float]]:
        start, waits = time.perf_counter() + random.random(), []
        for second in range(moves):
            await asyncio.sleep(start + second - time.perf_counter())
            waits.append(await visitor.move())
        await visitor.close()
        return waits

    return [wait for waits in await asyncio.gather(*map(keep_moving, visitors)) for wait in waits]
