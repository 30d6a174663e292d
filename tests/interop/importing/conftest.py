import sys
from pathlib import Path

import pytest

from tests.judging import judging


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    with judging(Path(__file__).with_name("originals.py"), tmp_path_factory.mktemp("judge")) as call:
        yield call


@pytest.fixture(scope="session")
def our_paths():
    """With these, the judges can import Augscope."""
    return [str(Path(__file__).parents[3]), *(path for path in sys.path if path.endswith("site-packages"))]
