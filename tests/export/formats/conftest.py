from pathlib import Path

import pytest

from augment.export.job import load_job
from augment.export.plan import plan_export
from tests.judging import judging


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    with judging(Path(__file__).with_name("loaders.py"), tmp_path_factory.mktemp("judge")) as call:
        yield call


@pytest.fixture
def load(judge):
    """Loads an export by the very lines that it ends with."""
    return lambda name, out: judge(name, out, plan_export(load_job(str(out / "manifest.json"))).loading_code())
