import json
from dataclasses import fields

import numpy as np
import pytest
from typer.testing import CliRunner

from augment.cli.main import app
from augment.cli.source_options import SourceOptions
from augment.export.job import load_job
from augment.flags import source_flags
from augment.storage.source import Source
from tests.making import TUTORIAL_BOXES, augscope, detection_record, load_module, photo, write_records


def test_inspect_describes_the_source_and_one_record(tmp_path):
    path = write_records(tmp_path / "a.record", [detection_record(n) for n in range(3)], "zlib")
    found = json.loads(augscope("inspect", path, "--record", 2, "--json").stdout)
    assert (found["records"], found["compression"], found["features"]["image/encoded"]["kind"]) == (
        3,
        "zlib",
        "bytes",
    )
    assert (
        found["record"].items()
        >= {
            "name": "2.jpg",
            "height": 48,
            "width": 64,
            "channels": 3,
            "label": None,
            "has_mask": False,
        }.items()
    )
    assert found["record"]["boxes"] == TUTORIAL_BOXES.astype(float).round(6).tolist()


def test_records_with_no_image_show_as_a_table(tmp_path):
    for i in range(2):
        write_records(tmp_path / f"data.tfrecords-0000{i}-of-00002", [{"i": i, "j": j} for j in range(2)])
    assert json.loads(augscope("inspect", tmp_path / "data.tfrecords@2", "--json").stdout)["record"] is None
    assert augscope("inspect", tmp_path / "data.*", "--record", 2).stdout.endswith("i  int64  1  1\n  j  int64  1  0\n")


def test_a_name_cannot_drive_the_terminal(tmp_path):
    path = write_records(tmp_path / "a.record", [detection_record(**{"image/object/class/text": ["\x1b[2J", "b"]})])
    assert "\x1b" not in augscope("inspect", path).stdout


def test_ops_lists_the_catalogue():
    listed = {op["name"]: op for op in json.loads(augscope("ops", "--json").stdout)}
    assert list(listed["resize"]["parameters"]) == ["height", "width", "method", "antialias", "legacy"]
    assert "distorted_crop(min_object_covered" in augscope("ops").stdout


def test_codegen_prints_a_module_that_runs(tf):
    assert load_module(augscope("codegen", "eval").stdout)["augment"]({"image": photo()}, 0)["image"].shape == (
        299,
        299,
        3,
    )


def test_the_seed_flag_changes_the_draws_and_is_saved(tmp_path):
    for seed in (0, 7):
        augscope("export", "sample:photos", tmp_path / str(seed), "--pipeline", "cifar", "--seed", seed)
    assert "seed: 7" in (tmp_path / "7/pipeline.yaml").read_text()
    assert len({path.read_bytes() for path in tmp_path.glob("*/data*")}) == 2


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("inspect absent", 2, "nothing at absent"),
        ("inspect sample:photos --record 8", 2, "8 records"),
        ("inspect sample:digits --shape 28", 2, "such as 28,28,1"),
        ("export sample:photos out --pipeline inseption", 2, 'Did you mean "inception"'),
        ("export sample:photos out --copies 0", 2, "--copies"),
        ("export sample:photos out --encoding tiff", 2, "float32"),
        ("export sample:photos", 2, "OUT"),
        ("export sample:digits out --pipeline big.yaml", 1, "record 0: step 1 (random_crop): a crop 99 high"),
        ("export --job big.yaml", 2, "not JSON"),
        ("repair sample:photos out --fix scale", 2, "scale-boxes"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(tmp_path, arguments, status, message):
    (tmp_path / "big.yaml").write_text("steps: [{op: random_crop, height: 99, width: 9}]")
    done = augscope(*arguments.split(), status=status, cwd=tmp_path)
    assert (done.stdout, done.stderr.count("\n"), (tmp_path / "out").exists()) == ("", 1, False)
    assert message in done.stderr


@pytest.mark.parametrize("name", ["open", "inspect", "check", "repair", "export", "codegen", "stats", "trial"])
def test_every_command_that_takes_a_source_has_every_source_option(name):
    listed = CliRunner().invoke(app, [name, "--help"]).output
    assert [field.name for field in fields(SourceOptions) if f"--{field.name.replace('_', '-')} " not in listed] == []


def test_the_flags_shown_for_a_source_open_that_source(tmp_path):
    path = write_records(tmp_path / "train.record", [{"a=b": np.linspace(-1, 1, 24)}])
    source = Source(str(path), "train", (4, 6, 1), (-1, 1), {"image": "a=b"})
    augscope("export", path, tmp_path / "out", *source_flags(source))
    assert load_job(str(tmp_path / "out/manifest.json")).source == source


def test_a_bad_value_is_named_by_its_flag(tmp_path):
    for size in (0, "inf"):
        refusal = augscope("export", "sample:photos", tmp_path / "out", "--shard-megabytes", size, status=2).stderr
        assert refusal.startswith("Error: --shard-megabytes: ")


def test_of_two_maps_for_one_role_the_last_is_used_with_a_warning():
    done = augscope("inspect", "sample:digits", "--map", "label=label", "--map", "label=pixels", "--json")
    assert json.loads(done.stdout)["record"]["label"] == 28 * 28
    assert '"pixels" is used, and not "label"' in done.stderr


@pytest.mark.parametrize(
    "words",
    [
        "import train.py:steps --output",
        "codegen train.py:steps --output",
        "stats sample:photos --pipeline train.py:steps --report",
        "advise sample:photos --pipeline train.py:steps --pictures",
    ],
)
def test_no_command_writes_over_the_script_that_holds_its_pipeline(tmp_path, words):
    (tmp_path / "train.py").write_text(script := "steps = {'steps': [{'op': 'invert'}]}")
    refusal = augscope(*words.split(), "train.py", status=2, cwd=tmp_path).stderr
    assert f"would be lost. Give {words.split()[-1]} another name" in refusal
    assert (tmp_path / "train.py").read_text() == script


@pytest.mark.parametrize("ends", ["0,1e39", "0,1e-50", "1,1.00000001"])
def test_a_range_that_float32_cannot_hold_is_refused(ends):
    assert "float32, which cannot span" in augscope("inspect", "sample:digits", "--range", ends, status=2).stderr
