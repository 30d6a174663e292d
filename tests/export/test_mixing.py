"""Exports and generated readers of pipelines that mix records or swap classes."""

import json

import numpy as np
import pytest

from augment import AugscopeError, open_dataset
from augment.analysis.statistics.measuring import measure, sample_records
from augment.core.errors import RemediableError
from augment.export.job import Job
from augment.export.plan import plan_export
from augment.export.trace import origin_of
from augment.interop.tensorflow.dataset_code import generate_with_source
from augment.storage.source import Source
from tests.export.formats.painting import PAINT, overlap, paint_of, painted_classes, painted_coco, painted_poses
from tests.making import detection_record, encoded, load_module, open_records, pipeline_of, write_records
from tfrecord_io import Example, read_records
from tfrecord_io.tensor import parse_tensor, serialize_tensor

MOSAIC = pipeline_of(
    {"op": "flip_left_right", "p": 0.5}, {"op": "mosaic"}, {"op": "cutmix", "p": 0.5}, {"op": "refit_boxes"}
)
BLEND = pipeline_of({"op": "resize", "height": 16, "width": 16}, {"op": "cutmix", "p": 0.7}, {"op": "mixup", "p": 0.7})


@pytest.mark.parametrize("format", ["tfrecord", "coco", "yolo", "webdataset", "parquet"])
def test_mixed_objects_stay_on_their_paint_and_trace_back(tmp_path, export, format):
    source = open_records(painted_coco(tmp_path / "in"))
    exported = open_records(export(source.source.path, MOSAIC, format=format, encoding="png"), split="train")
    assert max(len(sample.boxes) for sample in exported) > 3
    for address in exported.addresses():
        sample, origin = exported.sample(address), origin_of(exported, address).drawing_from(source)
        for name, colour in PAINT.items():
            if (paint := paint_of(sample.image, colour)).sum() > 200:
                masks = [mask for mask, own in zip(sample.instance_masks, sample.box_names, strict=True) if own == name]
                assert overlap(np.any(masks, axis=0), paint) > 0.95, name
        assert origin.made(sample, source.sample(origin.address_in(source)))
        assert len(exported.record(address).stamp().partners) in (3, 7)


@pytest.mark.parametrize("format", ["tfrecord", "webdataset", "parquet"])
def test_every_record_has_its_classes_shares(tmp_path, export, format):
    out = export(painted_classes(tmp_path / "in"), BLEND, format=format, encoding="png", copies=2, originals=True)
    samples = list(open_dataset(out))
    assert len(samples) == 6 * 3 + 3
    for sample in samples:  # The folders sort as arch, ring and twins, which are red, blue and green.
        np.testing.assert_allclose(sample.label_vector, sample.image.mean(axis=(0, 1))[[0, 2, 1]] / 255, atol=0.01)
        assert sample.label_name == sorted(PAINT)[sample.label] == sorted(PAINT)[sample.label_vector.argmax()]


def plan_for(source, pipeline, **options):
    return plan_export(Job(source=Source(str(source)), pipeline=pipeline.to_config(), **options))


def test_what_mixing_changes_is_said_first_and_folders_are_refused(tmp_path):
    said = " ".join(map(str, plan_for(source := painted_classes(tmp_path), BLEND).changes))
    assert "val gets the eval steps" in said
    assert '"augscope/label_vector". Train on that' in said
    with pytest.raises(AugscopeError, match=r"holds one class for each picture.*format='parquet'"):
        plan_for(source, BLEND, format="folders")


def numbered(tmp_path, count=12, compression="none"):
    """Each record has a grey level that tells its number."""
    records = [{"image": encoded(np.full((8, 8, 3), 20 * n, np.uint8), "PNG"), "label": n} for n in range(count)]
    for shard, own in enumerate((records[:5], records[5:])):
        write_records(tmp_path / f"in/data.tfrecords-0000{shard}-of-00002", own, compression)
    return tmp_path / "in"


def test_partners_are_neither_set_aside_nor_unselected_and_workers_change_nothing(tmp_path, export):
    options = {"validation": 0.3, "selection": tuple(range(10)), "copies": 8, "shuffle": True}
    source = numbered(tmp_path, compression="gzip")
    first, second = (export(source, BLEND, f"out{n}", {"workers": n}, **options) for n in (1, 2))
    used = {
        split: np.sum([s.label_vector for s in open_dataset(first, split=split)], 0) > 0
        for split in ("train", "validation")
    }
    assert [own.sum() for own in used.values()] == [7, 3]
    assert (used["train"] | used["validation"]).tolist() == [True] * 10 + [False] * 2
    shards = (json.loads((out / "manifest.json").read_text())["shards"] for out in (first, second))
    assert next(shards) == next(shards)
    exported, records = open_records(first, split="train"), open_records(source)
    for address in exported.addresses():
        origin = origin_of(exported, address).drawing_from(records)
        assert origin.made(exported.sample(address), records.sample(origin.address_in(records)))


def test_no_validation_share_is_split_off_mixed_records(tmp_path, export):
    with pytest.raises(AugscopeError, match="would share pictures"):
        export(mixed := export(numbered(tmp_path), BLEND), out="again", validation=0.2)
    with pytest.raises(AugscopeError, match="would share pictures"):
        export(export(mixed, pipeline_of({"op": "invert"}), "inverted"), out="again", validation=0.2)


def test_validation_data_by_itself_is_refused_or_warned_of(tmp_path):
    with pytest.raises(RemediableError, match=r"^Records are mixed with training data only"):
        plan_export(Job(source=Source(str(painted_classes(tmp_path / "a")), split="val"), pipeline=BLEND.to_config()))
    lone = write_records(tmp_path / "val.record", [detection_record(n) for n in range(3)])
    assert "mixed with each other" in " ".join(map(str, plan_for(lone, BLEND).changes))


def test_a_feature_of_several_labels_keeps_every_class_of_a_mosaic(tmp_path, export):
    picture = encoded(np.zeros((8, 8, 3), np.uint8), "PNG")
    records = [{"image": picture, "labels": np.array([n, n + 4, 8][: 2 + n % 2])} for n in range(4)]
    out = export(write_records(tmp_path / "a.record", records), pipeline_of({"op": "mosaic"}))
    for example in map(Example.parse, read_records(str(out / "*.tfrecords-*"))):
        sources = [*example["augscope/index"], *example["augscope/partners"]]
        assert set(example["labels"]) == {label for n in sources for label in records[n]["labels"]}


def test_a_tfrecord_keeps_its_own_features_for_each_box_of_every_source(tmp_path, export):
    records = []
    for n in range(4):
        boxes = np.tile([0.3, 0.3, 0.7, 0.7], (n, 1))
        own = {"image/object/origin": np.full(n, n), "image/object/count": n, "note": "kept"}
        own["image/object/pair"] = serialize_tensor(np.full((n, 2), n, np.int16))
        records.append(
            detection_record(n, boxes, **own) if n else {"image/encoded": detection_record()["image/encoded"]}
        )
    pipeline = pipeline_of({"op": "mosaic", "centre_range": [0.5, 0.5]})
    out = export(write_records(tmp_path / "a.record", records[::-1]), pipeline)
    for example in map(Example.parse, read_records(str(out / "*.tfrecords-*"))):
        counts = [3 - index for index in (*example["augscope/index"], *example["augscope/partners"])]
        expected = np.repeat(counts, counts).tolist()
        assert example["image/object/origin"].tolist() == expected
        assert parse_tensor(example["image/object/pair"][0]).tolist() == [[n, n] for n in expected]
        assert len(example["image/object/bbox/xmin"]) == len(example["image/object/class/text"]) == len(expected)
        assert example.get("image/object/count", [len(expected)])[0] == len(expected)


@pytest.mark.parametrize("label", [lambda n: n, lambda n: np.eye(3, dtype=np.float32)[n]], ids=["id", "one-hot"])
def test_swapped_classes_are_written_into_a_tfrecord(tmp_path, export, label):
    records = [detection_record(n, **{"image/class/label": label(n)}) for n in range(3)]
    pipeline = pipeline_of(
        {"op": "flip_left_right", "swap_classes": [["cat", "dog"]]}, {"op": "transpose", "swap_classes": [[0, 9]]}
    )
    with pytest.raises(AugscopeError, match='no class "9"'):
        export(source := write_records(tmp_path / "a.record", records), pipeline)
    swaps = [["cat", "dog"]], [[0, 2]]
    for number, (pairs, labels, names) in enumerate(
        zip(swaps, ([0, 1, 2], [2, 1, 0]), (("dog", "cat"), None), strict=True)
    ):
        samples = list(
            open_dataset(export(source, pipeline_of({"op": "transpose", "swap_classes": pairs}), f"out{number}"))
        )
        assert [sample.label for sample in samples] == labels
        assert names is None or (samples[0].box_names, samples[0].box_labels.tolist()) == (names, [2, 1])


def test_statistics_count_a_records_own_boxes_as_lost_and_all_as_shown(tmp_path):
    dataset = open_records(write_records(tmp_path / "a.record", [detection_record(n) for n in range(4)]))
    right_half = {"op": "crop", "left": 64, "height": 128, "width": 64}
    pipeline = pipeline_of({"op": "mosaic", "centre_range": [0.5, 0.5]}, right_half)
    found = measure(dataset, pipeline, sample_records(dataset), 40).geometry
    assert (found.boxes_lost.value, found.emptied.value, len(found.box_sides[1])) == (1, 0, 40 * 4)


def assert_reader_agrees(source, pipeline, keys, split=None):
    module, dataset = (
        load_module(generate_with_source(pipeline, open_records(source))),
        open_dataset(source, split=split),
    )
    for theirs, sample in zip(module["samples"](epoch=3), dataset, strict=True):
        ours = pipeline.bind(dataset)(sample, 3)
        for key in keys:
            np.testing.assert_allclose(theirs[key], getattr(ours, key), atol=1e-4, err_msg=key)
    return module


@pytest.mark.parametrize("compression", ["none", "gzip"])
@pytest.mark.slow
def test_the_generated_reader_fetches_partners_from_shards(tf, tmp_path, compression):
    module = assert_reader_agrees(
        numbered(tmp_path, compression=compression), BLEND, ["image", "label", "label_vector"]
    )
    for training in (True, False):
        ((images, targets),) = module["dataset"](batch_size=12, training=training)
        np.testing.assert_allclose(
            np.mean(images, axis=(1, 2, 3)), targets.numpy() @ np.arange(12) * 20 / 255, atol=1e-5
        )


def test_the_generated_reader_fetches_partners_from_folders_and_knows_classes_by_name(tf, tmp_path):
    flip = {"op": "flip_left_right", "swap_classes": [["arch", "twins"]], "except_classes": ["ring"]}
    pipeline = pipeline_of(flip, {"op": "cutmix"})
    assert_reader_agrees(painted_classes(tmp_path), pipeline, ["image", "label", "label_vector"], "train")


@pytest.mark.parametrize(("make", "keys"), [(painted_coco, ["instance_masks"]), (painted_poses, ["keypoints"])])
@pytest.mark.long
def test_the_generated_reader_mixes_objects(tf, tmp_path, export, make, keys):
    source, pipeline = export(make(tmp_path / "in")), pipeline_of({"op": "cutmix"})
    module = assert_reader_agrees(source, pipeline, ["image", "boxes", "box_labels", *keys], "train")
    ((_, targets),) = module["dataset"](batch_size=4)
    assert targets["boxes"].shape[:2] == targets["box_labels"].shape


def test_the_generated_reader_gives_ids_to_classes_that_records_only_name(tf, tmp_path):
    records = [detection_record(n, **{"image/class/text": ("é", "b", "c")[n % 3]}) for n in range(6)]
    source = write_records(tmp_path / "a.record", [{k: v for k, v in r.items() if "/label" not in k} for r in records])
    pipeline = pipeline_of(
        {"op": "flip_left_right", "swap_classes": [["é", "c"]], "except_classes": ["b"]},
        {"op": "invert", "only_classes": ["dog"], "p": 0.5},
        {"op": "mixup"},
    )
    module = assert_reader_agrees(source, pipeline, ["image", "label_vector"])
    with pytest.raises(ValueError, match="as numbers"):
        module["augment"]({"image": np.zeros((4, 4, 3)), "label": "b"}, 0, pool=module["pool_of"]("data"))
