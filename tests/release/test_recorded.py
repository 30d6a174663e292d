"""Every preset still gives what release 1.0.0 gave. A later release may add keys, and may change no value."""

import json
from pathlib import Path

import pytest

from tests.release.recording import record

RECORDED = list(map(json.loads, Path(__file__).with_name("1.0.0.jsonl").read_text("utf-8").splitlines()))


def assert_holds(now, then, where):
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, where
            assert_holds(now[key], value, f"{where}/{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for number, value in enumerate(then):
            assert_holds(now[number], value, f"{where}/{number}")
    else:
        assert now == (pytest.approx(then, abs=1e-4) if isinstance(then, float) else then), where


@pytest.mark.parametrize("recorded", RECORDED, ids=lambda recorded: f"{recorded['set']}-{recorded['preset']}")
def test_a_preset_gives_what_it_gave(recorded, tmp_path):
    now = record(recorded["set"], recorded["preset"], tmp_path)
    for part in ("samples", "export"):
        assert_holds(now[part], recorded[part], part)
