"""The routes for downloads: a small file that a button has made, and what a job wrote, which is streamed."""

import secrets
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import cast
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response, StreamingResponse

from augment.jobs.background import BackgroundJob
from augment.jobs.export import ExportRequest
from augment.jobs.repair import RepairRequest
from augment.jobs.written import WritingRequest, Written
from augment.ui.server.guard import VISITOR_COOKIE
from augment.ui.server.visitors import known_visitor

_EXPORT_ZIP, _REPAIR_ZIP = "export.zip", "repaired.zip"


class Offer:
    """A file for one tab. Its link is a secret, and works for as long as the tab's workspace keeps it."""

    def __init__(self, name: str, content: str | bytes) -> None:
        self.name, self.content, self.taken = name, content, False
        secret = secrets.token_urlsafe(16)
        self.link = f"/augscope/offer/{secret}"
        _offers[secret] = self


_offers: WeakValueDictionary[str, Offer] = WeakValueDictionary()


def serve_offer(request: Request) -> Response:
    if not (offer := _offers.get(request.path_params["secret"])):
        return PlainTextResponse("There is nothing to download. Press the button again.", 404)
    offer.taken = True
    return Response(offer.content, media_type="application/octet-stream", headers=_saved_as(offer.name))


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def download_link(job: BackgroundJob[Written]) -> str:
    name = _REPAIR_ZIP if isinstance(job.request, RepairRequest) else _EXPORT_ZIP
    return f"/augscope/download/{name}?job={job.id}"


def serve_download(request: Request) -> Response:
    """The whole folder as a zip, or one file of an export. With no `job` in the query, the latest is meant."""
    visitor, name = known_visitor(request.cookies.get(VISITOR_COOKIE, "")), request.path_params["name"]
    jobs = visitor.jobs_of(RepairRequest if name == _REPAIR_ZIP else ExportRequest) if visitor else []
    job = next((job for job in jobs if request.query_params.get("job") in (None, job.id)), None)
    if job is None or job.result is None or not (asked := cast(WritingRequest, job.request)).still_holds(job.result):
        return PlainTextResponse("What was written has gone, or has changed since. Run the export again.", 404)
    folder = Path(asked.out)
    files = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    if name in (_EXPORT_ZIP, _REPAIR_ZIP):
        return StreamingResponse(_zipped(files), media_type="application/zip", headers=_saved_as(name))
    return FileResponse(files[name], filename=name) if name in files else PlainTextResponse("No such file.", 404)


class _Pipe:
    def __init__(self) -> None:
        self.waiting: list[bytes] = []

    def write(self, data: bytes) -> int:
        self.waiting.append(data)
        return len(data)

    def flush(self) -> None:
        pass

    close = flush

    def drain(self) -> bytes:
        data, self.waiting = b"".join(self.waiting), []
        return data


def _zipped(files: dict[str, Path]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, path in files.items():
            with (
                path.open("rb") as source,
                archive.open(zipfile.ZipInfo.from_file(path, name), "w") as target,
            ):
                while block := source.read(1 << 20):
                    target.write(block)
                    yield pipe.drain()
    yield pipe.drain()
