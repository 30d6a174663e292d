"""Every preset still gives what release 1.0.0 gave. A later release may add keys, and may change no value."""

import json
from pathlib import Path

import pytest

from tests.release.recording import record

RECORDED = list(map(json.loads, Path(__file__).with_name("1.0.0.jsonl").read_text("utf-8").splitlines()))
CORRECTED = {"coco": ("instance_masks", "image/object/mask"), "yolo": ("instance_masks",)}
"""That release filled COCO's polygons unlike pycocotools, and YOLO's not at all. tests/formats has the right masks."""


def assert_holds(now, then, where, corrected):
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, where
            if key not in corrected:
                assert_holds(now[key], value, f"{where}/{key}", corrected)
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for number, value in enumerate(then):
            assert_holds(now[number], value, f"{where}/{number}", corrected)
    else:
        assert now == (pytest.approx(then, abs=1e-4) if isinstance(then, float) else then), where


@pytest.mark.parametrize("recorded", RECORDED, ids=lambda recorded: f"{recorded['set']}-{recorded['preset']}")
def test_a_preset_gives_what_it_gave(recorded, tmp_path):
    now = record(recorded["set"], recorded["preset"], tmp_path)
    for part in ("samples", "export"):
        assert_holds(now[part], recorded[part], part, CORRECTED.get(recorded["set"], ()))
