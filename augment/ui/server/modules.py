"""Serves the components' JavaScript as it is, so that the browser follows its imports."""

from functools import cache
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

ROUTE = "/augscope/components"
_COMPONENTS = Path(__file__).parents[1] / "components"


@cache
def _modules() -> dict[str, bytes]:
    return {path.relative_to(_COMPONENTS).as_posix(): path.read_bytes() for path in _COMPONENTS.glob("*/*.js")}


async def serve_module(request: Request) -> Response:
    if (code := _modules().get(request.path_params["path"])) is None:
        return PlainTextResponse("No such module.", 404)
    # A copy that the browser kept from another release would not fit the data that it is given.
    return Response(code, media_type="text/javascript", headers={"Cache-Control": "no-cache"})


def preloading(app: ASGIApp) -> ASGIApp:
    """Names the modules with each page. Found import by import, they would hold up the first picture."""
    links = ", ".join(f"<{ROUTE}/{path}>; rel=modulepreload" for path in _modules())

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_links(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html"):
                    headers.append("Link", links)
            await send(message)

        await app(scope, receive, send_with_links)

    return serve
