"""What programs may rely on. Within version 1, these lists only grow."""

import inspect
import json
import re
from importlib.resources import files
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
import typer
from onnx.helper import make_node

import augment
import tfrecord_io
from augment.analysis.models.onnx_model import LAYOUTS, SCALINGS
from augment.analysis.models.trial import RECIPES
from augment.checks.fixes import FIXES
from augment.cli.main import app
from augment.formats.registry import WRITABLE
from augment.formats.tfrecord.schema_detection import ROLES
from augment.interop.notebook import exploring
from augment.lessons import LESSONS
from augment.pipeline.config import PRESETS
from augment.storage.samples import SAMPLES
from augment.ui.server.visitors import Visitor
from augment.ui.state.arrival import history_and_links, workspace_for
from tests.analysis.planted import save_model
from tests.making import (
    annotated_record,
    augscope,
    detection_record,
    encoded,
    folder_of,
    load_module,
    photo,
    write_records,
)
from tests.version1_1.measuring import HERE, STORED, assert_holds, measures, stored

PYTHON = {
    augment: {
        "Augmented": "(dataset, pipeline, cache=False, *, include=(), box_format=None) set_epoch(epoch)",
        "AugscopeError": "",
        "Dataset": "box_classes classes splits",
        "NetworkError": "(location, cause, is_outage=True)",
        "Number": "(help, slider, start=None, neutral=None, limits=(-1000000.0, 1000000.0))",
        "Pipeline": "bind(dataset) for_eval() from_config(config, name='') load(config) save(path) "
        "show(samples, draws=6) to_config() transform(*, seed=None, box_format=None, channels_first=True) "
        "__call__(sample, copy=0)",
        "RecordError": "(reason, kind='undecodable', file='', record=None, *, remedies=()) at(file, record)",
        "Sample": "(image, boxes=<factory>, *, box_labels=None, box_names=None, label=None, label_name=None, "
        "mask=None, instance_masks=None, keypoints=None, name=None, index=0, polygons=None, oriented_boxes=None, "
        "label_vector=None, layers=<factory>, fields=<factory>, box_fields=<factory>, flip_pairs=())",
        "Stream": "(source) batch(size, drop_remainder=False) concatenate(other) flat_map(function) lines(path) "
        "map(function, workers=1) padded_batch(size, fill=0, drop_remainder=False) prefetch(buffer=1) "
        "repeat(count=None) rows(source) shards(pattern, cycle=1) shuffle(buffer, seed=None) skip(count) take(count)",
        "collate": "(items)",
        "explore": "(source='sample:photos', pipeline=None, *, port=None)",
        "import_pipeline": "(source)",
        "op": "(function)",
        "open_dataset": "(source, *, split=None, shape=None, range=None, map=None, masks=None, text_encoding=None)",
    },
    tfrecord_io: {
        "DamagedRecordError": "(file, record, kind, reason)",
        "Example": "(features=None, lists=None) copy() kind(key) lists parse(record) serialize() "
        "set_steps(key, steps) steps(key)",
        "RecordFile": "(path, opener=None) compression has(position) is_tfrecord(search=16777216) scan(start=0) "
        "stream_damage",
        "RecordWriter": "(target, compression='none') close() write(record)",
        "TFRecordError": "",
        "find_shards": "(pattern)",
        "read_records": "(pattern)",
        "shard_name": "(stem, number, total)",
    },
}
READING = "--split --shape --range --map --masks --text-encoding"
FLAGS = {
    "open": f"--pipeline --port --host --no-browser --data-root --ops {READING}",
    "inspect": f"--record --json {READING}",
    "check": f"--json {READING}",
    "repair": f"--fix --format --task {READING}",
    "export": "--pipeline --format --task --seed --copies --originals --balance --validation --held-out --shuffle "
    "--shards --shard-megabytes --encoding --quality --compression --keep --drop --skip-bad --workers --scheduler "
    f"--dry-run --resume --overwrite --job --ops {READING}",
    "ops": "--json --ops",
    "codegen": f"--source --output --to --ops {READING}",
    "import": "--output --json --ops",
    "stats": f"--pipeline --records --draws --tiny-side --report --model --layout --scaling --json --ops {READING}",
    "trial": f"--pipeline --records --seeds --epochs --strengths --recipe --backbone --json --ops {READING}",
    "advise": "--pipeline --backbone --output --pictures --by-class --examples --label-budget --objects-budget "
    f"--clipped-budget --fill-budget --tiny-side --json --ops {READING}",
}

KINDS = (
    "checksum truncated missing_shard missing_image unreadable_file not_example bad_annotation repeated_id undecodable "
    "size_mismatch features_vary box_lists box_in_pixels box_inverted box_empty box_nan box_out_of_range "
    "box_axes_swapped class_id_zero label_map split_leak label_conflict stray_mask_id manifest unfinished_export "
    "unfinished_repair duplicate box_repeated box_among_polygons similar_names guessed_mask guessed_labels "
    "text_encoding wrong_ending several_labels mixed_channels value_range exif_rotation frames left_out near_duplicate "
    "blank_picture dark_picture blurry_picture rare_class splits_differ transposed low_values"
)
ROOT = Path(__file__).parents[1]


def arguments(function):
    kept = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values() if p.name != "self"]
    return str(inspect.Signature(kept))


def outline(thing):
    if thing is augment.Number:  # Its further fields are for Augscope's own ops.
        return arguments(thing).partition(", whole")[0] + ")"
    if not inspect.isclass(thing):
        return arguments(thing)
    is_made_by_hand = "__init__" in vars(thing) and thing not in (augment.Dataset, augment.Pipeline)
    words = [arguments(thing)] if is_made_by_hand else []
    own = vars(thing).keys() - getattr(thing, "__dataclass_fields__", {}).keys()
    for name in [*sorted(name for name in own if name[0] != "_"), *own & {"__call__"}]:
        member = getattr(thing, name)
        assert member.__doc__, f"{thing.__name__}.{name} has no docstring"
        words.append(name + (arguments(member) if callable(member) else ""))
    return " ".join(words)


@pytest.mark.parametrize("package", PYTHON, ids=lambda package: package.__name__)
def test_the_python_names(package):
    assert {name: outline(getattr(package, name)) for name in package.__all__} == PYTHON[package]
    assert all(getattr(package, name).__doc__ for name in package.__all__)
    assert (files(package) / "py.typed").is_file()


def test_the_attributes_and_operators_that_no_signature_shows():
    members = {
        augment.Dataset: "__len__ __getitem__ __iter__",
        tfrecord_io.RecordFile: "__len__ __getitem__ __iter__",
        tfrecord_io.RecordWriter: "__enter__ __exit__",
        tfrecord_io.Example: "__getitem__ __iter__ items",
        exploring.Explorer: "pipeline wait close",
    }
    assert [name for kind, names in members.items() for name in names.split() if not hasattr(kind, name)] == []
    assert augment.Pipeline.from_config({"seed": 3, "steps": []}).seed == 3
    error = augment.RecordError("why", "truncated", "a", 2)
    assert (error.kind, error.file, error.record) == ("truncated", "a", 2)
    damage = tfrecord_io.DamagedRecordError("a", 2, "checksum", "why")
    assert (damage.file, damage.record, damage.kind, damage.reason) == ("a", 2, "checksum", "why")


def test_which_errors_are_which():
    ours = (augment.RecordError, tfrecord_io.TFRecordError, tfrecord_io.DamagedRecordError)
    assert all(issubclass(kind, augment.AugscopeError) for kind in ours)
    assert issubclass(augment.AugscopeError, ValueError)
    assert not issubclass(augment.NetworkError, augment.AugscopeError)


def test_the_commands_and_flags():
    found = {
        name: " ".join(p.opts[0] for p in command.params if p.opts[0].startswith("--") and not p.hidden)
        for name, command in typer.main.get_command(app).commands.items()
    }
    assert found == FLAGS
    assert augscope("--version").stdout.startswith("augscope 1.")


def test_the_names_of_samples_and_lessons():
    names = " ".join(name.removeprefix("sample:") for name in SAMPLES)
    assert names == "photos signs scenes faulty digits iris model"
    assert " ".join(sorted(LESSONS)) == (
        "changing-the-label colour crop-pad-flip files-to-batches inside-a-tfrecord jpeg-and-png mixing mosaic "
        "normalisation numbers resizing sampled-crops train-from-records whole-pipeline why-augment"
    )


def test_the_words_that_flags_take():
    assert " ".join(PRESETS) == (
        "cifar deit detection digits eval imagenet inception large_scale_jitter rand_augment segmentation ssd starter "
        "trivial_augment yolo"
    )
    assert " ".join(ROLES) == (
        "image mask label label_text label_vector name height width boxes ymin xmin ymax xmax box_label box_text "
        "instance_masks keypoints"
    )
    assert " ".join(FIXES) == (
        "swap-axes swap-divisors scale-boxes sort-corners clip-boxes drop-bad-boxes drop-repeated-boxes "
        "count-from-one ids-from-names to-rgb update-size drop-unusable drop-duplicates"
    )
    assert " ".join(WRITABLE) == "tfrecord coco folders parquet webdataset yolo"
    assert " ".join(LAYOUTS) == "auto nchw nhwc flat"
    assert " ".join(SCALINGS) == "auto 0..1 0..255 -1..1 imagenet"
    assert " ".join(RECIPES) == "adam tutorial"
    assert augscope("codegen", "digits", "--to", "tensorflow").stdout == augscope("codegen", "digits").stdout


def test_the_kinds_of_finding():
    """No one list holds them. The tests of each check see that its data gets its kind."""
    rows = re.findall(r"(?m)^\| (`[a-z_]+`[^|]*)\|", (ROOT / "docs/checking.md").read_text("utf-8"))
    assert set() < set(re.findall(r"`(\w+)`", " ".join(rows))) <= set(KINDS.split())
    code = "".join(
        path.read_text("utf-8") for name in ("augment", "tfrecord_io") for path in (ROOT / name).rglob("*.py")
    )
    assert [kind for kind in KINDS.split() if f'"{kind}"' not in code] == []
    assert set(re.findall(r'\b(?:Problem|Finding|Damage)\(\s*"(\w+)"', code)) <= set(KINDS.split())


def printed(*words, **options):
    return json.loads(augscope(*words, "--json", **options).stdout)


def keys(*mappings):
    return [" ".join(mapping) for mapping in mappings]


def test_the_keys_of_inspect_check_and_ops(tmp_path):
    source = write_records(tmp_path / "a.record", [detection_record(boxes=[0.5, 0.5, 0.1, 0.1])])
    described, checked, op = printed("inspect", source), printed("check", source, status=1), printed("ops")[0]
    assert keys(described, described["features"]["image/encoded"], described["record"]) == [
        "records format compression splits reading features record",
        "kind length preview",
        "name height width channels label label_name label_vector boxes box_labels box_names has_mask orientation",
    ]
    assert (described["format"], op["family"]) == ("TFRecord", "crop")
    assert (checked["findings"][0]["kind"], checked["findings"][0]["severity"]) == ("box_inverted", "fault")
    assert keys(checked, checked["findings"][0]) == ["records findings", "kind file record message fix severity"]
    assert keys(op, op["parameters"]["min_object_covered"]) == [
        "name family summary example parameters",
        "type help limits whole drawn default required",
    ]


def test_the_further_keys_of_findings_and_parameters(tmp_path):
    pictures = {f"{n}.png": encoded(photo(number=n), "PNG") for n in range(4)}
    others = {"blank.png": encoded(np.zeros((48, 64, 3), np.uint8), "PNG"), "a.xyz": "?", "b.xyz": "?"}
    found = {
        finding["kind"]: finding for finding in printed("check", folder_of(tmp_path, pictures | others))["findings"]
    }
    assert keys(found["left_out"], found["blank_picture"], found["blank_picture"]["members"][0]) == [
        "kind file record message severity files",
        "kind file record message severity members",
        "file record",
    ]
    resize = next(op for op in printed("ops") if op["name"] == "resize")
    assert keys(resize["parameters"]["method"]) == ["type help names default required"]


def test_the_keys_of_import():
    imported = printed("import", ROOT / "examples/args.yaml")
    assert keys(imported, imported["steps"][0]) == ["config steps library notes", "name status note"]
    assert {step["status"] for step in imported["steps"]} == {"exact", "approximate", "dropped"}


def test_the_keys_of_stats_for_objects_and_masks(tmp_path):
    source = write_records(tmp_path / "a", [annotated_record(number) for number in range(4)])
    steps = [{"op": "random_crop", "height": 30, "width": 30}, {"op": "resize", "height": 90, "width": 90}]
    (tmp_path / "p.json").write_text(json.dumps({"steps": steps, "eval_steps": steps[1:]}))
    stats = printed("stats", source, "--pipeline", tmp_path / "p.json", "--draws", 40)
    by_step, shares = stats["by_step"]["boxes_lost_rate"][0], stats["mask_shares"]["1"]
    assert keys(by_step, stats["boxes_by_step"][0], shares, stats["object_size"], stats["after"]) == [
        "id rate error by_class dropped_by",
        "id lost_rate lost_by_class lost_side side_factors",
        "before after records",
        "ratio range objects by_class by_step",
        "mean std",
    ]


def test_the_keys_of_stats_with_a_model(tmp_path):
    records = [
        {"image": encoded(np.full((8, 8, 3), 200 * np.eye(3)[n % 2], np.uint8)), "label": n % 2} for n in range(20)
    ]
    nodes = [make_node("GlobalAveragePool", ["pictures"], ["means"]), make_node("Flatten", ["means"], ["scores"])]
    brightest = save_model(tmp_path / "a.onnx", nodes, ["n", 3, 8, 8], "scores")
    (tmp_path / "p.json").write_text(json.dumps({"steps": [{"op": "invert"}]}))
    source = write_records(tmp_path / "a", records)
    model = printed("stats", source, "--pipeline", tmp_path / "p.json", "--draws", 20, "--model", brightest)["model"]
    step, curve = model["steps"][0], next(iter(model["ops"].values()))
    assert keys(model, step, step["alone"], step["alone"]["by_class"]["0"], curve) == [
        "measure plain records draws scaling notes steps pipeline ops",
        "title ids alone so_far",
        "records score change error harmful harmed_classes by_class problem",
        "records score change error",
        "parameter values scores harmful",
    ]


def test_the_keys_of_stats_and_trial(tmp_path):
    source = write_records(tmp_path / "a", [{"image": encoded(photo(8, 8, n)), "label": n % 2} for n in range(60)])
    stats = printed("stats", source, "--pipeline", "digits", "--draws", 40)
    trial = printed("trial", source, "--pipeline", "digits", "--epochs", 1, "--seeds", 2)
    assert keys(stats, stats["before"], trial, trial["baseline"], trial["strengths"][0]) == [
        "fallback_rate boxes_lost_rate boxes_hidden_rate boxes_cut_rate emptied_rate tiny_boxes_rate loose_boxes_rate "
        "mask_lost_rate fill_rate failed_rate clipped_rate newly_clipped_rate errors objects by_class by_step records "
        "unreadable_records draws pixel_draws median_crop_area boxes_lost_by_class boxes_by_step tiny_side "
        "tiny_in_source mask_shares object_size before after milliseconds decoding_milliseconds "
        "suggested_decode_min_side warnings",
        "mean std",
        "baseline augmented noise strengths best_strength verdict",
        "mean spread runs curve",
        "strength mean spread runs curve",
    ]


def test_the_keys_of_advise():
    advice = printed("advise", "sample:photos", "--pipeline", "starter")
    step = next(step for step in advice["steps"] if step["verdict"] == "too_strong")
    assert keys(
        advice, step, step["losses"]["loose_boxes"], step["examples"][0], advice["after"], advice["pipeline"]
    ) == [
        "steps pipeline after config notes",
        "id verdict classes reason losses change examples",
        "value error by_class",
        "record copy note",
        "verdict classes reason losses",
        "verdict classes reason losses",
    ]


def test_the_keys_of_a_manifest_its_job_and_its_list_of_records(tmp_path):
    records = [detection_record(0), detection_record(1, boxes=[0.1, 0.1, 0.5, 0.5], **{"image/object/is_crowd": 1})]
    write_records(tmp_path / "in/a.tfrecord", [*records, detection_record(2, **{"image/encoded": b"\xff\xd8\xff"})])
    folder_of(tmp_path, {"in/a.xyz": "?", "p.json": json.dumps({"steps": [{"op": "mixup"}, {"op": "flicker"}]})})
    words = ["--format", "yolo", "--pipeline", "p.json", "--skip-bad", "--ops", HERE / "own_ops.py"]
    augscope("export", "in", "out", *words, cwd=tmp_path)
    manifest = json.loads((tmp_path / "out/manifest.json").read_text("utf-8"))
    firsts = [manifest[key][0] for key in ("shards", "skipped", "warnings", "findings")]
    listed = json.loads((tmp_path / "out/records.jsonl").read_text("utf-8").splitlines()[0])
    assert keys(manifest, *firsts, manifest["code"]["flicker"], manifest["job"], manifest["job"]["source"], listed) == [
        "format version augscope job fingerprint code records bytes checksums shards files held_out skipped warnings "
        "cautions changes findings",
        "name bytes sha256 records",
        "file record message",
        "message records",
        "kind file record message severity files",
        "origin version",
        "version source format task fixes pipeline seed selection edits copies originals balance validation held_out "
        "shuffle shards shard_megabytes encoding quality compression keep drop skip_bad polygons",
        "path split shape range map masks text_encoding",
        "split index copy original partners files",
    ]


@pytest.mark.parametrize("name", stored("links.json"))
def test_the_app_shows_a_stored_links_draw_and_gives_the_link_back(name, monkeypatch):
    monkeypatch.chdir(STORED)
    case = stored("links.json")[name]
    query = dict(parse_qsl(urlsplit(case["link"]).query))
    space = workspace_for(Visitor(), query)
    assert_holds([measures(space.state.pipeline(space.sample(), space.state.copy))], case["draws"])
    given = dict(parse_qsl(history_and_links(space)["shared"]))
    assert given | {"pipeline": ""} == query | {"pipeline": ""}  # Its bytes are zlib's.


def test_the_functions_of_generated_code(tf, tmp_path):
    augscope("codegen", "digits", "--source", "sample:digits", "--output", tmp_path / "made.py")
    module = load_module((tmp_path / "made.py").read_text("utf-8"))
    assert [arguments(module[name]) for name in ("augment", "prepare_eval", "samples", "dataset")] == [
        "(sample, index, copy=0)",
        "(sample, index=0, copy=0)",
        "(epoch=0, training=True, split='data', shuffle=False)",
        "(batch_size=32, training=True, split='data', first_epoch=0)",
    ]
