"""`augment.explore`: the app in a process of its own, on what a notebook or a script holds."""

import atexit
import json
import os
import subprocess
import sys
import tempfile
import warnings
import webbrowser
from contextlib import suppress
from dataclasses import asdict, replace
from html import escape
from pathlib import Path
from typing import IO, Any, Self, cast

import cloudpickle

from augment.core.errors import AugscopeError
from augment.core.user_code import PythonFile
from augment.datasets.dataset import Dataset
from augment.formats.tfrecord.samples import write_samples
from augment.interop.importing.sources import import_pipeline
from augment.interop.items import as_sequence
from augment.ops.added.own import declared_functions
from augment.pipeline.pipeline import Pipeline
from augment.storage.source import Source

_MOST_COPIED = 1000


def explore(source: Any = "sample:photos", pipeline: Any = None, *, port: int | None = None) -> "Explorer":
    """Opens the app, and returns at once. The result's `pipeline` is always the one that the app shows.

    `source` is a path, a dataset, or samples or pictures in memory. `pipeline` is a `Pipeline`, or whatever
    `import_pipeline` takes. The app has the ops that this program has declared, and ends when the program does.
    """
    return Explorer(source, None if pipeline is None else import_pipeline(pipeline), port)


class Explorer:
    """The running app. Read `pipeline` after tuning, and `close()` it when you are done."""

    def __init__(self, source: Any, pipeline: Pipeline | None, port: int | None) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="augscope-explore-", ignore_cleanup_errors=True)
        folder, self._last = Path(self._scratch.name), pipeline or Pipeline.load("starter")
        self._file = folder / "from your notebook.json"
        """The app starts from it, and saves each change to it."""
        self._last.save(self._file)
        request: dict[str, Any] = {"source": asdict(_as_source(source, folder)), "pipeline": str(self._file)}
        request |= {"ops": _ops_file(folder), "port": port}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "augment.ui.server.explored"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="ascii",
            start_new_session=True,  # Interrupting a cell must not stop the app.
        )
        atexit.register(self.close)
        print(json.dumps(request), file=self._process.stdin, flush=True)
        self.url = self._first_answer()
        print(f"Augscope is at {self.url}")
        if "ipykernel" not in sys.modules and sys.stdout.isatty():
            webbrowser.open(self.url)

    @property
    def pipeline(self) -> Pipeline:
        """As it was last changed in the app. It can still be read after `close`."""
        if self._file.exists():
            self._last = replace(Pipeline.load(self._file), pool=self._last.pool)
        return self._last

    def wait(self) -> Pipeline:
        """For a script: waits for Ctrl-C, closes the app, and returns the pipeline."""
        print("Press Ctrl-C to go on with the pipeline.")
        with self, suppress(KeyboardInterrupt):
            self._process.wait()
        return self.pipeline

    def close(self) -> None:
        """Stops the app."""
        atexit.unregister(self.close)
        self._process.terminate()
        with self._process:
            self._last = self.pipeline
        self._scratch.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Augscope at {self.url}>" if self._process.poll() is None else "<Augscope, closed>"

    def _repr_html_(self) -> str:
        if self._process.poll() is not None:
            return "Augscope is closed."
        link = escape(self.url)
        return f'<a href="{link}" target="_blank">Open Augscope</a>. What you tune there is in <code>.pipeline</code>.'

    def _first_answer(self) -> str:
        answer = json.loads(cast(IO[str], self._process.stdout).readline() or "{}")
        if "url" not in answer:
            self.close()
            raise AugscopeError(answer.get("error", 'The app did not start. Run "augscope open" to see why.'))
        return str(answer["url"])


def _as_source(source: Any, folder: Path) -> Source:
    if isinstance(source, str | os.PathLike):
        return Source(os.fspath(source))
    if isinstance(source, Dataset):
        return source._records.source
    samples = as_sequence(source)
    if not len(samples):
        raise AugscopeError("There is no sample to explore. Give at least one.")
    if len(samples) > _MOST_COPIED:
        warnings.warn(f"The app gets {_MOST_COPIED:,} of the {len(samples):,} samples, evenly spread.", stacklevel=4)
    count = min(len(samples), _MOST_COPIED)
    path = folder / "samples" / "notebook.tfrecord"
    path.parent.mkdir()
    write_samples(path, (samples[number * len(samples) // count] for number in range(count)))
    return Source(str(path))


def _ops_file(folder: Path) -> list[PythonFile]:
    """A cell's function has no file, so it goes to the app as a pickle, with all that it uses."""
    if not (functions := declared_functions()):
        return []
    try:
        pickled = cloudpickle.dumps(functions)
    except Exception as error:
        raise AugscopeError(
            f"Your ops cannot be handed to the app ({error}). Let them use only plain values."
        ) from None
    lines = ["import pickle, sys, augment", f"sys.path += {[os.path.abspath(entry) for entry in sys.path]!r}"]  # noqa: PTH100
    text = "\n".join([*lines, f"for function in pickle.loads({pickled!r}):", "    augment.op(function)", ""])
    (path := folder / "notebook_ops.py").write_text(text, "utf-8")
    return [PythonFile(str(path), text)]
