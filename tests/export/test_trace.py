import numpy as np
import pytest

from augment.datasets.record_set import FIRST
from augment.export.trace import origin_of
from tests.making import annotated_record, detection_record, encoded, open_records, photo, pipeline_of, write_records

NOISY = pipeline_of({"op": "distorted_crop"}, {"op": "gaussian_noise", "stddev": 0.05})
SCALED = pipeline_of({"op": "standardize"})


def verdicts(out, source):
    exported, source = open_records(out), open_records(source)
    origins = {address: origin_of(exported, address) for address in exported.addresses()}
    return {
        origin.made(exported.sample(at), source.sample(origin.address_in(source))) for at, origin in origins.items()
    }


@pytest.mark.parametrize(
    ("pipeline", "options"),
    [
        (NOISY, {"copies": 2, "originals": True}),
        (NOISY, {"encoding": "jpeg", "quality": 10}),
        (NOISY, {"encoding": "png"}),
        (SCALED, {"encoding": "float32"}),
        (SCALED, {"encoding": "raw"}),
        (None, {}),
    ],
)
def test_an_export_is_known_to_come_from_its_source_and_not_from_another(export, tmp_path, pipeline, options):
    path = write_records(tmp_path / "in/a.record", [detection_record(0)])
    out = export(path, pipeline, **options)
    assert verdicts(out, path) == {True}
    write_records(path, [detection_record(0, **{"image/encoded": encoded(np.ascontiguousarray(photo()[::-1]))})])
    assert verdicts(out, path) == {False}


@pytest.mark.parametrize(
    "change",
    [
        {"image/object/bbox/xmax": np.array([0.8, 0.56], np.float32)},
        {"image/object/class/label": np.array([2, 2])},
        {"image/segmentation/class/encoded": encoded(np.ones((120, 160, 1), np.uint8), "PNG")},
    ],
    ids=["box", "class", "mask"],
)
def test_a_changed_annotation_is_noticed(export, tmp_path, change):
    path = write_records(tmp_path / "in/a.record", [annotated_record()])
    out = export(path, pipeline_of({"op": "flip_left_right"}), originals=True)
    assert verdicts(out, path) == {True}
    assert verdicts(out, write_records(path, [annotated_record() | change])) == {False}


def test_a_record_that_is_named_by_its_id_is_found_again(export, tmp_path):
    record = detection_record(**{"image/filename": None, "image/source_id": "frame7"})
    path = write_records(tmp_path / "in/a.record", [record])
    assert verdicts(export(path, NOISY, copies=2, originals=True), path) == {True}


def stamps(out):
    exported = open_records(out)
    return sorted(exported.record(address).stamp()[:2] for address in exported.addresses())


def names_by_split(out):
    return {
        split: sorted(sample.name for sample in open_records(out, split=split)) for split in ("train", "validation")
    }


@pytest.fixture
def ten(tmp_path):
    return write_records(tmp_path / "in/a.record", [detection_record(n) for n in range(10)])


@pytest.mark.parametrize("options", [{"shards": 3, "shuffle": True}, {"encoding": "png"}, {"validation": 0.2}])
def test_resharded_copies_stay_copies_and_lead_back_to_their_source(export, ten, options):
    once = export(export(ten, NOISY, "first", copies=2, originals=True), None, "once", **options)
    for out in (once, export(once, None, "twice", shards=2)):
        assert stamps(out) == [(index, copy) for index in range(10) for copy in (-1, 0, 1)]
        assert verdicts(out, ten) == {True}


def test_a_resharded_validation_split_leads_back_to_the_eval_steps(export, ten):
    first = export(ten, NOISY, "first", validation=0.2)
    out = export(first / "validation.tfrecords-00000-of-00001")
    assert verdicts(out, ten) == {True}


def test_copies_without_their_manifest_stay_copies_and_lead_nowhere(export, ten):
    first = export(ten, NOISY, "first", copies=2)
    (first / "manifest.json").unlink()
    out = export(first)
    assert stamps(out) == [(index, copy) for index in range(10) for copy in (0, 1)]
    assert origin_of(open_records(out), FIRST) is None


@pytest.mark.parametrize("has_manifest", [True, False])
@pytest.mark.parametrize("generations", [1, 2, 3])
def test_validation_takes_a_picture_with_all_its_copies(export, ten, generations, has_manifest):
    expected, source = names_by_split(export(ten, out="plain", validation=0.3)), ten
    for number in range(generations):
        source = export(source, pipeline_of({"op": "flip_left_right"}), f"{number}", copies=2, shuffle=True, shards=2)
    if not has_manifest:
        (source / "manifest.json").unlink()
    assert len(expected["validation"]) == 3
    assert names_by_split(export(source, validation=0.3)) == {
        split: sorted(names * 2**generations) for split, names in expected.items()
    }


def test_an_augmented_export_of_an_export_leads_back_to_that_export(export, ten):
    first = export(ten, NOISY, "first", copies=2, shuffle=True)
    assert verdicts(export(first, pipeline_of({"op": "flip_left_right"}), originals=True), first) == {True}
