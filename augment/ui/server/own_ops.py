"""The route by which a page learns that a file of the user's ops was saved."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from augment.ops.added import own_files

ROUTE = "/augscope/ops"


def link(saved: str) -> str | None:
    """To follow, as a job's is. It runs until a file is no longer as it was `saved`."""
    return f"{ROUTE}?as={saved}" if own_files.running() else None


def serve_state(request: Request) -> Response:
    is_the_same = request.query_params.get("as") == own_files.as_saved()
    return JSONResponse({"running": is_the_same}, headers={"Cache-Control": "no-store"})
