"""Telling whose pipeline something is, the report, bad input, and the commands."""

import json
import sys
from collections import Counter

import pytest
import yaml

import augment
from augment import AugscopeError, Pipeline, open_dataset
from augment.interop.importing.sources import read_bytes, read_named, read_object, read_text
from augment.interop.ultralytics_settings import hyperparameters
from augment.ops.added import wrapped
from tests.making import OWN_OPS_FILE, augscope, folder_of, pipeline_of

ARGS = "task: detect\nimgsz: 320\ndegrees: 10.0\nmosaic: 1.0\nerasing: 0.4\nfliplr: 0.5\nlr0: 0.01\n"
FLIP = {"__class_fullname__": "HorizontalFlip", "p": 0.5}


def saved(*transforms, version="2.0.8"):
    whole = {"__class_fullname__": "Compose", "p": 1.0, "transforms": list(transforms)}
    return json.dumps({"__version__": version, "transform": whole})


def lines(text):
    return {line.name: line for line in read_text(text, "it").report.steps}


def test_ultralytics_report_says_what_runs_unasked_and_what_never_runs():
    found = lines(ARGS + "mosiac: 0.5\n")
    assert all("You did not write it" in found[name].note for name in ("Blur", "CLAHE", "scale", "hsv_h", "box filter"))
    assert found["degrees"][1:] == ("exact", "")
    assert found["erasing"][1:] == ("dropped", "It never runs: it is for classifying only.")
    assert 'Did you mean "mosaic"' in found["mosiac"].note
    assert 'Did you mean "scale"' in lines(ARGS + "scael: 0.9")["scael"].note
    assert "Blur" not in lines(ARGS + "augmentations: []")
    assert "rect switches it off" in lines(ARGS + "rect: true")["mosaic"].note


def test_timms_report_says_that_the_jitter_is_ignored_and_what_was_guessed():
    found = lines("model: vit_base_patch16_384\naa: rand-m9-mstd0.5-inc1\ncolor_jitter: 0.4\nsmoothing: 0.1\n")
    assert found["color_jitter"][1:] == ("dropped", "It never runs: timm ignores it when aa is set.")
    assert "384 is a guess" in found["img_size"].note
    assert found["smoothing"].status == "dropped"


def test_an_unknown_transform_or_argument_is_reported_by_name(monkeypatch):
    monkeypatch.setattr(wrapped, "available_ops", dict)
    unknown = [{"__class_fullname__": name} for name in ("Frobnicate", "my.module.HorizontalFlip", "RandomFog")]
    found = lines(saved(FLIP | {"vigour": 3}, *unknown))
    assert [line.status for line in found.values()] == ["approximate", "dropped", "dropped", "dropped"]
    assert "vigour" in found["HorizontalFlip"].note
    assert "wrapped if Albumentations 2 is installed" in found["RandomFog"].note


def test_code_is_read_with_its_constants_and_never_run(tmp_path):
    code = f"""
        import os
        os.mkdir({str(tmp_path / "ran")!r})
        class CFG:
            size = 2 * 16
        stats = ((0.5,), (0.25,))
        normalize = transforms.Normalize(*stats)
        colour = transforms.Compose([transforms.RandomInvert(1)])
        train = transforms.Compose([transforms.Resize((CFG.size, CFG.size)), colour, os.mkdir("ran"), normalize])
        test = transforms.Compose([normalize])
    """
    pipeline, report = read_text(code, "train.py")
    assert [(step.op, *list(step.values.values())[:1]) for step in pipeline.steps] == [
        ("resize", 32),
        ("invert",),
        ("normalize", (0.5,)),
    ]
    assert report.steps[3][:2] == ("mkdir", "dropped")
    assert "holds 2 pipelines" in report.notes[0]
    assert list(tmp_path.iterdir()) == []


def test_bare_names_are_those_of_the_library_that_is_imported():
    code = "Compose([RandomCrop(64, 32), Normalize(0.5, 0.5)])"
    assert read_text(f"from albumentations import *\n{code}", "it").pipeline.steps[0].values == {
        "height": 64,
        "width": 32,
    }
    assert "several libraries" in read_text(code, "it").report.notes[0]


def test_steps_that_cannot_run_or_disagree_are_not_called_exact():
    assert {line.status for line in lines("Compose([RandomApply([RandomInvert()], p=0)])").values()} == {"dropped"}
    assert "which is 255" in lines("A.Compose([A.Rotate(fill_mask=255), A.PadIfNeeded()])")["PadIfNeeded"].note
    signed = "keras.Sequential([Rescaling(1 / 127.5, -1), AutoContrast(value_range=(-1, 1))])"
    assert lines(signed)["AutoContrast"].status == "approximate"


def test_a_config_of_our_own_is_never_taken_for_anothers():
    assert read_text('{steps: [{op: invert, id: "RandomFlip(h)"}]}  # image_resizer { }', "it").report is None


@pytest.mark.parametrize(
    "printed",
    [
        "Compose(\n    RandomHorizontalFlip(p=0.25)\n    RandomVerticalFlip(p=0.5)\n)",
        # The older torchvision closes an inner container at the start of a line.
        "Compose(\n    Compose(\n    RandomHorizontalFlip(p=0.25)\n)\n    RandomVerticalFlip(p=0.5)\n)",
        "Compose([\n  HorizontalFlip(p=0.25),\n  VerticalFlip(p=0.5),\n], p=1.0, bbox_params=None)",
    ],
)
@pytest.mark.parametrize(
    "around", ["Using cuda\n{}", "{}\nFound 160 images", "$ python train.py\nTransform: {}\nEpoch 1"]
)
def test_other_lines_that_a_script_prints_are_passed_over(printed, around):
    steps = read_text(around.format(printed), "it").pipeline.steps
    assert [(step.op, step.p) for step in steps] == [("flip_left_right", 0.25), ("flip_up_down", 0.5)]


def test_numpys_printing_is_read():
    printed = "Compose(\n    ToTensor()\n    Normalize(mean=[0.5  0.25 0.125], std=[np.float64(0.5)])\n)"
    assert read_text(printed, "it").pipeline.steps[0].values == {"mean": (0.5, 0.25, 0.125), "std": (0.5,)}


def test_no_saved_file_imports_anything():
    for text in (saved({"__class_fullname__": "this.s"}), '[{"class_name": "RandomFlip", "module": "this"}]'):
        read_text(text, "it")
    with pytest.raises(AugscopeError):
        read_text("imgsz: !!python/module:this", "it")
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (saved(FLIP, version="7.1.0"), 'it: Albumentations "7.1.0" is a version'),
        (
            saved({"__class_fullname__": "Resize", "height": "tall", "width": 3}),
            'it: Resize: "height" must be a number',
        ),
        (saved({"__class_fullname__": "Resize"}), "it: Resize: missing a required argument: 'height'"),
        (saved({"p": 1}), 'no "__class_fullname__"'),
        ("imgsz: 640\ndegrees: ten\n", 'it: "degrees" must be a number, not "ten"'),
        ("imgsz: 640\nfliplr: 0,5\n", "decimals with a point"),
        ("task: detcet\nimgsz: 640\n", 'Did you mean "detect"'),
        ("imgsz: 640\nhyp: data/hyp.scratch.yaml\n", "only names its hyperparameters"),
        ("aa: rand-x9\n", '"x9" is no part'),
        ("train_config {\n data_augmentation_options {\n random_horizontal_flip {\n}", "it, line 4"),
        ("Compose([Resize(SIZE)])", 'value of "SIZE"'),
        ("ts = [Resize(8)]\nts.append(RandomInvert())\nCompose(ts)", 'value of "ts"'),
        ("m = Sequential([RandomFlip()])\nm.add(RandomZoom(0.1))", 'value of "m"'),
        ("image_resizer" + " " * 900_000 + "x", "is no pipeline"),
        (f"big = foo[{'1,' * 20_000}]\nA.Compose([A.Blur([{'big,' * 2000}])])", "value of"),
        ("Compose([Resize(32)", "up to its last bracket"),
        ("Compose(" + "[" * 5000, "it"),
        (
            "a=[1,1]\n"
            + "".join(f"{'a' * (n + 1)}=[{'a' * n},{'a' * n}]\n" for n in range(1, 40))
            + f"Compose({'a' * 40})",
            "values",
        ),
        ("a = b\nb = a\nCompose(a)", "nested too deeply"),
        (f"Compose([0x{'f' * 5000}()])", "line 1: a number is too large"),
        ("RandomHorizontalFlip()\nRandomRotation(10)", "Give the whole of one Compose"),
        ("A.Compose([A.Normalize((0.5,) * 3.0)])", "value of"),
        ("A.Compose([A.Rotate(limit=int(Chance()))])", "Rotate"),
        ("names: [cat]\ntrain: images\n", "is no pipeline of Albumentations"),
        (saved(FLIP | {"p": None}), 'HorizontalFlip: "p" must be a number'),
        (" \n", "it is empty"),
        (OWN_OPS_FILE, "holds ops of your own"),
        ("just words", "is no pipeline of Albumentations"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_names_the_file_the_place_and_the_cause(text, words):
    with pytest.raises(AugscopeError, match=words):
        read_text(text, "it")


@pytest.mark.parametrize("text", [ARGS, saved(FLIP), "Compose(\n    RandomHorizontalFlip(p=0.5)\n    ToTensor()\n)"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_the_same(text, encoding):
    assert read_bytes(text.replace("\n", "\r\n").encode(encoding), "it") == read_text(text, "it")


def test_a_fence_of_markdown_and_an_exponent_are_read():
    assert read_text(f"```yaml\n{ARGS}```\n", "it") == read_text(ARGS, "it")
    turn = {"__class_fullname__": "Rotate", "p": 1, "limit": [1e-05, 1e-05]}
    assert read_text(saved(turn), "it").pipeline.steps[0].values["degrees"] == 1e-5


@pytest.mark.parametrize(
    "command",
    [
        "yolo detect train data=a.yaml \\\n imgsz=320 scale=0.2",
        "size = 320\nYOLO('a.pt').train(data=DATA, imgsz=size, scale=0.2)",
    ],
)
def test_a_training_command_is_read_as_its_settings(command):
    assert read_text(command, "it").pipeline == read_text("imgsz: 320\nscale: 0.2", "it").pipeline


def test_a_repeated_number_is_read_and_a_slip_gets_a_hint():
    pipeline, report = read_text(
        "transforms.Compose([RandomHorizontalFlp(), ToTensor(), Normalize([0.5] * 3, [2] * 3)])", "it"
    )
    assert pipeline.steps[0].values == {"mean": (0.5, 0.5, 0.5), "std": (2, 2, 2)}
    assert 'Did you mean "RandomHorizontalFlip"' in report.steps[0].note


def test_import_pipeline_takes_a_path_a_text_and_a_dict_and_warns_of_surprises(tmp_path):
    (tmp_path / "args.yaml").write_text(ARGS)
    with pytest.warns(UserWarning, match=r"(?s)Imported from Ultralytics.*erasing \(dropped\)"):
        found = [augment.import_pipeline(each) for each in (tmp_path / "args.yaml", ARGS, yaml.safe_load(ARGS))]
    assert found[0] == found[1] == found[2]
    with pytest.raises(AugscopeError, match="import_pipeline"):
        Pipeline.load(tmp_path / "args.yaml")
    with pytest.raises(AugscopeError, match="is a int, and no pipeline"):
        augment.import_pipeline(3)


def test_the_command_prints_or_writes_a_config_with_its_report(tmp_path):
    folder_of(tmp_path, {"args.yaml": ARGS})
    as_json = json.loads(augscope("import", "args.yaml", "--json", cwd=tmp_path).stdout)
    assert {tuple(step) for step in as_json["steps"]} == {("name", "status", "note")}
    printed = augscope("import", "args.yaml", cwd=tmp_path).stdout
    assert "# From Ultralytics" in printed
    assert "erasing" in augscope("import", "args.yaml", "--output", "p.yaml", cwd=tmp_path).stdout
    assert yaml.safe_load(printed) == as_json["config"] == Pipeline.load(tmp_path / "p.yaml").to_config()
    assert "would be lost" in augscope("import", "args.yaml", "--output", "./args.yaml", cwd=tmp_path, status=2).stderr
    back = augscope("codegen", "args.yaml", "--to", "ultralytics", cwd=tmp_path)
    assert "args.yaml is from Ultralytics" in back.stderr
    assert yaml.safe_load(back.stdout)["degrees"] == 10


def test_the_command_runs_a_file_only_when_it_is_given_a_name_in_it(tmp_path):
    pytest.importorskip("albumentations")
    code = "import albumentations as A\nprint('ran')\nsize = len('four')\ntrain = A.Compose([A.Resize(size, size)])\n"
    folder_of(tmp_path, {"train.py": code})
    assert "ran" not in augscope("import", "train.py", cwd=tmp_path, status=2).stderr.split()
    done = augscope("import", "train.py:train", "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["config"]["steps"][0]["height"] == 4


def test_ultralytics_gets_zeros_for_what_the_pipeline_lacks_and_a_report_of_the_rest():
    steps = [{"op": "rotate", "degrees": [-5, 20]}, {"op": "cutout", "size": 0.2}, {"op": "flip_up_down", "p": 0.3}]
    values, report = hyperparameters(pipeline_of(*steps))
    assert {key: value for key, value in values.items() if value} == {"degrees": 20, "flipud": 0.3}
    assert [line.status for line in report.steps] == ["approximate", "dropped", "exact"]
    assert "from -20 to 20" in report.steps[0].note


def test_the_yolo_preset_is_ultralytics_defaults():
    values, report = hyperparameters(Pipeline.load("yolo"))
    expected = {"imgsz": 640, "mosaic": 1, "translate": 0.1, "scale": 0.5, "fliplr": 0.5}
    assert {key: value for key, value in values.items() if value} == expected | {
        "hsv_h": 0.015,
        "hsv_s": 0.7,
        "hsv_v": 0.4,
    }
    assert {line.status for line in report.steps} == {"exact"}


def test_real_pipelines_import_and_run(corpus):
    if not (manifest := corpus / "pipelines/manifest.json").exists():
        pytest.skip("The corpus has no pipelines.")
    photos, counts = open_dataset("sample:photos"), Counter()
    for entry in json.loads(manifest.read_text()):
        if entry["file"].endswith(".py"):  # Some compute their values, and so need their library.
            continue
        pipeline, report = read_named(str(manifest.parent / entry["file"]))
        assert pipeline.bind(photos)(photos[0]).image.ndim == 3
        assert entry["library"] != "object_detection" or "dropped" not in {line.status for line in report.steps}
        assert read_object(pipeline.to_config(), "it").pipeline == pipeline
        counts[entry["library"]] += 1
    assert min(counts[library] for library in ("albumentations", "object_detection", "timm", "ultralytics")) >= 3


@pytest.mark.parametrize("text", ["RandomHorizontalFlip(p=0.25)", "flip = v2.RandomHorizontalFlip(0.25)"])
def test_one_random_transform_needs_no_compose(text):
    [step] = read_text(text, "it").pipeline.to_config()["steps"]
    assert (step["op"], step["p"]) == ("flip_left_right", 0.25)


def test_a_line_before_ultralytics_training_is_not_taken_for_a_transform():
    train = "model.train(scale=0.2)"
    assert read_text(f"rng = np.random.RandomState(0)\n{train}", "it") == read_text(train, "it")
