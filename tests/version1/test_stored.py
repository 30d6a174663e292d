"""What users stored with version 1. Every later release opens these files, which never change, and draws the same.

Where they hold numbers, TensorFlow gave them or is asked again here.
"""

import json
import shutil
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
import yaml

from augment import Pipeline, open_dataset
from augment.core import random
from augment.datasets.checks.scan import check
from augment.datasets.record_set import Address
from augment.datasets.source import Source
from augment.export.trace import origin_of
from augment.pipeline.codegen import generate
from augment.ui.links import read_link
from tests.making import augscope, load_module, open_records
from tfrecord_io import Example, read_records

HERE = Path(__file__).parent
CONFIG = yaml.safe_load((HERE / "pipeline.yaml").read_text("utf-8"))
MANIFEST = json.loads((HERE / "export/manifest.json").read_text("utf-8"))


def holds(now, then):
    """Later releases may add keys, and change no value."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    return len(now) == len(then) and all(map(holds, now, then)) if isinstance(then, list) else now == then


def test_the_config_keeps_every_op_value_and_id():
    assert holds(Pipeline.load(HERE / "pipeline.yaml").to_config(), CONFIG)


def test_a_config_that_leaves_out_ids_and_defaults_still_gets_the_same_ones():
    assert holds(Pipeline.load(HERE / "pipeline-short.yaml").to_config(), CONFIG)


def test_each_preset_is_what_it_was():
    for name, config in json.loads((HERE / "presets.json").read_text("utf-8")).items():
        assert holds(Pipeline.load(name).to_config(), config), name


def test_a_later_manifest_is_not_misread(tmp_path):
    shutil.copytree(HERE / "export", tmp_path / "in")
    (tmp_path / "in/manifest.json").write_text(json.dumps(MANIFEST | {"version": 99}))
    for words in (["inspect", tmp_path / "in"], ["export", "--job", tmp_path / "in/manifest.json", tmp_path / "out"]):
        assert "Upgrade" in augscope(*words, status=2).stderr


def test_every_op_draws_the_pixels_that_tensorflow_drew():
    sample, expected = open_dataset("sample:photos")[0], np.load(HERE / "pixels.npz")
    for entry in CONFIG["steps"]:
        pipeline = Pipeline.from_config(CONFIG | {"steps": [*CONFIG["eval_steps"], entry]})
        np.testing.assert_allclose(pipeline(sample, 2).image, expected[entry["id"]], atol=1e-4, err_msg=entry["id"])


@pytest.mark.parametrize("vector", json.loads((HERE / "random.json").read_text("utf-8")), ids=lambda v: v["step"])
def test_the_random_stream(vector):
    key = random.record_key(vector["seed"], vector["index"], vector["copy"])
    pair = key, random.salt(vector["step"], vector["parameter"])
    assert list(pair) == vector["pair"]
    assert random.words(*pair, 5).tolist() == vector["words"]
    assert (random.uniform(*pair, 0.0, 1.0), random.below(*pair, 1000)) == (vector["uniform"], vector["below_1000"])


def test_the_link():
    link = read_link(dict(parse_qsl(urlsplit((HERE / "link.txt").read_text("utf-8").strip()).query)))
    source = Source("sample:digits", shape=(28, 28, 1), range=(0, 255), map={"image": "image_raw"})
    assert (link.source, link.address, link.copy, link.lesson) == (source, Address(0, 7), 3, "colour")
    assert holds(link.pipeline.to_config(), CONFIG)


def test_the_export_opens_whole_and_holds_tensorflows_pixels(tf):
    exported, source = open_records(HERE / "export"), open_dataset("sample:photos")
    assert (len(exported), check(exported).faults) == (MANIFEST["records"], [])
    module = load_module(generate(Pipeline.load(HERE / "export/pipeline.yaml")))
    for address in exported.addresses():
        origin, sample = origin_of(exported, address), exported.sample(address)
        before = source[origin.record_index]
        boxes = np.float32([[0.25, 0.25, 0.75, 0.5]]) if origin.record_index == 1 else before.boxes
        steps = module["prepare_eval" if origin.output == "validation" else "augment"]
        theirs = steps({"image": before.image, "boxes": boxes}, origin.record_index, origin.copy)
        np.testing.assert_allclose(sample.image / 255, theirs["image"], atol=1 / 255)
        np.testing.assert_allclose(sample.boxes, theirs["boxes"], atol=1e-6)


@pytest.mark.parametrize("job", ["job.json", "export/manifest.json"])
def test_the_job_writes_the_same_records_in_the_same_order(tmp_path, job):
    augscope("export", "--job", HERE / job, tmp_path / "out")
    for shard in MANIFEST["shards"]:
        now, then = (read_records(folder / shard["name"]) for folder in (tmp_path / "out", HERE / "export"))
        assert list(map(Example.parse, now)) == list(map(Example.parse, then))
    written = json.loads((tmp_path / "out/manifest.json").read_text("utf-8"))
    assert written.keys() >= MANIFEST.keys()
    assert written["shards"][0].keys() >= MANIFEST["shards"][0].keys()
    assert all(holds(written[key], MANIFEST[key]) for key in ("format", "job", "records", "held_out", "schema"))
