"""Starting the app: its settings, its own routes, and the guard in front of them all."""

import os
import secrets
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st
import uvicorn
from starlette.middleware import Middleware
from starlette.routing import Route, WebSocketRoute

from augment.core.errors import AugscopeError
from augment.datasets.opening import open_source
from augment.storage.source import Source
from augment.ui.server import downloads, modules, own_ops, progress, state_folder, uploads, warmup
from augment.ui.server.guard import Guard, is_loopback
from augment.ui.server.settings import SERVER
from augment.ui.server.socket import serve_socket
from augment.ui.server.streamlit_options import set_options

_FIRST_PORT = 8501


def app_arguments() -> dict[str, Any]:
    """For `st.App`."""
    set_options()
    # A picture passes the interpreter lock back and forth many times, and waits this long at each.
    sys.setswitchinterval(0.0005)
    warmup.start()
    threading.Thread(target=state_folder.delete_what_is_long_unused, daemon=True).start()
    return {
        "script_path": Path(__file__).parents[1] / "pages" / "navigation.py",
        "routes": [
            WebSocketRoute("/augscope/live", serve_socket),
            Route(f"{modules.ROUTE}/{{path:path}}", modules.serve_module),
            Route("/augscope/offer/{secret}", downloads.serve_offer),
            Route("/augscope/download/{name}", downloads.serve_download),
            Route(uploads.ROUTE, uploads.serve_upload, methods=["POST"]),
            Route(own_ops.ROUTE, own_ops.serve_state),
            Route(f"{progress.ROUTE}/{{id}}", progress.serve_progress),
        ],
        "middleware": [Middleware(Guard, settings=SERVER), Middleware(modules.preloading)],
    }


def serve(
    source: Source,
    pipeline: str | None,
    host: str,
    port: int | None,
    data_root: str | None,
    announce: Callable[[str], None],
) -> None:
    if not data_root and not is_loopback(host):
        raise AugscopeError(
            f"Serving on {host} lets others in. Add --data-root DIR, the only folder that they may read."
        )
    root = os.path.realpath(Path(data_root).expanduser()) if data_root else None
    if root and not Path(root).is_dir():
        raise AugscopeError(f"--data-root {data_root} is not a folder. Check the path.")
    source = source.anchored() if not root or Path(source.path).exists() else source
    open_source(replace(source, within=(root,) if root else ()))
    SERVER.source, SERVER.pipeline, SERVER.host = source, pipeline, host
    SERVER.data_root, SERVER.token = root, secrets.token_urlsafe(16) if root else None
    listener = _listen(host, port)
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    link = f"http://{name}:{listener.getsockname()[1]}/" + (f"?token={SERVER.token}" if root else "")
    app = st.App(**app_arguments())
    announce(link)
    if not state_folder.outlasts_the_server():
        print(state_folder.NOT_KEPT, file=sys.stderr)
    options = uvicorn.Config(app, log_level="warning", ws_per_message_deflate=False, timeout_graceful_shutdown=2)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that child processes are stopped, as on Ctrl-C.
    with suppress(KeyboardInterrupt):
        uvicorn.Server(options).run([listener])


def _listen(host: str, port: int | None) -> socket.socket:
    problem = None
    for number in [port] if port else range(_FIRST_PORT, _FIRST_PORT + 100):
        try:
            listener = socket.create_server((host, number), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            problem = error
        else:
            # Streamlit's own socket lacks this, and each small message then waits 40 ms for an acknowledgement.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise AugscopeError(
        f"Cannot listen on {host}, port {port or _FIRST_PORT} ({problem}). Choose another --port or --host."
    )
