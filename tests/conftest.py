import gc
import importlib
import os
import sys
import tempfile
from pathlib import Path

import pytest

from augment import Pipeline
from augment.core.collecting import spare_the_collector
from augment.export.job import Job
from augment.export.plan import plan_export
from augment.export.run import run_export
from augment.ops.added import own, own_files
from augment.storage.source import Source

# Servers and visitors that tests make keep nothing in the user's own folder.
_state = tempfile.TemporaryDirectory(prefix="augscope-state-", ignore_cleanup_errors=True)
os.environ["AUGSCOPE_STATE"] = _state.name
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# The test workers share the cores, so further threads would only spin.
for library in ("OMP", "OPENBLAS"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")
os.environ.setdefault("NO_ALBUMENTATIONS_UPDATE", "1")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Nothing in tests/version1 ever changes, so its test finds internal modules under the names that they had then.
_MOVED = {
    "augment.datasets.checks.scan": "augment.checks.scan",
    "augment.datasets.source": "augment.storage.source",
    "augment.pipeline.codegen": "augment.interop.tensorflow.codegen",
    "augment.ui.links": "augment.ui.state.links",
}
sys.modules.update({then: importlib.import_module(now) for then, now in _MOVED.items()})

# Workers take whole files, so a long one that came last would leave a core idle. The ops leave the kernels compiled.
_SLOW_FIRST = ("tests/ops/", "tests/ui/", "tests/interop/", "tests/analysis/", "tests/test_", "tests/export/")


@pytest.hookimpl(tryfirst=True)  # Before -m selects.
def pytest_collection_modifyitems(items):
    for item in items:
        if "program" in item.fixturenames or item.get_closest_marker("long"):
            item.add_marker(pytest.mark.slow)
    items.sort(key=lambda item: [not item.nodeid.startswith(start) for start in _SLOW_FIRST])


def pytest_collection_finish():
    """Otherwise each full collection would search all that the test files have imported."""
    gc.freeze()
    spare_the_collector()


@pytest.fixture(scope="session")
def tf():
    import tensorflow

    return tensorflow


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("AUGSCOPE_CORPUS"):
        pytest.skip("Set AUGSCOPE_CORPUS to a folder of real datasets with a manifest.json.")
    return Path(os.environ["AUGSCOPE_CORPUS"]).resolve()


@pytest.fixture
def export(tmp_path):
    """Runs an export into tmp_path/out, and returns that folder."""

    def run(source, pipeline=None, out="out", running=None, **options):
        config = pipeline and (Pipeline.load(pipeline) if isinstance(pipeline, str) else pipeline).to_config()
        job = Job(source=Source(str(source)), out=str(tmp_path / out), pipeline=config, **options)
        run_export(plan_export(job), **running or {})
        return tmp_path / out

    return run


@pytest.fixture
def own_ops():
    """Forgets the ops that a test declares."""
    yield
    for known in (own.OWN_OPS, own_files._running, own_files._names, own_files._reloaded):
        known.clear()
