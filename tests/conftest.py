import os
from pathlib import Path

import pytest

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


@pytest.fixture(scope="session")
def tf():
    import tensorflow

    return tensorflow


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("AUGSCOPE_CORPUS"):
        pytest.skip("Set AUGSCOPE_CORPUS to a folder of real datasets with a manifest.json.")
    return Path(os.environ["AUGSCOPE_CORPUS"]).resolve()
