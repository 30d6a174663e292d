"""Files that a visitor drops or chooses: the route that receives them, and where they are kept."""

import re
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from augment.core import limits
from augment.core.errors import AugscopeError
from augment.ui.server.guard import VISITOR_COOKIE
from augment.ui.server.messages import error_for_page
from augment.ui.server.state_folder import new_folder
from augment.ui.server.visitors import Visitor, known_visitor

ROUTE = "/augscope/upload"
_MOST_FILES = 20_000


async def serve_upload(request: Request) -> Response:
    """Takes a form of files, each named by its path. Answers with {"upload": name} or {"error": message}."""
    try:
        if not (visitor := known_visitor(request.cookies.get(VISITOR_COOKIE, ""))):
            raise AugscopeError("Uploading needs this site's cookie. Allow cookies, and reload the page.")
        visitor.require_room(int(request.headers["content-length"]), "This upload")
        async with request.form(max_files=_MOST_FILES) as form:
            files = [(file.filename or "", file.file) for file in form.getlist("files") if isinstance(file, UploadFile)]
            return JSONResponse({"upload": (await run_in_threadpool(store, visitor, files)).name})
    except (HTTPException, ClientDisconnect, KeyError):
        problem = f"The upload was cut short, or has over {_MOST_FILES:,} files. Zip them, or type their path in Open."
    except (ValueError, OSError) as error:
        problem = error_for_page(error)
    return JSONResponse({"error": problem}, 400)


def store(visitor: Visitor, files: Sequence[tuple[str, IO[bytes]]]) -> Path:
    """Writes them under harmless names, into a new folder."""
    for name, stream in files:
        limits.UPLOAD_BYTES.check(stream.seek(0, 2), name)
    visitor.require_room(sum(_unpacked_size(stream) for _, stream in files), "This upload")
    folder = new_folder(visitor.folder, "upload")
    for name, stream in files:
        parts = [re.sub(r'[\x00-\x1f:*?"|<>]', "_", part) for part in re.split(r"[/\\]", name) if part.strip(". ")]
        target = folder.joinpath(*[part[-120:] for part in parts] or ["file"])
        while target.exists():
            target = target.with_stem(f"{target.stem}_")
        target.parent.mkdir(parents=True, exist_ok=True)
        stream.seek(0)
        with target.open("wb") as written:
            shutil.copyfileobj(stream, written)
    return folder


def contents_of(upload: Path) -> Path:
    """What to open: the one file or folder in it, or else all of it."""
    inside = list(upload.iterdir())
    return inside[0] if len(inside) == 1 else upload


def uploads_of(visitor: Visitor) -> list[Path]:
    return list(visitor.folder.glob("upload-*"))


def _unpacked_size(stream: IO[bytes]) -> int:
    size = stream.seek(0, 2)
    try:
        return max(size, sum(member.file_size for member in zipfile.ZipFile(stream).infolist()))
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
        return size
