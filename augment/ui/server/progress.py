"""The route by which a page follows long work without being run again. The work's id is a secret."""

from typing import Any
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from augment.jobs.background import BackgroundJob
from augment.ui.server import warmup

ROUTE = "/augscope/progress"
KERNELS_LINK = f"{ROUTE}/kernels"
_followed: WeakValueDictionary[str, BackgroundJob[Any]] = WeakValueDictionary()


def link_to(job: BackgroundJob[Any]) -> str:
    _followed[job.id] = job
    return f"{ROUTE}/{job.id}"


async def serve_progress(request: Request) -> Response:
    answer: dict[str, Any] = {"running": request.url.path == KERNELS_LINK and not warmup.READY.is_set()}
    if job := _followed.get(request.path_params["id"]):
        answer = {"running": job.running, "done": job.progress.done, "total": job.progress.total}
    return JSONResponse(answer, headers={"Cache-Control": "no-store"})
