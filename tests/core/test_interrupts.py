"""An interrupt stops the work even if it lands where Python drops exceptions."""

import json
import subprocess
import sys

import pytest

from augment.jobs.events import parse_event
from augment.storage.source import Source
from tests.making import export_request

PLACES = {"callback": "ctypes.CFUNCTYPE(None)(act)()", "finaliser": "weakref.finalize(set(), act)"}
BEFORE_A_SHARD = """
import ctypes, runpy, signal, time, weakref
from augment.export import shards

signal.signal(signal.SIGINT, signal.{on_sigint})
write_shard = shards.write_shard

def act():
    {act}

def write_late(*arguments):
    {place}
    time.sleep({seconds})
    return write_shard(*arguments)

shards.write_shard = write_late
runpy.run_module("{module}", run_name="__main__")
"""


def run(module, *words, act, place="callback", on_sigint="SIG_IGN", seconds=3600, stdin=""):
    """The wait outlasts the timeout, so the interrupt must end it."""
    code = BEFORE_A_SHARD.format(module=module, act=act, place=PLACES[place], on_sigint=on_sigint, seconds=seconds)
    return subprocess.run(
        [sys.executable, "-c", code, *words], input=stdin, capture_output=True, text=True, timeout=300
    )


def export(out, **how):
    return run("augment.cli", "export", "sample:photos", out, "--pipeline", "eval", **how)


@pytest.mark.parametrize(
    ("stop", "on_sigint", "place"), [("SIGINT", "default_int_handler", "callback"), ("SIGTERM", "SIG_IGN", "finaliser")]
)
def test_the_command_stops_without_a_traceback(tmp_path, stop, on_sigint, place):
    done = export(tmp_path, act=f"signal.raise_signal(signal.{stop})", on_sigint=on_sigint, place=place)
    assert done.returncode == 1
    assert "Interrupted." in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "manifest.json").exists()


def test_a_cancelled_job_stops(tmp_path):
    request = json.dumps(export_request(Source("sample:photos"), tmp_path).model_dump())
    done = run("augment.jobs.child", act="signal.raise_signal(signal.SIGTERM)", stdin=request)
    assert not (tmp_path / "manifest.json").exists()
    assert "Interrupted." in parse_event(done.stdout.splitlines()[-1]).message.text


def test_any_other_dropped_error_is_still_printed_and_stops_nothing(tmp_path):
    done = export(tmp_path, act="1 / 0", seconds=0.2)
    assert done.returncode == 0
    assert "ZeroDivisionError" in done.stderr
