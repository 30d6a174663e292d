import os
from pathlib import Path

import pytest

from augment import Pipeline
from augment.datasets.source import Source
from augment.export.job import Job
from augment.export.plan import plan_export
from augment.export.run import run_export

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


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
