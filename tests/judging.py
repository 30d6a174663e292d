"""Calling the original libraries, which have an environment of their own."""

import os
import pickle
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from pathlib import Path

import pytest

JUDGES = Path(__file__).parents[1] / ".judges"
OFFLINE = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1"}


def paths_for_judges():
    """With these, the judges can import Augscope. Its compiled dependencies must suit their Python and NumPy."""
    if Path(sys.prefix).resolve() != JUDGES.resolve().with_name(".venv"):
        pytest.skip("The judges can import Augscope only from .venv, which is installed along with them.")
    return [str(JUDGES.parent), sysconfig.get_path("purelib")]


def python_with_timm(code):
    """A command that runs `code` with both timm and Augscope. timm needs the judges' PyTorch, so theirs come first."""
    return [JUDGES / "bin/python", "-P", "-c", f"import sys; sys.path += {paths_for_judges()!r}; {code}"]


def require_judges():
    if not (JUDGES / "installed").exists():
        pytest.skip("Run .ci/judges to install the libraries that Augscope is compared with.")


@contextmanager
def judging(script, scratch):
    """Gives a function that calls those of `script` by name, in one process, since the libraries are slow to import."""
    require_judges()
    homes = {"YOLO_CONFIG_DIR": str(scratch), "HF_HOME": str(scratch), "KERAS_HOME": str(scratch)}
    words = [JUDGES / "bin/python", "-P", Path(__file__).with_name("judge.py"), script]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, env=os.environ | OFFLINE | homes, cwd=scratch, **pipes) as process:

        def call(name, *arguments):
            pickle.dump((name, [str(one) if isinstance(one, Path) else one for one in arguments]), process.stdin)
            process.stdin.flush()
            failure, answer = pickle.load(process.stdout)
            assert failure is None, failure
            return answer

        yield call
