"""Long work runs as a child process of the command line, so that it cannot stall anyone's sliders."""

import atexit
import json
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

from augment.storage.source import Source
from augment.ui.server.settings import new_folder


def source_arguments(source: Source, *positional: str) -> list[str]:
    path, *options = source.flags()
    return [*options, *(f"--within={folder}" for folder in source.within), "--", path, *positional]


class ChildJob:
    def __init__(
        self,
        command: str,
        arguments: list[str],
        out: str = "",
        has_room: Callable[[], bool] | None = None,
        source: Source | None = None,
    ) -> None:
        self.command, self.arguments, self.out, self.source = command, arguments, out, source
        self.started, self.stopped_because = time.monotonic(), ""
        self._folder = new_folder()
        words = [
            sys.executable,
            "-P",
            "-m",
            "augment.cli",
            command,
            "--status-folder",
            str(self._folder),
            *arguments,
        ]
        with (self._folder / "said").open("wb") as said, (self._folder / "warned").open("wb") as warned:
            self._process = subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=said,
                stderr=warned,
                env=os.environ | {"PYTHONUTF8": "1"},
            )
        if hasattr(os, "setpriority"):
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self._process.pid, 19)
        atexit.register(self._process.terminate)
        threading.Thread(target=self._watch, args=(has_room,), daemon=True).start()

    def _watch(self, has_room: Callable[[], bool] | None) -> None:
        while self.running:
            if has_room and not has_room():
                self.cancel("It was stopped, because it went over your quota on this server.")
            time.sleep(0.25)
        atexit.unregister(self._process.terminate)

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    @property
    def succeeded(self) -> bool:
        return self._process.poll() == 0

    def cancel(self, reason: str = "Cancelled.") -> None:
        self.stopped_because = reason
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)

    def progress(self) -> tuple[int, int | None]:
        try:
            done, total = json.loads((self._folder / "progress").read_text())
        except (OSError, ValueError):
            return 0, None
        return done, total

    def said(self) -> str:
        return (self._folder / "said").read_text("utf-8").strip()

    def warnings(self) -> list[str]:
        lines = (self._folder / "warned").read_text("utf-8", "replace").splitlines()
        return [line.removeprefix("Warning: ") for line in lines if line.startswith("Warning: ")]

    def failure(self) -> str:
        _, found, reason = (self._folder / "warned").read_text("utf-8", "replace").rpartition("Error: ")
        return self.stopped_because or (reason.strip() if found else f"The {self.command} ended early. Try again.")

    @cached_property
    def result(self) -> Any:
        return pickle.loads((self._folder / "result").read_bytes())
