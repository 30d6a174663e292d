from pathlib import Path

import pytest

from tests.judging import judging, paths_for_judges


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    with judging(Path(__file__).with_name("originals.py"), tmp_path_factory.mktemp("judge")) as call:
        yield call


@pytest.fixture(scope="session")
def our_paths():
    return paths_for_judges()
