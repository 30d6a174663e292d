import numpy as np
import pytest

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
