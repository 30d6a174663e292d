"""A user's own ops, and those of Albumentations."""

import hashlib
import json
import os
import pickle
import subprocess
import sys
import zlib
from typing import Annotated, Literal

import numpy as np
import pytest

import augment
from augment import AugscopeError, Pipeline, Sample, open_dataset
from augment.export.job import Job
from augment.jobs.background import BackgroundJob
from augment.jobs.export import ExportRequest
from augment.ops.added import own_files, wrapped
from augment.pipeline.added_code import code_of, with_current_code
from augment.pipeline.apply import each_stage
from augment.pipeline.pipeline import plan_of
from augment.pipeline.reference import describe_own_ops
from augment.storage.source import Source
from tests.making import OWN_OPS_FILE, augscope, command, folder_of, photo, pipeline_of

pytestmark = pytest.mark.usefixtures("own_ops")
SAMPLE = Sample(photo(), [[0.1, 0.2, 0.5, 0.6]])
CONFIG = "steps: [{op: resize, height: 8, width: 8}, {op: exposure, gain: 0.5}]"


def saved(path, text):
    """With a time of its own, however soon after the last."""
    path.write_text(text)
    os.utime(path, ns=(0, zlib.crc32(text.encode())))
    return str(path)


def test_a_plain_function_gets_controls_draws_and_a_config():
    @augment.op
    def speckle(
        image,
        rng,
        amount: Annotated[float, augment.Number("How much.", slider=(0, 1))] = 0.1,
        times=2,
        span=(0.5, 1.5),
        way: Literal["add", "take"] = "add",
        grey: bool = False,
    ):
        """Add noise.

        More words."""
        return image + amount * times * rng.random(image.shape)

    (described,) = describe_own_ops()
    assert described["summary"] == "Add noise."
    assert [each["type"] for each in described["parameters"].values()] == ["number", "number", "pair", "name", "flag"]
    pipeline = Pipeline.from_config(pipeline_of({"op": "speckle", "amount": [0.1, 0.2], "times": [1, 3]}).to_config())
    first, again, other = (pipeline(SAMPLE, copy) for copy in (0, 0, 1))
    assert np.array_equal(first.image, again.image)
    assert not np.array_equal(first.image, other.image)
    assert (first.image.dtype, first.boxes.tolist()) == (np.float32, SAMPLE.boxes.tolist())


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return image / gain.nothing", r"step 1 \(exposure\): in ops.py, line 9: AttributeError: 'float'"),
        ("image * gain", r"ops.py, line 6: exposure returned nothing"),
        ("return image[1:]", r"shape \(48, 64, 3\) into \(47, 64, 3\)"),
        ("return (image * 255).astype('uint8')", "returned uint8. Return floats"),
        ("return image * 255", "returned values up to 2"),
        ("return image * float('nan')", "NaN"),
        ("raise SystemExit(3)", "ops.py, line 9: SystemExit"),
    ],
)
def test_a_fault_in_an_op_names_its_place(tmp_path, body, words):
    own_files.load([saved(tmp_path / "ops.py", OWN_OPS_FILE.replace("return image * gain", body))])
    with pytest.raises(AugscopeError, match=words):
        pipeline_of({"op": "exposure"})(SAMPLE)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("image * gain", "image *", "ops.py, line 9: SyntaxError"),
        ("import augment", "import augmnet", "ops.py, line 3: ModuleNotFoundError"),
        ("def exposure", "def hue", "line 6: the op hue has the name of one of Augscope's"),
        (" = 1.5", "", 'needs a default for "gain"'),
        ("gain:", "p:", "Every step has its own chance"),
        ("(0, 4)", "4", "two ends of the slider"),
        ("@augment.op", "", "ops.py has no op"),
    ],
)
def test_a_fault_in_the_file_names_its_place(tmp_path, old, new, words):
    with pytest.raises(AugscopeError, match=words):
        own_files.load([saved(tmp_path / "ops.py", OWN_OPS_FILE.replace(old, new))])
    assert describe_own_ops() == []


def test_a_saved_file_takes_over_unless_it_is_broken(tmp_path):
    def mean():
        return with_current_code(pipeline)(Sample(np.ones((2, 2, 1), np.float32))).image.mean()

    own_files.load([saved(tmp_path / "ops.py", OWN_OPS_FILE)])
    pipeline = pipeline_of({"op": "exposure", "gain": 3})
    saved(tmp_path / "ops.py", OWN_OPS_FILE.replace("1.5)", "1.5, more=2)").replace("* gain", "* gain + more"))
    assert (own_files.reload_saved().problems, mean()) == ([], 5)
    saved(tmp_path / "ops.py", OWN_OPS_FILE + "oops")
    assert (own_files.reload_saved().problems[0][:26], mean()) == ("ops.py, line 10: NameError", 5)
    saved(tmp_path / "ops.py", OWN_OPS_FILE.replace("gain", "factor"))
    assert (own_files.reload_saved().problems, mean()) == ([], 1.5)
    saved(tmp_path / "ops.py", OWN_OPS_FILE.replace("exposure", "renamed"))
    own_files.reload_saved()
    with pytest.raises(AugscopeError, match="no longer has this op"):
        mean()


def test_a_preview_gives_an_op_the_real_size():
    @augment.op
    def corner(image, side=50):
        image[:side, :side] = 1
        return image

    plan = plan_of(pipeline_of({"op": "corner"}), Sample(np.zeros((200, 200, 1), np.uint8)))
    ((_, planes),) = each_stage(plan, Sample(np.zeros((20, 20, 1), np.uint8)), 20)
    assert (planes.shape, planes.mean()) == ((1, 20, 20), pytest.approx(1 / 16))


def halved(folder):
    expected = pipeline_of({"op": "resize", "height": 8, "width": 8})(open_dataset("sample:photos")[0]).image / 2
    np.testing.assert_allclose(open_dataset(folder)[0].image, expected, atol=1e-6)


def test_the_commands_run_it_and_an_export_records_its_code(tmp_path):
    folder_of(tmp_path, {"ops.py": OWN_OPS_FILE + "print('hello')\n", "p.yaml": CONFIG})
    words, export = (
        ("--pipeline", "p.yaml", "--ops", "ops.py"),
        ("export", "sample:photos", "out", "--encoding", "float32"),
    )
    assert "--ops" in augscope(*export, *words[:2], cwd=tmp_path, status=2).stderr
    augscope(*export, *words, cwd=tmp_path)
    halved(tmp_path / "out")
    digest = hashlib.sha256((tmp_path / "ops.py").read_bytes()).hexdigest()
    code = json.loads((tmp_path / "out/manifest.json").read_text())["code"]
    assert code == {"exposure": {"origin": "ops.py", "version": digest}}
    stats = json.loads(augscope("stats", "sample:photos", *words, "--draws", 8, "--json", cwd=tmp_path).stdout)
    assert stats["after"]["mean"][0] == pytest.approx(stats["before"]["mean"][0] / 2, rel=0.1)
    assert "exposure(gain)" in augscope("ops", *words[2:], cwd=tmp_path).stdout
    refusal = augscope("codegen", *words[1:], cwd=tmp_path, status=2).stderr
    assert "step 2 (exposure): this op has no TensorFlow form, since it is Python code from ops.py" in refusal

    again = "export", "--job", "out/manifest.json", "again"
    assert "is not an op" in augscope(*again, cwd=tmp_path, status=2).stderr  # A manifest runs no code.
    (tmp_path / "ops.py").write_text(OWN_OPS_FILE)
    assert "is not the one that out/manifest.json records" in augscope(*again, *words[2:], cwd=tmp_path).stderr


def test_a_child_job_runs_the_code_that_its_parent_has(tmp_path):
    own_files.load([saved(tmp_path / "ops.py", OWN_OPS_FILE)])
    (tmp_path / "ops.py").write_text("broken since")
    pipeline, source = (
        pipeline_of({"op": "resize", "height": 8, "width": 8}, {"op": "exposure", "gain": 0.5}),
        Source("sample:photos"),
    )
    job = Job(source=source, pipeline=pipeline.to_config(), encoding="float32")
    started = BackgroundJob(
        ExportRequest(source=source, code=code_of(pipeline), job=job, out=str(tmp_path / "out"))
    ).start()
    assert (started.wait(120), started.failure) == (True, None)
    halved(tmp_path / "out")
    assert "return image" not in json.dumps(started.stored())


@pytest.fixture(scope="module")
def wrapped_ops():
    return wrapped.available_ops() or pytest.skip('Install the extra "albumentations".')


def test_every_wrapped_transform_is_saved_and_seeded(wrapped_ops):
    assert len(wrapped_ops) > 50
    sample, varied = Sample(photo(96, 96)), 0
    for declared in wrapped_ops.values():
        pipeline = Pipeline.from_config(json.loads(json.dumps(pipeline_of(declared.new_step()).to_config())))
        first, again, other = (pipeline(sample, copy).image for copy in (0, 0, 1))
        assert np.array_equal(first, again), declared.name
        varied += not np.array_equal(first, other)
    assert varied > 40


def test_a_wrapped_transform_gives_the_librarys_pixels(wrapped_ops):
    import albumentations

    ours = pipeline_of({"op": "albumentations.MedianBlur", "blur_limit": [5, 5]})(SAMPLE).image
    np.testing.assert_allclose(ours * 255, albumentations.MedianBlur((5, 5), p=1)(image=photo())["image"], atol=1e-4)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"op": "albumentations.randomfog"}, 'Did you mean "RandomFog"'),
        ({"op": "albumentations.Rotate"}, "changes only pixels"),
        ({"op": "albumentations.Lambda"}, "changes only pixels"),
        ({"op": "albumentations.load"}, "changes only pixels"),
        ({"op": "albumentations.TextImage"}, "cannot be a step"),
        ({"op": "albumentations.RandomFog", "alpha_coef": 3}, "alpha_coef: Input should be less"),
        ({"op": "albumentations.ZoomBlur", "step_factor": [1e-5, 1e-5]}, "must be between"),
        ({"op": "albumentations.Blur", "blur_limit": [3, 999_999]}, "must be between"),
    ],
)
def test_a_wrapped_step_names_only_what_the_library_offers(wrapped_ops, step, words):
    with pytest.raises(AugscopeError, match=words):
        pipeline_of(step)


def test_a_wrapped_step_runs_in_a_fresh_process(wrapped_ops):
    script = "import pickle, sys; pipeline, sample = pickle.load(sys.stdin.buffer); print(pipeline(sample).image.sum())"
    pipeline = pipeline_of({"op": "albumentations.RandomFog"})
    done = subprocess.run([sys.executable, "-c", script], input=pickle.dumps((pipeline, SAMPLE)), capture_output=True)
    assert done.stdout.decode().strip() == str(pipeline(SAMPLE).image.sum())


def test_a_file_that_an_op_leaves_open_is_flushed_when_the_command_ends(tmp_path):
    code = f"{OWN_OPS_FILE}\nlog = open('log', 'w')\nlog.write('kept')\n"
    (tmp_path / "ops.py").write_text(code)
    subprocess.run(command("ops", "--ops", "ops.py"), cwd=tmp_path, capture_output=True, check=True)
    assert (tmp_path / "log").read_text() == "kept"
