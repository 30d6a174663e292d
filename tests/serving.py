"""A folder on a web server on 127.0.0.1, which can be made to fail."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class FolderHandler(SimpleHTTPRequestHandler):
    def send_head(self):
        failure = self.server.failure(self.command, self.path)
        if failure is None:
            return super().send_head()
        if failure != "hang up":
            self.send_error(failure)
        return None

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serving(folder, handler=FolderHandler):
    """Set the server's `failure` to a function of the method and the path, which gives a status or "hang up"."""
    with _Server(("127.0.0.1", 0), partial(handler, directory=folder)) as server:
        server.url, server.failure = f"http://127.0.0.1:{server.server_port}", lambda method, path: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
